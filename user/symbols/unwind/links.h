/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether the function that a call entered can lead to the one that now runs, by tail calls or by
 * one more call, according to the disassembly. The answers are cached. All zeroes is empty.
 */
#ifndef LSK_SYMBOLS_UNWIND_LINKS_H
#define LSK_SYMBOLS_UNWIND_LINKS_H

#include "symbols/objects.h"

enum lsk_link_kind {
	LSK_LINK_JUMPS, /* By jumps alone, which leave no frames. */
	LSK_LINK_CALLS, /* By jumps and then one call. */
	LSK_LINK_KINDS
};

enum lsk_link_verdict {
	LSK_LINK_BROKEN,
	LSK_LINK_POSSIBLE, /* Through an indirect branch, or code that cannot be read. */
	LSK_LINK_PROVEN,
};

struct lsk_link {
	enum lsk_link_verdict verdict;
	bool was_seen; /* A stack has shown it, which proves what the code leaves possible. */
	/* The functions that control is sure to have passed through, innermost first. */
	LSK_VEC(struct lsk_site *) between;
};

struct lsk_links {
	struct lsk_map known[LSK_LINK_KINDS];
};

const struct lsk_link *lsk_links_find(struct lsk_links *links, enum lsk_link_kind kind,
				      struct lsk_function *entered, struct lsk_function *running);
/* Notes that a call which entered @entered was found to be running @running. */
void lsk_links_see(struct lsk_links *links, struct lsk_function *entered,
		   struct lsk_function *running);
void lsk_links_free(struct lsk_links *links);

/* Whether @part is @whole, or code that the compiler split off from it. */
bool lsk_function_is_part(struct lsk_function *part, struct lsk_function *whole);

#endif
