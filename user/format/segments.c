// SPDX-License-Identifier: GPL-2.0
#include "format/segments.h"

#include <string.h>

#include "base/containers/map.h"
#include "base/cpuset.h"

struct chunk_lane {
	struct lsk_lane lane;
	struct lsk_stream *stream;
	LSK_VEC(const struct lsk_chunk *) chunks;
	size_t next_chunk;
	LSK_VEC(char) content;
	size_t at;
	uint64_t time; /* The end of the last segment. */
};

const struct lsk_segment_header *lsk_segment_at(const void *bytes, size_t size)
{
	const struct lsk_segment_header *head = bytes;

	if (size < sizeof(*head) || lsk_segment_stride(head) > size ||
	    head->own_size > head->size || head->size > LSK_SEGMENT_MAX_SIZE)
		return NULL;
	return head;
}

/* NULL if the chunk is damaged. */
static const struct lsk_segment_header *chunk_load(struct chunk_lane *lane, size_t index)
{
	const struct lsk_chunk *chunk = lane->chunks.items[index];
	char *content = lsk_vec_reserve(&lane->content, chunk->size);

	lane->at = 0;
	lane->content.count = lsk_stream_chunk_read(lane->stream, chunk, content) ? 0 : chunk->size;
	return lsk_segment_at(content, lane->content.count);
}

static void chunk_lane_seek(struct lsk_lane *base, uint64_t time)
{
	struct chunk_lane *lane = (struct chunk_lane *)base;
	size_t low = 0, high = time ? lane->chunks.count : 0;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;
		const struct lsk_segment_header *first = chunk_load(lane, middle);

		if (first && first->begin < time)
			low = middle;
		else
			high = middle;
	}
	lane->next_chunk = low;
	lane->at = lane->content.count = 0;
	lane->time = 0;
}

static bool chunk_lane_next(struct lsk_lane *base, struct lsk_segment *segment)
{
	struct chunk_lane *lane = (struct chunk_lane *)base;
	const struct lsk_segment_header *head;

	if (lane->at < lane->content.count)
		head = lsk_segment_at(lane->content.items + lane->at,
				      lane->content.count - lane->at);
	else if (lane->next_chunk < lane->chunks.count)
		head = chunk_load(lane, lane->next_chunk++);
	else
		return false;

	*segment = (struct lsk_segment){ .cpu = lane->chunks.items[0]->stream };
	if (!head) {
		lane->at = lane->content.count;
		segment->head = (struct lsk_segment_header){ .flags = LSK_SEGMENT_LOST,
							     .pid = LSK_ID_HIDDEN,
							     .tid = LSK_ID_HIDDEN,
							     .begin = lane->time,
							     .end = UINT64_MAX };
		return true;
	}
	segment->head = *head;
	segment->bytes = memcpy(lsk_resize(NULL, head->size + 1, 1), head + 1, head->size);
	lane->at += lsk_segment_stride(head);
	lane->time = head->end;
	return true;
}

static void chunk_lane_free(struct lsk_lane *base)
{
	struct chunk_lane *lane = (struct chunk_lane *)base;

	lsk_vec_free(&lane->chunks);
	lsk_vec_free(&lane->content);
	free(lane);
}

static void chunk_lanes_add(struct lsk_segments *segments, struct lsk_stream *stream)
{
	struct lsk_map by_cpu = { 0 };

	lsk_stream_for_each_chunk(chunk, stream, LSK_CHUNK_TRACE) {
		struct lsk_map_entry *entry;
		struct chunk_lane *lane;

		if (chunk->stream >= LSK_MAX_CPUS)
			continue;
		entry = lsk_map_insert(&by_cpu, chunk->stream);
		lane = entry->pointer;
		if (!lane) {
			entry->pointer = lane = lsk_alloc(sizeof(*lane));
			lane->lane.seek = chunk_lane_seek;
			lane->lane.next = chunk_lane_next;
			lane->lane.free = chunk_lane_free;
			lane->stream = stream;
			lsk_vec_push(&segments->lanes, &lane->lane);
		}
		lsk_vec_push(&lane->chunks, chunk);
	}
	lsk_map_free(&by_cpu);
}

int lsk_segments_open(struct lsk_segments *segments, struct lsk_stream *stream)
{
	*segments = (struct lsk_segments){ 0 };
	if (!lsk_stream_description(stream)->trace.flags)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s has no Intel PT trace; get one with 'lowskid record --pt'",
				lsk_stream_name(stream));
	lsk_stream_add_lanes(stream, segments);
	chunk_lanes_add(segments, stream);
	return 0;
}

static void ahead_drop(struct lsk_lane *lane)
{
	if (lane->has_ahead)
		free(lane->ahead.bytes);
	lane->has_ahead = false;
}

void lsk_segments_close(struct lsk_segments *segments)
{
	lsk_vec_for_each(lane, &segments->lanes) {
		ahead_drop(*lane);
		(*lane)->free(*lane);
	}
	lsk_vec_free(&segments->lanes);
}

static void lane_advance(const struct lsk_segments *segments, struct lsk_lane *lane)
{
	while ((lane->has_ahead = lane->next(lane, &lane->ahead)) &&
	       lane->ahead.head.end < segments->from)
		ahead_drop(lane);
	if (lane->has_ahead && lane->ahead.head.begin > segments->until)
		ahead_drop(lane);
}

void lsk_segments_select(struct lsk_segments *segments, uint64_t from, uint64_t until)
{
	segments->from = from;
	segments->until = until;
	lsk_vec_for_each(lane, &segments->lanes) {
		ahead_drop(*lane);
		(*lane)->seek(*lane, from);
		lane_advance(segments, *lane);
	}
}

static struct lsk_lane *lane_first(const struct lsk_segments *segments)
{
	struct lsk_lane *first = NULL;

	lsk_vec_for_each(lane, &segments->lanes) {
		if ((*lane)->has_ahead &&
		    (!first || (*lane)->ahead.head.begin < first->ahead.head.begin))
			first = *lane;
	}
	return first;
}

bool lsk_segments_next(struct lsk_segments *segments, struct lsk_segment *segment)
{
	struct lsk_lane *lane = lane_first(segments);

	if (!lane)
		return false;
	*segment = lane->ahead;
	lane_advance(segments, lane);
	return true;
}

uint64_t lsk_segments_horizon(const struct lsk_segments *segments)
{
	const struct lsk_lane *lane = lane_first(segments);

	return lane ? lane->ahead.head.begin : UINT64_MAX;
}
