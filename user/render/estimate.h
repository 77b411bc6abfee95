/* SPDX-License-Identifier: GPL-2.0 */
/* What the figures that come from branch records rest on, said beside render/trust.h's lines. */
#ifndef LSK_RENDER_ESTIMATE_H
#define LSK_RENDER_ESTIMATE_H

#include "query/branches/branches.h"
#include "render/table.h"

void lsk_estimate_print(const struct lsk_branches *branches, FILE *out);
/* The object "estimate", which the table then owns. */
json_t *lsk_estimate_set_field(const struct lsk_branches *branches, struct lsk_table *table);
/* For formats with no room for it: the part that is bad news, on standard error. */
void lsk_estimate_warn(const struct lsk_branches *branches);

/* A number of executions, or none if the records cannot be scaled to any. */
void lsk_estimate_put(struct lsk_table *table, const struct lsk_branches *branches, double value);

#endif
