/* SPDX-License-Identifier: GPL-2.0 */
/* The trees of callers or callees under a report's rows. */
#ifndef LSK_RENDER_PROFILE_CALLCHAIN_H
#define LSK_RENDER_PROFILE_CALLCHAIN_H

#include "query/profile/rows.h"
#include "render/table.h"

/* As perf draws it. */
void lsk_callchain_print(struct lsk_rows *rows, const struct lsk_row *row, FILE *out);
/* The nodes of all rows, each with the index of its row. */
struct lsk_table *lsk_callchain_tabulate(struct lsk_rows *rows);

#endif
