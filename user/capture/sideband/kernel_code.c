// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/kernel_code.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "base/files/file.h"
#include "symbols/elf/symtab.h"

#define KALLSYMS_LIMIT (1U << 30)
#define PAGE_BYTES     4096
/* A symbol has no size. The last of a module reaches no further than this. */
#define FUNCTION_MAX_BYTES (64U << 10)
#define PIECE_MAX_BYTES	   (32U << 20)

/* The list of segments in /proc/kcore has overlaps, and any that holds the range will do. */
static void range_spool(struct lsk_spool *spool, Elf *core, int fd, uint64_t start, uint64_t end)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(core, i, &segment); i++) {
		uint64_t within = start - segment.p_vaddr;
		size_t size = LSK_MIN(end - start, segment.p_filesz - within);
		char *bytes;

		if (segment.p_type != PT_LOAD || within >= segment.p_filesz)
			continue;
		bytes = lsk_spool_reserve(spool, LSK_CHUNK_CODE, 0, sizeof(start) + size);
		memcpy(bytes, &start, sizeof(start));
		if (pread(fd, bytes + sizeof(start), size, segment.p_offset + within) !=
		    (ssize_t)size)
			memset(bytes, 0, sizeof(start) + size);
		lsk_spool_push(spool, bytes);
		return;
	}
}

static void functions_spool(struct lsk_spool *spool, Elf *core, int fd,
			    const struct lsk_symtab *symtab)
{
	uint64_t start = 0, end = 0;

	lsk_vec_for_each(extent, &symtab->extents) {
		uint64_t first = extent->start / PAGE_BYTES * PAGE_BYTES;

		if (first > end || end - start > PIECE_MAX_BYTES) {
			if (end)
				range_spool(spool, core, fd, start, end);
			start = first;
		}
		end = extent->start + LSK_MIN(extent->end - extent->start, FUNCTION_MAX_BYTES);
	}
	range_spool(spool, core, fd, start, end);
}

int lsk_kernel_spool_code(struct lsk_spool *spool)
{
	int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	struct lsk_symtab symtab = { 0 };
	g_autofree char *names = NULL;
	Elf *core;
	int err = 0;

	if (fd < 0)
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"cannot read /proc/kcore: %m; without the kernel's code, use --pt=u");
	elf_version(EV_CURRENT);
	core = elf_begin(fd, ELF_C_READ, NULL);
	names = lsk_file_read("/proc/kallsyms", KALLSYMS_LIMIT, NULL);
	lsk_symtab_read_kallsyms(&symtab, names);
	if (core && symtab.extents.count)
		functions_spool(spool, core, fd, &symtab);
	else
		err = lsk_fail(
			LSK_ERR_SYSTEM,
			"the kernel hides the addresses of its code; set kernel.kptr_restrict below 2, or use --pt=u");
	lsk_vec_free(&symtab.extents);
	elf_end(core);
	close(fd);
	return err;
}
