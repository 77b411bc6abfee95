// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/kernel_code.h"

#include "base/files/file.h"
#include "symbols/elf/symtab.h"
#include "symbols/kernel/kcore.h"

#define KALLSYMS_LIMIT (1U << 30)
#define PAGE_BYTES     4096
/* A symbol has no size. The last of a module reaches no further than this. */
#define FUNCTION_MAX_BYTES (64U << 10)
#define PIECE_MAX_BYTES	   (32U << 20)

static void range_spool(struct lsk_spool *spool, const struct lsk_kcore *core, uint64_t start,
			uint64_t end)
{
	g_autofree uint64_t *words = lsk_alloc(sizeof(start) + end - start);
	size_t size = lsk_kcore_read(core, start, words + 1, end - start);

	words[0] = start;
	if (size)
		lsk_spool_add(spool, LSK_CHUNK_CODE, 0, words, sizeof(start) + size);
}

static void functions_spool(struct lsk_spool *spool, const struct lsk_kcore *core,
			    const struct lsk_symtab *symtab)
{
	uint64_t start = 0, end = 0;

	lsk_vec_for_each(extent, &symtab->extents) {
		uint64_t first = extent->start / PAGE_BYTES * PAGE_BYTES;

		if (first > end || end - start > PIECE_MAX_BYTES) {
			if (end)
				range_spool(spool, core, start, end);
			start = first;
		}
		end = extent->start + LSK_MIN(extent->end - extent->start, FUNCTION_MAX_BYTES);
	}
	range_spool(spool, core, start, end);
}

int lsk_kernel_spool_code(struct lsk_spool *spool)
{
	struct lsk_symtab symtab = { 0 };
	g_autofree char *names = NULL;
	struct lsk_kcore core;
	int err = 0;

	if (!lsk_kcore_open(&core, "/proc/kcore"))
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"cannot read /proc/kcore: %m; without the kernel's code, use --pt=u");
	names = lsk_file_read("/proc/kallsyms", KALLSYMS_LIMIT, NULL);
	lsk_symtab_read_kallsyms(&symtab, names);
	if (symtab.extents.count)
		functions_spool(spool, &core, &symtab);
	else
		err = lsk_fail(
			LSK_ERR_SYSTEM,
			"the kernel hides the addresses of its code; set kernel.kptr_restrict below 2, or use --pt=u");
	lsk_vec_free(&symtab.extents);
	lsk_kcore_close(&core);
	return err;
}
