// SPDX-License-Identifier: GPL-2.0
/* The output of 'perf stat', after one byte that picks a CPU or, most often, the quick line parser alone. */
#include <stdlib.h>
#include <string.h>

#include "commands/topdown/import/import.h"
#include "commands/topdown/import/perf_stat.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool terms_are_wanted(void *context, const char *terms)
{
	(void)context;
	return strlen(terms) > 3;
}

static void text_import(char *text, size_t size, const char *cpu)
{
	struct lsk_topdown_import import;
	struct lsk_cores cores;

	if (lsk_cores_of_name(&cores, cpu))
		abort();
	lsk_topdown_import(&import, text, size, &cores, LSK_SMT_BY_EVENTS, 0);
	for (size_t i = 0; i < import.total.count; i++) {
		lsk_vec_for_each(node, &import.total.trees[i].nodes) {
			if (!(node->percent >= 0 && node->percent <= 100.001))
				abort();
		}
	}
	lsk_topdown_import_free(&import);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const cpus[] = { "skl", "icx", "adl" };
	struct lsk_perf_stat_row row;
	char *text;

	if (!size)
		return 0;
	text = memcpy(lsk_alloc(size), data + 1, size - 1);
	if (data[0] < LSK_ARRAY_SIZE(cpus))
		text_import(text, size - 1, cpus[data[0]]);
	else
		lsk_perf_stat_parse(text, &row, terms_are_wanted, NULL);
	free(text);
	return 0;
}
