/* SPDX-License-Identifier: GPL-2.0 */
/* The latency histogram of all the messages of a flight recording, kept or not: LSK_CHUNK_FLIGHT. */
#ifndef LSK_FORMAT_NATIVE_FLIGHT_SUMMARY_H
#define LSK_FORMAT_NATIVE_FLIGHT_SUMMARY_H

#include "base/containers/map.h"
#include "format/stream.h"

/* Each doubling of the latency has this many buckets, so none is wider than 0.8%. */
#define LSK_FLIGHT_STEPS   128
#define LSK_FLIGHT_BUCKETS (58 * LSK_FLIGHT_STEPS)

/* Times are in ticks. */
struct lsk_flight_summary {
	uint64_t over; /* A message that takes longer is slow. */
	uint64_t messages;
	/* Others, which lack their beginning or their end. UINT64_MAX if the file does not say. */
	uint64_t unfinished;
	uint64_t slow;
	uint64_t slow_kept;
	uint64_t least;
	uint64_t most;
	uint64_t sample_mask;
	bool full; /* The file reached its size limit, and nothing was kept after that. */
	uint64_t buckets[LSK_FLIGHT_BUCKETS];
};

void lsk_flight_summary_add(struct lsk_flight_summary *summary, uint64_t ticks);
/* The most that a message in @bucket can have taken. */
uint64_t lsk_flight_bucket_ticks(const struct lsk_flight_summary *summary, size_t bucket);
/* The same for the message that sorting would put at @rank. */
uint64_t lsk_flight_rank_ticks(const struct lsk_flight_summary *summary, uint64_t rank);

json_t *lsk_flight_summary_encode(const struct lsk_flight_summary *summary);
/* The stream's last one that can be read. */
int lsk_flight_summary_read(struct lsk_flight_summary *summary, struct lsk_stream *stream);

/*
 * The mask only gains bits during a run. Whatever passes the last one also passed each earlier
 * one, so those messages are all in the file, and are a uniform sample of the whole run.
 */
static inline bool lsk_flight_is_sampled(const struct lsk_flight_summary *summary, uint64_t id,
					 uint64_t begin)
{
	return !(lsk_hash_u64(lsk_hash_u64(id) ^ begin) & summary->sample_mask);
}

#endif
