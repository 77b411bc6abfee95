/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as other programs print them, in any locale. */
#ifndef LSK_BASE_NUMBER_H
#define LSK_BASE_NUMBER_H

#include <stdbool.h>

/*
 * Reads the number at the start of @text, whose decimal mark is @decimal, and whose whole part may
 * be in groups if @grouped. Returns what follows it, or NULL if there is none.
 */
const char *lsk_number_read(const char *text, char decimal, bool grouped, long double *value);

/* Where the group mark that ends at @end starts, or NULL if none does after @start. */
const char *lsk_group_mark_before(const char *start, const char *end);

#endif
