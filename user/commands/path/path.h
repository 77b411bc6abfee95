/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a trace that 'path' shows: one message, or what the filters keep. */
#ifndef LSK_COMMANDS_PATH_PATH_H
#define LSK_COMMANDS_PATH_PATH_H

#include "commands/path/divergence.h"
#include "format/hardware/pt_packets.h"
#include "query/reader.h"

struct lsk_path_query {
	struct lsk_reader *reader;
	struct lsk_pt_decoder *decoder;
	struct lsk_messages messages;
	const struct lsk_message *message; /* For the caller to set. NULL is the whole trace. */
	struct lsk_pt_totals totals;	   /* Of what has been decoded. */
};

struct lsk_packet_counts {
	uint64_t by_kind[LSK_PT_PACKET_KINDS]; /* Kinds with one name are added up in the first. */
	uint64_t bytes;
};

/* Close it whether or not this fails. All zeroes is closed. */
int lsk_path_open(struct lsk_path_query *query, struct lsk_reader *reader, bool with_messages);
void lsk_path_close(struct lsk_path_query *query);
/* @id may be "slowest". Of the *@count messages that have the id, it gives the slowest. */
const struct lsk_message *lsk_path_find_message(const struct lsk_path_query *query, const char *id,
						size_t *count);

/* These three fail if the trace has nothing of the chosen part. */
int lsk_path_visit(struct lsk_path_query *query,
		   bool (*visit)(void *context, const struct lsk_pt_slice *slice), void *context);
int lsk_path_read_calls(struct lsk_path_query *query, struct lsk_call_tree *tree);
/* With @other, or with a typical message if that is NULL. Free @diff either way. */
int lsk_path_compare(struct lsk_path_query *query, const struct lsk_message *other,
		     struct lsk_path_diff *diff);

int lsk_path_count_packets(struct lsk_stream *stream, struct lsk_packet_counts *counts);

#endif
