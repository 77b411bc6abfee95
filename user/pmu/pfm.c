// SPDX-License-Identifier: GPL-2.0
#include "pmu/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

#define SONAME		 "libpfm.so.4"
#define INACTIVE_SETTING "LIBPFM_ENCODE_INACTIVE"

static pthread_once_t library_once = PTHREAD_ONCE_INIT;
static struct {
	bool works;
	typeof(pfm_get_os_event_encoding) *get_os_event_encoding;
	typeof(pfm_get_pmu_info) *get_pmu_info;
	typeof(pfm_get_event_next) *get_event_next;
	typeof(pfm_get_event_info) *get_event_info;
	typeof(pfm_get_event_attr_info) *get_event_attr_info;
} library;

/* Only on demand: relocating its tables would add a tenth to the time of a short recording. */
static void library_start(void)
{
	void *handle = dlopen(SONAME, RTLD_NOW);
	bool was_set = getenv(INACTIVE_SETTING);
	typeof(pfm_initialize) *initialize;

	if (!handle) {
		lsk_warn(
			"only the usual events have names until libpfm 4 is installed or --perfmon gives a list: %s",
			dlerror());
		return;
	}
	initialize = dlsym(handle, "pfm_initialize");
	library.get_os_event_encoding = dlsym(handle, "pfm_get_os_event_encoding");
	library.get_pmu_info = dlsym(handle, "pfm_get_pmu_info");
	library.get_event_next = dlsym(handle, "pfm_get_event_next");
	library.get_event_info = dlsym(handle, "pfm_get_event_info");
	library.get_event_attr_info = dlsym(handle, "pfm_get_event_attr_info");

	/* It takes its settings from the environment only, which a workload must not inherit. */
	setenv(INACTIVE_SETTING, "1", 0);
	library.works = initialize() == PFM_SUCCESS;
	if (!was_set)
		unsetenv(INACTIVE_SETTING);
}

static bool library_ready(void)
{
	pthread_once(&library_once, library_start);
	return library.works;
}

bool lsk_pfm_encode(const char *pmu, const char *name, uint64_t *config, uint64_t *extra)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t request = {
		.codes = codes,
		.count = LSK_ARRAY_SIZE(codes),
		.size = sizeof(request),
	};
	g_autofree char *full = lsk_format("%s::%s", pmu, name);
	char *dot = strchr(full, '.');
	bool found;

	/* Where Intel's name has a second dot, the library's has an underscore. */
	while (dot && (dot = strchr(dot + 1, '.')))
		*dot = '_';
	found = library_ready() &&
		library.get_os_event_encoding(full, PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS;
	*config = codes[0];
	*extra = codes[1];
	return found;
}

static void event_visit(int index, lsk_name_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_umasks = false;

	if (library.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };
		g_autofree char *name = NULL;

		if (library.get_event_attr_info(index, i, PFM_OS_NONE, &attribute) != PFM_SUCCESS ||
		    attribute.type != PFM_ATTR_UMASK)
			continue;
		name = lsk_format("%s.%s", event.name, attribute.name);
		visit(context, name, attribute.desc);
		has_umasks = true;
	}
	if (!has_umasks)
		visit(context, event.name, event.desc);
}

void lsk_pfm_visit(const char *pmu, lsk_name_visitor *visit, void *context)
{
	pfm_pmu_t id;

	if (!library_ready())
		return;
	pfm_for_all_pmus(id)
	{
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (library.get_pmu_info(id, &info) != PFM_SUCCESS || strcmp(info.name, pmu) != 0)
			continue;
		for (int index = info.first_event; index >= 0;
		     index = library.get_event_next(index))
			event_visit(index, visit, context);
	}
}
