/* SPDX-License-Identifier: GPL-2.0 */
/* Events one by one: as text, as a JSON object to a line, or as CSV. */
#ifndef LSK_COMMANDS_DUMP_RENDER_H
#define LSK_COMMANDS_DUMP_RENDER_H

#include "query/reader.h"
#include "render/table.h"

struct lsk_dump {
	struct lsk_reader *reader;
	enum lsk_output_format format;
	FILE *out;
	/* These are lsk_dump_print()'s. */
	struct lsk_assembler assembler;
	const struct lsk_stamped_message *message; /* Of the latest stamp, or NULL. */
};

/* Those of the types in @events that the filter keeps. */
int lsk_dump_print(struct lsk_dump *dump, unsigned int events);
void lsk_dump_event(const struct lsk_dump *dump, const struct lsk_event *event);

#endif
