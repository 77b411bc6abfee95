/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace shows in the end: its calls, its packets, or how two messages differ. */
#ifndef LSK_COMMANDS_PATH_RENDER_H
#define LSK_COMMANDS_PATH_RENDER_H

#include "commands/path/divergence.h"
#include "format/hardware/pt_packets.h"
#include "render/table.h"

struct lsk_path_printer {
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
	enum lsk_table_format format;
	size_t limit;
	FILE *out;
};

void lsk_path_print_calls(const struct lsk_path_printer *printer, const struct lsk_call_tree *tree,
			  const struct lsk_pt_totals *totals);
void lsk_path_print_diff(const struct lsk_path_printer *printer, const struct lsk_path_diff *diff,
			 const struct lsk_messages *messages);
void lsk_path_print_packets(const struct lsk_path_printer *printer,
			    const uint64_t counts[LSK_PT_PACKET_KINDS], uint64_t bytes);

#endif
