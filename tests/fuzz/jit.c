// SPDX-License-Identifier: GPL-2.0
/* A perf map file, whose functions must come out sorted and apart. */
#include "symbols/jit.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_jit_map map;
	uint64_t end = 0;

	lsk_jit_map_read(&map, memcpy(lsk_alloc(size + 1), data, size));
	lsk_vec_for_each(extent, &map.symtab.extents) {
		if (extent->start < end || !*extent->name ||
		    lsk_symtab_find(&map.symtab, extent->end - 1) != extent)
			abort();
		end = extent->end;
	}
	lsk_jit_map_free(&map);
	return 0;
}
