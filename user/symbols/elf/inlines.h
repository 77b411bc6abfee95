/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that the compiler inlined at an address. */
#ifndef LSK_SYMBOLS_ELF_INLINES_H
#define LSK_SYMBOLS_ELF_INLINES_H

#include "symbols/elf/image.h"

/* One inlined call. It and its strings last as long as the image. */
struct lsk_inlined {
	const char *name;	 /* Not demangled. */
	const char *source_name; /* As the source has it. This and @file may be NULL. */
	const char *file;	 /* Where it is defined. */
	unsigned int line;
	const char *call_file;
	unsigned int call_line;
	const struct lsk_inlined *outer; /* The inlined call that it is in, or NULL. */
};

/* The innermost, or NULL. Each unit and each function is indexed when it is first asked about. */
const struct lsk_inlined *lsk_inlines_find(struct lsk_image *image, uint64_t address);
/* What the source calls the function that has the code at @address, or NULL. */
const char *lsk_inlines_host_name(struct lsk_image *image, uint64_t address);
void lsk_inlines_free(struct lsk_image *image);

#endif
