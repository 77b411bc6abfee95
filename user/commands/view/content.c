// SPDX-License-Identifier: GPL-2.0
#include "commands/view/content.h"

#include "query/messages/from_stamps.h"

static void samples_read(struct lsk_content *content)
{
	const struct lsk_sample_log *log = &content->profile.log;
	struct lsk_reader *reader = content->reader;
	uint64_t first, last;

	reader->splits_cpus = !reader->description->no_cpus;
	reader->logs_samples = true;
	lsk_sampled_counts_read(&content->counts, &content->profile, reader);
	while (content->profile.samples && !content->profile.events[content->event].samples)
		content->event++;

	if (log->samples.count) {
		first = log->samples.items[0].time;
		last = log->samples.items[log->samples.count - 1].time;
	} else {
		lsk_stream_find_span(reader->stream, &first, &last);
	}
	content->span = (struct lsk_time_range){ lsk_stream_time_to_ns(reader->stream, first),
						 lsk_stream_time_to_ns(reader->stream, last) };
}

static int latency_compare(const void *left, const void *right)
{
	const struct lsk_message *a = (*(const struct lsk_slow_message *const *)left)->message;
	const struct lsk_message *b = (*(const struct lsk_slow_message *const *)right)->message;

	return LSK_COMPARE(b->ticks, a->ticks) ?: LSK_COMPARE(a, b);
}

static int messages_read(struct lsk_content *content, const struct lsk_filter *selection)
{
	struct lsk_reader *reader = content->reader;
	struct lsk_tail_options options = content->slow;
	bool is_flight = reader->description->flight_over_ns;
	int err =
		lsk_messages_read_stamps(&content->messages, reader, is_flight ? NULL : selection);

	if (!err && is_flight && content->messages.list.count)
		err = lsk_flight_select_messages(&content->messages, reader->stream, &options,
						 NULL);
	if (err || !content->messages.list.count)
		return err;
	lsk_tail_analyse(&content->tail, &content->messages, reader, &options);
	lsk_vec_for_each(slow, &content->tail.slow)
		lsk_vec_push(&content->slowest, slow);
	lsk_vec_sort(&content->slowest, latency_compare);
	return 0;
}

int lsk_content_read(struct lsk_content *content)
{
	struct lsk_reader *reader = content->reader;
	struct lsk_filter filter;
	int err;

	samples_read(content);
	if (!lsk_stream_chunk_next(reader->stream, LSK_CHUNK_STAMPS, NULL) &&
	    !json_object_get(reader->description->json, "messages"))
		return 0;

	/* As in tail, a filter chooses messages, and takes no sample out of one that it keeps. */
	filter = reader->filter;
	reader->filter = (struct lsk_filter){ .symbols = reader->symbols };
	err = messages_read(content, &filter);
	reader->filter = filter;
	return err;
}

void lsk_content_free(struct lsk_content *content)
{
	lsk_vec_free(&content->slowest);
	lsk_tail_free(&content->tail);
	lsk_messages_free(&content->messages);
	lsk_sampled_counts_free(&content->counts);
	lsk_profile_free(&content->profile);
}

bool lsk_content_has_stacks(const struct lsk_content *content)
{
	const struct lsk_description *description = content->reader->description;

	return description->call_graph != LSK_CALL_GRAPH_NONE || description->kernel_stacks;
}

double lsk_content_latency_ns(const struct lsk_content *content, const struct lsk_message *message)
{
	return (double)message->ticks * content->messages.ns_per_tick;
}
