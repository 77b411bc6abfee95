/* SPDX-License-Identifier: GPL-2.0 */
/* What a file says about a site's caller, and about who can call its functions. */
#ifndef LSK_SYMBOLS_UNWIND_CALLERS_H
#define LSK_SYMBOLS_UNWIND_CALLERS_H

#include "symbols/objects.h"
#include "symbols/unwind/cfi.h"

/* The unwind table's row for it, or one that the code implies. NULL if its file cannot be read. */
const struct lsk_cfi_row *lsk_site_row(struct lsk_site *site);
bool lsk_site_is_outermost(struct lsk_site *site);
bool lsk_site_is_return(struct lsk_site *site);
/* Whether it is the root of a fiber's or a goroutine's stack, to which no call leads. */
bool lsk_site_starts_stack(const struct lsk_site *site);
/* Whether such a root begins at the next byte, and so is the return address that follows this. */
bool lsk_site_precedes_context(struct lsk_site *site);
/* Whether its "caller" was interrupted by a signal, and made no call. */
bool lsk_site_interrupts(struct lsk_site *site);
/* Whether it is the C library's call of main() or of a new thread's function. */
bool lsk_site_starts_thread(struct lsk_site *site);

/* Whether the instruction at @site names @function as its target. */
bool lsk_site_branches_to(const struct lsk_site *site, const struct lsk_function *function);

/* The first call for a file scans all of it. Both return false if in doubt. */
bool lsk_function_has_one_caller(struct lsk_function *function);
bool lsk_function_is_reached_only_by_pointer(struct lsk_function *function);

#endif
