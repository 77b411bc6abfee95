// SPDX-License-Identifier: GPL-2.0
/* A perf map or a jitdump, each of whose functions must be found at its time or give way to a later one. */
#include "symbols/jit/jit.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void table_check(struct lsk_jit_table *table)
{
	unsigned int number;

	lsk_vec_for_each(function, &table->functions) {
		const struct lsk_jit_function *found =
			lsk_jit_table_find(table, function->extent.start, function->time);

		if (!found || found->time != function->time)
			abort();
		free(lsk_jitdump_source(function, function->extent.end - 1, &number));
	}
	lsk_jit_table_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* A magic number, a version and the header's size, which the fuzzer would be slow to find. */
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char *dump = memcpy(lsk_alloc(sizeof(header) + size + 1), header, sizeof(header));
	struct lsk_jit_table table;
	bool has_times;

	lsk_perf_map_read(&table, memcpy(lsk_alloc(size + 1), data, size));
	table_check(&table);
	memcpy(dump + sizeof(header), data, size);
	lsk_jitdump_read(&table, dump, sizeof(header) + size, LSK_JITDUMP_MONOTONIC, &has_times);
	table_check(&table);
	return 0;
}
