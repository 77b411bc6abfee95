/* SPDX-License-Identifier: GPL-2.0 */
/* Every sample, added up by slice of time and bucket. Slices grow until that fits the page. */
#ifndef LSK_COMMANDS_VIEW_PAGE_CELLS_H
#define LSK_COMMANDS_VIEW_PAGE_CELLS_H

#include "commands/view/page/tree.h"

struct lsk_page_cells {
	size_t columns_per_slice;
	size_t slices;
	size_t count;
	bool has_periods; /* Else each event has one period for all its samples. */
	/* For each slice its count of cells. For each cell its bucket's rise, samples, and period. */
	lsk_packed bytes;
};

void lsk_page_cells_sum(struct lsk_page_cells *cells, const struct lsk_profile *profile,
			const struct lsk_lanes *lanes, const struct lsk_page_tree *tree);

#endif
