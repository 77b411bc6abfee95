/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction's source lines in a table. Text has one column for both, and the rest have two. */
#ifndef LSK_RENDER_PROFILE_SRCLINE_H
#define LSK_RENDER_PROFILE_SRCLINE_H

#include "render/table.h"
#include "symbols/own.h"

/* The second is @name with "library_" before it. */
void lsk_srcline_add_columns(struct lsk_table *table, const char *name, const char *title);
void lsk_srcline_put(struct lsk_table *table, struct lsk_srcline srcline);
/* Such as "counter.cc:12 (atomic_base.h:401)". Newly allocated, or NULL. */
char *lsk_srcline_format(struct lsk_srcline srcline);

#endif
