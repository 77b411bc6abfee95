// SPDX-License-Identifier: GPL-2.0
#include "format/native/flight_summary.h"

#include "base/json.h"

#define STEP_BITS	  7
#define SUMMARY_MAX_BYTES (1U << 20)

static size_t bucket_of(uint64_t ticks)
{
	unsigned int shift = 63 - __builtin_clzll(ticks | LSK_FLIGHT_STEPS) - STEP_BITS;

	return (size_t)shift * LSK_FLIGHT_STEPS + (ticks >> shift);
}

void lsk_flight_summary_add(struct lsk_flight_summary *summary, uint64_t ticks)
{
	summary->least = summary->messages++ ? LSK_MIN(summary->least, ticks) : ticks;
	summary->most = LSK_MAX(summary->most, ticks);
	summary->slow += ticks > summary->over;
	summary->buckets[bucket_of(ticks)]++;
}

uint64_t lsk_flight_bucket_ticks(const struct lsk_flight_summary *summary, size_t bucket)
{
	unsigned int shift = LSK_MAX(bucket / LSK_FLIGHT_STEPS, 1) - 1;
	uint64_t next = (bucket - (size_t)shift * LSK_FLIGHT_STEPS + 1) << shift;

	return LSK_MIN(next - 1, summary->most);
}

uint64_t lsk_flight_rank_ticks(const struct lsk_flight_summary *summary, uint64_t rank)
{
	if (!rank)
		return summary->least;
	for (size_t bucket = 0; bucket < LSK_FLIGHT_BUCKETS; bucket++) {
		if (rank < summary->buckets[bucket])
			return lsk_flight_bucket_ticks(summary, bucket);
		rank -= summary->buckets[bucket];
	}
	return summary->most;
}

json_t *lsk_flight_summary_encode(const struct lsk_flight_summary *summary)
{
	json_t *histogram = json_array();

	for (size_t bucket = 0; bucket < LSK_FLIGHT_BUCKETS; bucket++) {
		if (summary->buckets[bucket])
			json_array_append_new(
				histogram,
				json_pack("[oo]",
					  lsk_json_count(lsk_flight_bucket_ticks(summary, bucket)),
					  lsk_json_count(summary->buckets[bucket])));
	}
	return json_pack(
		"{so so so so so so sb so}", "over", lsk_json_count(summary->over), "unfinished",
		lsk_json_count(summary->unfinished), "slow", lsk_json_count(summary->slow),
		"slow_kept", lsk_json_count(summary->slow_kept), "least",
		lsk_json_count(summary->least), "sample_mask", lsk_json_count(summary->sample_mask),
		"full", summary->full, "histogram", histogram);
}

static uint64_t count_of(const json_t *number)
{
	return LSK_MAX(json_integer_value(number), 0);
}

static void summary_decode(struct lsk_flight_summary *summary, const json_t *json)
{
	const json_t *unfinished = json_object_get(json, "unfinished"), *pair;
	size_t i;

	*summary = (struct lsk_flight_summary){
		.over = count_of(json_object_get(json, "over")),
		.slow = count_of(json_object_get(json, "slow")),
		.unfinished = unfinished ? count_of(unfinished) : UINT64_MAX,
		.slow_kept = count_of(json_object_get(json, "slow_kept")),
		.least = count_of(json_object_get(json, "least")),
		.sample_mask = count_of(json_object_get(json, "sample_mask")),
		.full = json_is_true(json_object_get(json, "full")),
	};
	json_array_foreach(json_object_get(json, "histogram"), i, pair) {
		uint64_t ticks = count_of(json_array_get(pair, 0));
		uint64_t count = count_of(json_array_get(pair, 1));

		summary->buckets[bucket_of(ticks)] += count;
		summary->messages += count;
		summary->most = LSK_MAX(summary->most, ticks);
	}
}

int lsk_flight_summary_read(struct lsk_flight_summary *summary, struct lsk_stream *stream)
{
	LSK_VEC(const struct lsk_chunk *) chunks = { 0 };
	g_autofree char *text = lsk_alloc(SUMMARY_MAX_BYTES);
	json_t *json = NULL;

	lsk_stream_for_each_chunk(chunk, stream, LSK_CHUNK_FLIGHT)
		lsk_vec_push(&chunks, chunk);
	while (chunks.count && !json) {
		const struct lsk_chunk *chunk = chunks.items[--chunks.count];

		if (chunk->size <= SUMMARY_MAX_BYTES && !lsk_stream_chunk_read(stream, chunk, text))
			json = json_loadb(text, chunk->size, 0, NULL);
	}
	summary_decode(summary, json);
	json_decref(json);
	lsk_vec_free(&chunks);
	if (!summary->messages)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s is a flight recording whose summary is missing or damaged; 'lowskid export' "
			"shows what it kept",
			lsk_stream_name(stream));
	return 0;
}
