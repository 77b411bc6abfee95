// SPDX-License-Identifier: GPL-2.0
/* The output of 'perf stat', after one byte for the CPU. */
#include <stdlib.h>
#include <string.h>

#include "analysis/topdown_import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const cpus[] = { "skl", "icx", "adl" };
	struct lsk_topdown_import import;
	struct lsk_cores cores;
	char *text;

	if (!size || lsk_cores_of_name(&cores, cpus[data[0] % LSK_ARRAY_SIZE(cpus)]))
		return 0;
	text = memcpy(lsk_alloc(size), data + 1, size - 1);
	lsk_topdown_import(&import, text, size - 1, &cores, LSK_SMT_BY_EVENTS, 0);
	for (size_t i = 0; i < import.total.count; i++) {
		lsk_vec_for_each(node, &import.total.trees[i].nodes) {
			if (!(node->percent >= 0 && node->percent <= 100.001))
				abort();
		}
	}
	lsk_topdown_import_free(&import);
	free(text);
	return 0;
}
