/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function as the user has named it: by its whole name or, if no function has that, by a part of
 * one or a glob. Show a search the functions that there are, settle it, and then ask about each.
 */
#ifndef LSK_SYMBOLS_NAMES_SEARCH_H
#define LSK_SYMBOLS_NAMES_SEARCH_H

#include "base/containers/intern.h"
#include "symbols/types.h"

/* Zero it, then set @text, which it frees. Until it is settled, it takes only the whole name. */
struct lsk_name_search {
	char *text;
	bool is_whole;	     /* A function that it has seen has this very name. */
	bool is_unqualified; /* Or has it after a namespace or class. No other part then counts. */
	bool takes_parts;
	bool is_met; /* It has taken something. */
	char *nearest;
	size_t distance;
	struct lsk_intern parts; /* The names that it has taken by a part. */
};

/* For where only a name is known, as in folded stacks. */
void lsk_name_search_see(struct lsk_name_search *search, const char *name);
void lsk_name_search_settle(struct lsk_name_search *search);
/* Both of those, for all the functions that have been met so far. */
void lsk_name_search_settle_on(struct lsk_name_search *search,
			       const struct lsk_symbol *const *symbols, size_t count);

bool lsk_name_search_takes(struct lsk_name_search *search, const char *name);
bool lsk_name_search_takes_symbol(struct lsk_name_search *search, const struct lsk_symbol *symbol);

/* Such as "'parse' and 'parse_all'", if it has taken parts. Newly allocated, or NULL. */
char *lsk_name_search_format_parts(const struct lsk_name_search *search);
/* Such as "; the nearest is 'parse'", or "". Newly allocated. */
char *lsk_name_search_format_nearest(const struct lsk_name_search *search);
void lsk_name_search_free(struct lsk_name_search *search);

/* Without the arguments of its templates, which may run to thousands of characters. The same. */
char *lsk_name_without_templates(const char *name);

#endif
