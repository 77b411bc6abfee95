// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/flight.h"

#include <inttypes.h>

#include "commands/tail/statistics.h"
#include "format/native/flight_summary.h"

/* The recorder had only the TSC's nominal rate, so at its own threshold its ticks decide. */
uint64_t lsk_flight_slow_ticks(const struct lsk_messages *messages,
			       const struct lsk_description *description,
			       const struct lsk_tail_options *options)
{
	double ticks = (double)options->over_ns / messages->ns_per_tick;

	if (options->over_ns == description->flight_over_ns)
		return messages->flight->over + 1;
	return LSK_MAX((uint64_t)LSK_MIN(ticks, 0x1p62), messages->flight->over) + 1;
}

int lsk_flight_select_messages(struct lsk_messages *messages, struct lsk_stream *stream,
			       struct lsk_tail_options *options, const char *focus)
{
	const struct lsk_description *description = lsk_stream_description(stream);
	const struct lsk_message *focused = NULL;
	size_t kept = 0, count;
	uint64_t slow_ticks;
	int err;

	if (!options->by_time)
		options->over_ns = description->flight_over_ns;
	options->by_time = true;
	if (options->over_ns < description->flight_over_ns)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s kept only the messages over %" PRIu64
				"ns; give --over that or more",
				lsk_stream_name(stream), description->flight_over_ns);
	messages->flight = lsk_alloc(sizeof(*messages->flight));
	err = lsk_flight_summary_read(messages->flight, stream);
	if (err)
		return err;

	slow_ticks = lsk_flight_slow_ticks(messages, description, options);
	if (focus)
		focused = lsk_messages_find(messages, focus, &count);
	lsk_vec_for_each(message, &messages->list) {
		if (message == focused || message->ticks >= slow_ticks ||
		    lsk_flight_is_sampled(messages->flight, message->id, message->begin))
			messages->list.items[kept++] = *message;
	}
	messages->list.count = kept;
	if (!kept)
		return lsk_fail(LSK_ERR_DATA, "%s has kept no message; raise --max-size",
				lsk_stream_name(stream));
	return 0;
}

static double flight_percentile_ns(const struct lsk_messages *messages, double percent)
{
	uint64_t rank = lsk_percentile_rank(percent, messages->flight->messages);

	return (double)lsk_flight_rank_ticks(messages->flight, rank) * messages->ns_per_tick;
}

void lsk_flight_distribution(const struct lsk_messages *messages,
			     struct lsk_distribution *distribution)
{
	const struct lsk_flight_summary *summary = messages->flight;

	*distribution = (struct lsk_distribution){ .count = summary->messages };
	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++)
		distribution->percentiles_ns[i] =
			flight_percentile_ns(messages, lsk_percentiles[i].percent);
	for (size_t i = 0; i < LSK_FLIGHT_BUCKETS; i++) {
		double ns = (double)lsk_flight_bucket_ticks(summary, i) * messages->ns_per_tick;

		distribution
			->buckets[ns >= 1 ? 64 - __builtin_clzll((uint64_t)LSK_MIN(ns, 0x1p62)) :
					    0] += summary->buckets[i];
	}
}
