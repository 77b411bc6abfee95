/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's calls, its packet counts, or how two messages differ. */
#ifndef LSK_COMMANDS_PATH_RENDER_H
#define LSK_COMMANDS_PATH_RENDER_H

#include "commands/path/path.h"
#include "render/table.h"

struct lsk_path_printer {
	struct lsk_stream *stream;
	enum lsk_output_format format;
	size_t limit;
	FILE *out;
};

void lsk_path_print_calls(const struct lsk_path_printer *printer, const struct lsk_call_tree *tree,
			  const struct lsk_pt_totals *totals);
void lsk_path_print_diff(const struct lsk_path_printer *printer, const struct lsk_path_diff *diff,
			 const struct lsk_messages *messages);
void lsk_path_print_packets(const struct lsk_path_printer *printer,
			    const struct lsk_packet_counts *counts);

#endif
