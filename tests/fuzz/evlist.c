// SPDX-License-Identifier: GPL-2.0
/* The same text as an -e list and as a formula. */
#include <stdlib.h>
#include <string.h>

#include "pmu/metrics/formula.h"
#include "pmu/schedule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct lsk_formula *name_bind(void *context, const char *name)
{
	(void)context;
	return lsk_formula_variable(strlen(name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = memcpy(lsk_alloc(size + 1), data, size);
	struct lsk_schedule schedule = { 0 };
	struct lsk_evlist list = { 0 };

	if (lsk_cores_of_name(&list.cores, "mtl"))
		abort();
	if (!lsk_evlist_parse(&list, text))
		lsk_schedule_build(&schedule, &list);
	lsk_schedule_free(&schedule);
	lsk_evlist_free(&list);
	lsk_formula_free(lsk_formula_parse(text, name_bind, NULL));
	free(text);
	return 0;
}
