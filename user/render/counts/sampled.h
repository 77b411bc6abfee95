/* SPDX-License-Identifier: GPL-2.0 */
/* Each function's IPC, Top-Down buckets and counts as tables. */
#ifndef LSK_RENDER_COUNTS_SAMPLED_H
#define LSK_RENDER_COUNTS_SAMPLED_H

#include "query/counts/sampled.h"
#include "render/table.h"

/* For each kind of core, at most @limit rows unless that is 0. Without counters, nothing. */
void lsk_sampled_counts_print_text(const struct lsk_sampled_counts *counts, size_t limit,
				   FILE *out);
json_t *lsk_sampled_counts_to_json(const struct lsk_sampled_counts *counts);
/* As a report of its own, with how far to trust @profile. */
void lsk_sampled_counts_print(const struct lsk_sampled_counts *counts,
			      const struct lsk_profile *profile, enum lsk_output_format format,
			      size_t limit, FILE *out);

#endif
