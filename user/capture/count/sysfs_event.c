// SPDX-License-Identifier: GPL-2.0
#include "capture/count/sysfs_event.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/files/file.h"
#include "base/text.h"

/* The form alone does not tell, since a core's event may be followed by terms too. */
bool lsk_sysfs_event_is_meant(const char *text)
{
	static const char *const beginnings[] = { "uncore_", "power/",	"power_core/",
						  "msr/",    "cstate_", "amd_" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(beginnings); i++) {
		if (g_str_has_prefix(text, beginnings[i]))
			return strchr(text, '/');
	}
	return false;
}

static bool pmu_is_named(const char *pmu, const char *wanted)
{
	const char *number = strrchr(pmu, '_');
	bool has_number = number && number[1] && !number[1 + strspn(number + 1, "0123456789")];
	g_autofree char *family = g_strndup(pmu, has_number ? (size_t)(number - pmu) : strlen(pmu));

	return !fnmatch(wanted, pmu, 0) || !fnmatch(wanted, family, 0);
}

/* @format is such as "config:0-7,32-35". The value's low bits go to the first range. */
static bool field_set(struct lsk_sysfs_counter *counter, const char *format, uint64_t value)
{
	static const char *const words[] = { "config:", "config1:", "config2:" };
	struct lsk_cpuset bits = { 0 };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(words); i++) {
		/* A list of bits is written as one of CPUs is. */
		if (!g_str_has_prefix(format, words[i]) ||
		    lsk_cpuset_parse(&bits, format + strlen(words[i])) ||
		    lsk_cpuset_next(&bits, 63) >= 0)
			continue;
		lsk_cpuset_for_each(bit, &bits) {
			counter->configs[i] =
				(counter->configs[i] & ~(1ULL << bit)) | (value & 1) << bit;
			value >>= 1;
		}
		return !value;
	}
	return false;
}

static int term_apply(struct lsk_sysfs_counter *counter, const char *directory, const char *term)
{
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);
	const char *name = parts[0] ? g_strstrip(parts[0]) : "";
	g_autofree char *format = lsk_file_read_line("%s/format/%s", directory, name);
	uint64_t value = 1;

	if (!format && g_str_has_prefix(name, "config"))
		format = lsk_format("%s:0-63", name);
	if (!format || !*name)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "%s has no event or field '%s'", directory,
				name);
	if ((parts[1] && !lsk_text_to_u64(g_strstrip(parts[1]), &value)) ||
	    !field_set(counter, format, value))
		return lsk_fail(LSK_ERR_USAGE, "'%s' does not fit %s/format/%s, which is %s", term,
				directory, name, format);
	return 0;
}

static int terms_apply(struct lsk_sysfs_counter *counter, const char *directory, const char *text)
{
	g_auto(GStrv) terms = g_strsplit(text, ",", 0);
	int err = *terms ? 0 : lsk_fail(LSK_ERR_USAGE, "an event is missing between the slashes");

	for (char **term = terms; *term && !err; term++) {
		g_autofree char *later = lsk_format(",%.*s=", (int)strcspn(*term, "="), *term);

		/* An event may leave a field for the user to give. */
		if (!g_str_has_suffix(*term, "=?") || !strstr(strstr(text, *term), later))
			err = term_apply(counter, directory, *term);
	}
	return err;
}

/* The first term may be a name, which stands for terms of its own and has a unit. */
static int pmu_add(struct lsk_sysfs_event *event, const char *directory, const char *terms)
{
	g_autofree char *name = g_strndup(terms, strcspn(terms, ","));
	g_autofree char *named = *name ? lsk_file_read_line("%s/events/%s", directory, name) : NULL;
	g_autofree char *all = named ? lsk_format("%s%s", named, terms + strlen(name)) : NULL;
	g_autofree char *scale = lsk_file_read_line("%s/events/%s.scale", directory, name);
	g_autofree char *type = lsk_file_read_line("%s/type", directory);
	g_autofree char *mask = lsk_file_read_line("%s/cpumask", directory);
	struct lsk_sysfs_counter counter = { .scale = scale ? g_ascii_strtod(scale, NULL) : 1 };
	struct lsk_cpuset cpus = { 0 };
	int err = terms_apply(&counter, directory, all ?: terms);
	uint64_t number;

	if (err)
		return err;
	/* With a mask, each of its CPUs stands for a whole package or die. */
	if (!mask)
		lsk_cpuset_of_system(&cpus, "online");
	if (!type || !lsk_text_to_u64(type, &number) || (mask && lsk_cpuset_parse(&cpus, mask)) ||
	    !isnormal(counter.scale))
		return lsk_fail(LSK_ERR_DATA, "%s has no usable type, cpumask or scale", directory);
	counter.type = (uint32_t)number;
	lsk_cpuset_for_each(cpu, &cpus)
		lsk_vec_push(&event->counters, counter)->cpu = cpu;
	if (!event->unit)
		event->unit = lsk_file_read_line("%s/events/%s.unit", directory, name);
	return 0;
}

int lsk_sysfs_event_add(struct lsk_sysfs_event *event, const char *root, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "/", 3);
	g_autoptr(GDir) pmus = g_dir_open(root, 0, NULL);
	size_t before = event->counters.count;
	const char *pmu;

	if (g_strv_length(parts) < 3 || *parts[2])
		return lsk_fail(LSK_ERR_USAGE,
				"'%s' must end with its second slash, and takes no modifier", text);
	lsk_error_set("there is no PMU '%s' in %s", parts[0], root);
	while (pmus && (pmu = g_dir_read_name(pmus))) {
		g_autofree char *directory = lsk_format("%s/%s", root, pmu);
		int err = pmu_is_named(pmu, parts[0]) ? pmu_add(event, directory, parts[1]) : 0;

		if (err && err != LSK_ERR_UNSUPPORTED)
			return err;
	}
	return event->counters.count > before ? 0 : LSK_ERR_UNSUPPORTED;
}

void lsk_sysfs_event_free(struct lsk_sysfs_event *event)
{
	lsk_vec_free(&event->counters);
	g_clear_pointer(&event->unit, free);
}
