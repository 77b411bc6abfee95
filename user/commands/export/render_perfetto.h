/* SPDX-License-Identifier: GPL-2.0 */
/* A capture as a timeline for ui.perfetto.dev, in the Trace Event Format's JSON. */
#ifndef LSK_COMMANDS_EXPORT_RENDER_PERFETTO_H
#define LSK_COMMANDS_EXPORT_RENDER_PERFETTO_H

#include <stdio.h>

#include "query/messages/messages.h"
#include "query/reader.h"

/* The part that is written. Both times are inside it. */
struct lsk_perfetto_cut {
	uint64_t from;
	uint64_t until;
	const struct lsk_message *message; /* The only one to show, with its flow. Or NULL. */
};

/* Writes as it reads, in bounded memory. */
int lsk_perfetto_print(struct lsk_reader *reader, const struct lsk_perfetto_cut *cut, FILE *out);

#endif
