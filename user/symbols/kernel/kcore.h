/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's memory as an ELF core file: /proc/kcore, or a copy of some functions. */
#ifndef LSK_SYMBOLS_KERNEL_KCORE_H
#define LSK_SYMBOLS_KERNEL_KCORE_H

#include <elf.h>
#include <stdbool.h>

#include "base/containers/vec.h"

/* All zeroes is closed. */
struct lsk_kcore {
	int fd;
	LSK_VEC(Elf64_Phdr) segments;
};

/* On failure it stays closed, and errno is kept. */
bool lsk_kcore_open(struct lsk_kcore *kcore, const char *path);
void lsk_kcore_close(struct lsk_kcore *kcore);
/* Returns how many bytes it has from @address on, at most @size. */
size_t lsk_kcore_read(const struct lsk_kcore *kcore, uint64_t address, void *bytes, size_t size);

struct lsk_kcore_piece {
	uint64_t address;
	const void *bytes;
	size_t size;
};

/* The bytes of such a file, newly allocated. */
char *lsk_kcore_make(const struct lsk_kcore_piece *pieces, size_t count, size_t *size);

#endif
