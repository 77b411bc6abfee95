/* SPDX-License-Identifier: GPL-2.0 */
/* What a file says of who can call its functions. */
#ifndef LSK_SYMBOLS_UNWIND_CALLERS_H
#define LSK_SYMBOLS_UNWIND_CALLERS_H

#include "symbols/objects.h"

/* Whether it is the C library's call of main() or of a new thread's function. */
bool lsk_site_starts_thread(struct lsk_site *site);

/* Whether the instruction at @site names @function as its target. */
bool lsk_site_branches_to(const struct lsk_site *site, const struct lsk_function *function);

/* The first of these questions about a file reads all of it. Any doubt makes the answer no. */
bool lsk_function_has_one_way_in(struct lsk_function *function);
bool lsk_function_is_reached_only_by_pointer(struct lsk_function *function);

#endif
