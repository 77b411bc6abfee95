// SPDX-License-Identifier: GPL-2.0
/* A home directory may serve several machines, so each file says whose roofs it has. */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/containers/map.h"
#include "base/cpuid.h"
#include "base/cpuset.h"
#include "base/files/copy.h"
#include "base/files/file.h"
#include "base/files/sudo.h"
#include "base/json.h"
#include "commands/roofline/peaks.h"

#define MAX_FILE_BYTES 65536

static char *machine_describe(bool all_threads)
{
	g_autofree char *brand = lsk_cpuid_brand(), *list = NULL;
	struct lsk_cpuset cpus = { 0 };
	struct utsname names;

	uname(&names);
	lsk_cpuset_get_affinity(&cpus, 0);
	list = all_threads ? lsk_cpuset_format(&cpus) :
			     lsk_format("%d", lsk_cpuset_next(&cpus, -1));
	return lsk_format("%s, %s%s, CPUs %s", names.nodename, brand,
			  lsk_cpuid_is_emulated() ? ", emulated" : "", list);
}

/* NULL without a home. */
static char *path_of(const char *machine)
{
	unsigned long long hash = 0;
	char name[64];

	for (; *machine; machine++)
		hash = lsk_hash_u64(hash + (unsigned char)*machine);
	snprintf(name, sizeof(name), "lowskid/peaks-%016llx.json", hash);
	return lsk_user_cache_path(name);
}

bool lsk_peaks_load(struct lsk_peaks *peaks, bool all_threads)
{
	g_autofree char *machine = machine_describe(all_threads), *path = path_of(machine);
	size_t size, i;
	g_autofree char *text = path ? lsk_file_read(path, MAX_FILE_BYTES, &size) : NULL;
	json_t *json = text ? json_loadb(text, size, 0, NULL) : NULL;
	json_int_t threads = json_integer_value(json_object_get(json, "threads"));
	json_t *ours = lsk_json_text(machine), *whose = json_object_get(json, "machine");
	bool sound = threads > 0 && (!whose || json_equal(whose, ours));
	json_t *item;

	*peaks = (struct lsk_peaks){ .threads = threads, .emulated = lsk_cpuid_is_emulated() };
	json_array_foreach(json_object_get(json, "roofs"), i, item) {
		struct lsk_roof roof = { 0 };
		json_int_t bytes = 0;
		const char *name = "";

		sound &= !json_unpack(item, "{ss si sI sF}", "name", &name, "bits", &roof.bits,
				      "bytes", &bytes, "rate", &roof.rate) &&
			 roof.rate >= 1 && roof.rate < 1e18;
		snprintf(roof.name, sizeof(roof.name), "%s", name);
		roof.bytes = bytes;
		lsk_vec_push(&peaks->roofs, roof);
	}
	json_decref(ours);
	json_decref(json);
	if (sound && lsk_peaks_arithmetic(peaks, 32) && lsk_peaks_arithmetic(peaks, 64) &&
	    lsk_peaks_bandwidth(peaks, "DRAM"))
		return true;
	lsk_vec_free(&peaks->roofs);
	return false;
}

int lsk_peaks_save(const struct lsk_peaks *peaks, bool all_threads)
{
	g_autofree char *machine = machine_describe(all_threads), *path = path_of(machine);
	json_t *roofs = json_array();
	json_t *json = json_pack("{so si so}", "machine", lsk_json_text(machine), "threads",
				 peaks->threads, "roofs", roofs);
	g_autofree char *text = NULL;

	lsk_vec_for_each(roof, &peaks->roofs)
		json_array_append_new(roofs, json_pack("{ss si sI sf}", "name", roof->name, "bits",
						       roof->bits, "bytes", (json_int_t)roof->bytes,
						       "rate", roof->rate));
	text = json_dumps(json, JSON_INDENT(1));
	json_decref(json);
	return path && text ? lsk_copy_bytes(text, strlen(text), path) : 0;
}
