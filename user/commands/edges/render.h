/* SPDX-License-Identifier: GPL-2.0 */
/* An edge profile's tables. */
#ifndef LSK_COMMANDS_EDGES_RENDER_H
#define LSK_COMMANDS_EDGES_RENDER_H

#include "commands/edges/edges.h"
#include "render/table.h"

enum lsk_edges_view {
	LSK_VIEW_EDGES,
	LSK_VIEW_FALL_THROUGHS,
	LSK_VIEW_FUNCTIONS,
	LSK_VIEW_LOOPS,
	LSK_VIEW_MISPREDICTS,
	LSK_VIEW_BLOCKS,
	LSK_VIEWS /* As a choice: the usual ones for the format. */
};

/* JSON has every view. @limit is for text, and 0 is all. */
void lsk_edges_print(const struct lsk_edges *edges, enum lsk_edges_view view,
		     enum lsk_output_format format, size_t limit, FILE *out);

#endif
