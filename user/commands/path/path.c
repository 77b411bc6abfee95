// SPDX-License-Identifier: GPL-2.0
#include "commands/path/path.h"

#include "base/libraries.h"
#include "query/messages/from_stamps.h"

int lsk_path_open(struct lsk_path_query *query, struct lsk_reader *reader, bool with_messages)
{
	*query = (struct lsk_path_query){ reader, .decoder = lsk_pt_decoder_open(reader->stream,
										 reader->symbols) };
	if (!query->decoder)
		return LSK_ERR_UNSUPPORTED;
	return with_messages ? lsk_messages_read_stamps(&query->messages, reader, NULL) : 0;
}

void lsk_path_close(struct lsk_path_query *query)
{
	lsk_pt_decoder_close(query->decoder);
	lsk_messages_free(&query->messages);
}

const struct lsk_message *lsk_path_find_message(const struct lsk_path_query *query, const char *id,
						size_t *count)
{
	const char *name = lsk_stream_name(query->reader->stream);
	const struct lsk_message *found = lsk_messages_find(&query->messages, id, count);

	if (!query->messages.list.count)
		lsk_error_set(
			"%s has no messages; record with --message FUNCTION, or mark the program's stages with <lowskid/stamp.h>",
			name);
	else if (!found)
		lsk_error_set("%s has no message %s; 'lowskid tail' lists the slow ones", name, id);
	return found;
}

static int emptiness_refuse(const struct lsk_path_query *query)
{
	if (query->message)
		return lsk_fail(
			LSK_ERR_DATA,
			"nothing of that message is in the trace: it ran where nothing was traced, or its trace was not kept");
	return lsk_fail(LSK_ERR_DATA, "the trace of %s has no branches%s",
			lsk_stream_name(query->reader->stream),
			lsk_reader_filter(query->reader) ? " that the filters keep" : "");
}

struct pass {
	struct lsk_filter *filter;
	bool (*visit)(void *context, const struct lsk_pt_slice *slice);
	void *context;
	struct lsk_calls calls; /* Fed if there is no @visit. */
};

static bool slice_is_wanted(void *context, const struct lsk_pt_slice *slice)
{
	const struct pass *pass = context;

	return lsk_filter_has_thread(pass->filter, slice->cpu, slice->pid, slice->tid);
}

static bool slice_take(void *context, const struct lsk_pt_slice *slice)
{
	struct pass *pass = context;

	if (pass->visit)
		return pass->visit(pass->context, slice);
	lsk_calls_feed(&pass->calls, slice);
	return true;
}

static void calls_finish(void *context)
{
	lsk_calls_finish(&((struct pass *)context)->calls);
}

static int pass_run(struct lsk_path_query *query, struct pass *pass)
{
	const struct lsk_pt_visitor visitor = { slice_is_wanted, slice_take, pass };
	struct lsk_pt_span span = LSK_PT_ALL;

	pass->filter = lsk_reader_filter(query->reader);
	if (query->message) {
		lsk_message_decode(query->decoder, &query->messages, query->message, &visitor,
				   calls_finish, &query->totals);
	} else {
		lsk_filter_clip(pass->filter, &span.from, &span.until);
		lsk_pt_decoder_run(query->decoder, span, &visitor, &query->totals);
		calls_finish(pass);
	}
	if (!lsk_pt_totals_branches(&query->totals) && !lsk_pt_totals_gaps(&query->totals))
		return emptiness_refuse(query);
	return 0;
}

int lsk_path_visit(struct lsk_path_query *query,
		   bool (*visit)(void *context, const struct lsk_pt_slice *slice), void *context)
{
	return pass_run(query, &(struct pass){ .visit = visit, .context = context });
}

int lsk_path_read_calls(struct lsk_path_query *query, struct lsk_call_tree *tree)
{
	struct pass pass = { .calls = { lsk_call_tree_add, .context = tree } };
	int err = pass_run(query, &pass);

	if (err)
		return err;
	return lsk_call_tree_finish(tree);
}

int lsk_path_compare(struct lsk_path_query *query, const struct lsk_message *other,
		     struct lsk_path_diff *diff)
{
	const struct lsk_messages *messages = &query->messages;
	int err;

	*diff = (struct lsk_path_diff){ 0 };
	err = lsk_message_trace_read(&diff->slow, query->decoder, messages, query->message);
	if (err)
		return err;
	if (!diff->slow.steps.count)
		return emptiness_refuse(query);
	if (other)
		err = lsk_message_trace_read(&diff->typical, query->decoder, messages, other);
	else
		err = lsk_message_trace_read_typical(&diff->typical, query->decoder, messages,
						     query->message);
	if (err)
		return err;
	if (!diff->typical.steps.count || lsk_pt_totals_gaps(&diff->typical.totals)) {
		g_autofree char *id = lsk_message_id_format(messages, diff->typical.message);

		return lsk_fail(LSK_ERR_DATA,
				"the trace of message %s is not whole; compare with another", id);
	}
	lsk_path_diff_find(diff);
	return 0;
}

int lsk_path_count_packets(struct lsk_stream *stream, struct lsk_packet_counts *counts)
{
	struct lsk_segments segments;
	struct lsk_segment segment;
	int err = lsk_library_require(LSK_LIBRARY_IPT, "counting a trace's packets");

	if (err)
		return err;
	err = lsk_segments_open(&segments, stream);
	*counts = (struct lsk_packet_counts){ 0 };
	lsk_segments_select(&segments, 0, UINT64_MAX);
	while (lsk_segments_next(&segments, &segment)) {
		lsk_pt_packets_count(segment.bytes, segment.head.own_size, counts->by_kind);
		counts->bytes += segment.head.own_size;
		free(segment.bytes);
	}
	lsk_segments_close(&segments);

	for (size_t kind = LSK_PT_PACKET_KINDS - 1; kind; kind--) {
		if (strcmp(lsk_pt_packet_name(kind), lsk_pt_packet_name(kind - 1)) != 0)
			continue;
		counts->by_kind[kind - 1] += counts->by_kind[kind];
		counts->by_kind[kind] = 0;
	}
	return err;
}
