// SPDX-License-Identifier: GPL-2.0
#include "pmu/pfm.h"

#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define INACTIVE_SETTING "LIBPFM_ENCODE_INACTIVE"

static pthread_once_t library_once = PTHREAD_ONCE_INIT;
static bool library_works;

/* The library takes its settings from the environment only, which a workload must not inherit. */
static void library_start(void)
{
	bool was_set = getenv(INACTIVE_SETTING);

	setenv(INACTIVE_SETTING, "1", 0);
	library_works = pfm_initialize() == PFM_SUCCESS;
	if (!was_set)
		unsetenv(INACTIVE_SETTING);
}

static bool library_ready(void)
{
	pthread_once(&library_once, library_start);
	return library_works;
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
		pfm_get_os_event_encoding(full, PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS;
	*config = codes[0];
	*extra = codes[1];
	return found;
}

static void event_visit(int index, lsk_name_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_umasks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };
		g_autofree char *name = NULL;

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attribute) != PFM_SUCCESS ||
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

		if (pfm_get_pmu_info(id, &info) != PFM_SUCCESS || strcmp(info.name, pmu) != 0)
			continue;
		for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index))
			event_visit(index, visit, context);
	}
}
