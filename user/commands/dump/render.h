/* SPDX-License-Identifier: GPL-2.0 */
/* Events one by one: as text, as a JSON object to a line, or as CSV. */
#ifndef LSK_COMMANDS_DUMP_RENDER_H
#define LSK_COMMANDS_DUMP_RENDER_H

#include "format/stamps/reader.h"
#include "render/table.h"
#include "symbols/symbols.h"

struct lsk_dump {
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
	enum lsk_table_format format;
	FILE *out;
};

void lsk_dump_begin(const struct lsk_dump *dump);
void lsk_dump_event(const struct lsk_dump *dump, const struct lsk_event *event);
/* @ring is the description of the stamp's ring. */
void lsk_dump_stamp(const struct lsk_dump *dump, const struct lsk_stamp_event *stamp,
		    const json_t *ring);
/* Only its time, CPU and thread. */
struct lsk_event lsk_dump_stamp_place(const struct lsk_stamp_event *stamp, const json_t *ring);

#endif
