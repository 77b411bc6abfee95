/* SPDX-License-Identifier: GPL-2.0 */
/* The USDT probes of a file, from the notes that <sys/sdt.h> leaves. */
#ifndef LSK_SYMBOLS_ELF_USDT_H
#define LSK_SYMBOLS_ELF_USDT_H

#include "symbols/elf/image.h"

/* Its strings last as long as the image. A probe has one for each place in the code. */
struct lsk_usdt {
	const char *provider;
	const char *name;
	const char *arguments; /* Such as "8@%rdi -4@16(%rsp)". */
	uint64_t address;
	uint64_t semaphore; /* Its offset in the file, or 0. */
};

typedef LSK_VEC(struct lsk_usdt) lsk_usdt_vec;

void lsk_usdts_read(lsk_usdt_vec *probes, const struct lsk_image *image);

#endif
