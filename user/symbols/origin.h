/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function's instructions and lines come from: its file, a jitdump, or the kernel. */
#ifndef LSK_SYMBOLS_ORIGIN_H
#define LSK_SYMBOLS_ORIGIN_H

#include "symbols/objects.h"

/* Has at least the function, at its frames' addresses. NULL if its code cannot be read. */
const struct lsk_image *lsk_function_code(struct lsk_function *function);
/* The file with the site's debug information, or NULL. The kernel's has it at another @address. */
const struct lsk_image *lsk_site_debug_image(const struct lsk_site *site, uint64_t *address);
/* The path of its source file, newly allocated, or NULL. A level's is that of its inlined call. */
char *lsk_site_source(const struct lsk_site *site, unsigned int *number);

#endif
