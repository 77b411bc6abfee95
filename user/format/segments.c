// SPDX-License-Identifier: GPL-2.0
#include "format/segments.h"

#include <string.h>

#include "base/containers/map.h"
#include "base/containers/search.h"
#include "base/cpuset.h"

struct chunk_queue {
	struct lsk_trace_queue queue;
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
static const struct lsk_segment_header *chunk_load(struct chunk_queue *queue, size_t index)
{
	const struct lsk_chunk *chunk = queue->chunks.items[index];
	char *content = lsk_vec_reserve(&queue->content, chunk->size);

	queue->at = 0;
	queue->content.count =
		lsk_stream_chunk_read(queue->stream, chunk, content) ? 0 : chunk->size;
	return lsk_segment_at(content, queue->content.count);
}

static bool chunk_begins_before(struct chunk_queue *queue, size_t index, uint64_t time)
{
	const struct lsk_segment_header *first = chunk_load(queue, index);

	return first && first->begin < time;
}

static void chunk_queue_seek(struct lsk_trace_queue *base, uint64_t time)
{
	struct chunk_queue *queue = (struct chunk_queue *)base;
	size_t later = time ? queue->chunks.count - 1 : 0;

	queue->next_chunk = lsk_count_before(i, later, chunk_begins_before(queue, i + 1, time));
	queue->at = queue->content.count = 0;
	queue->time = 0;
}

static bool chunk_queue_next(struct lsk_trace_queue *base, struct lsk_segment *segment)
{
	struct chunk_queue *queue = (struct chunk_queue *)base;
	const struct lsk_segment_header *head;
	size_t size;

	if (queue->at < queue->content.count)
		head = lsk_segment_at(queue->content.items + queue->at,
				      queue->content.count - queue->at);
	else if (queue->next_chunk < queue->chunks.count)
		head = chunk_load(queue, queue->next_chunk++);
	else
		return false;

	*segment = (struct lsk_segment){ .cpu = queue->chunks.items[0]->stream };
	if (!head) {
		queue->at = queue->content.count;
		segment->head = (struct lsk_segment_header){ .flags = LSK_SEGMENT_LOST,
							     .pid = LSK_ID_HIDDEN,
							     .tid = LSK_ID_HIDDEN,
							     .begin = queue->time,
							     .end = UINT64_MAX };
		return true;
	}
	size = lsk_segment_stride(head) - sizeof(*head);
	segment->head = *head;
	segment->bytes = memcpy(lsk_resize(NULL, size + 1, 1), head + 1, size);
	segment->nr_owners = head->nr_owners;
	segment->owners = (const struct lsk_owner *)(segment->bytes + size) - head->nr_owners;
	queue->at += lsk_segment_stride(head);
	queue->time = head->end;
	return true;
}

static void chunk_queue_free(struct lsk_trace_queue *base)
{
	struct chunk_queue *queue = (struct chunk_queue *)base;

	lsk_vec_free(&queue->chunks);
	lsk_vec_free(&queue->content);
	free(queue);
}

static void chunk_queues_add(struct lsk_segments *segments, struct lsk_stream *stream)
{
	struct lsk_map by_cpu = { 0 };

	lsk_stream_for_each_chunk(chunk, stream, LSK_CHUNK_TRACE) {
		struct chunk_queue *queue;

		if (chunk->stream >= LSK_MAX_CPUS)
			continue;
		queue = lsk_map_object(&by_cpu, chunk->stream, sizeof(*queue));
		if (!queue->stream) {
			queue->queue.seek = chunk_queue_seek;
			queue->queue.next = chunk_queue_next;
			queue->queue.free = chunk_queue_free;
			queue->stream = stream;
			lsk_vec_push(&segments->queues, &queue->queue);
		}
		lsk_vec_push(&queue->chunks, chunk);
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
	lsk_stream_add_trace_queues(stream, segments);
	chunk_queues_add(segments, stream);
	return 0;
}

static void ahead_drop(struct lsk_trace_queue *queue)
{
	if (queue->has_ahead)
		free(queue->ahead.bytes);
	queue->has_ahead = false;
}

void lsk_segments_close(struct lsk_segments *segments)
{
	lsk_vec_for_each(queue, &segments->queues) {
		ahead_drop(*queue);
		(*queue)->free(*queue);
	}
	lsk_vec_free(&segments->queues);
}

static void queue_advance(const struct lsk_segments *segments, struct lsk_trace_queue *queue)
{
	while ((queue->has_ahead = queue->next(queue, &queue->ahead)) &&
	       queue->ahead.head.end < segments->from)
		ahead_drop(queue);
	if (queue->has_ahead && queue->ahead.head.begin > segments->until)
		ahead_drop(queue);
}

void lsk_segments_select(struct lsk_segments *segments, uint64_t from, uint64_t until)
{
	segments->from = from;
	segments->until = until;
	lsk_vec_for_each(queue, &segments->queues) {
		ahead_drop(*queue);
		(*queue)->seek(*queue, from);
		queue_advance(segments, *queue);
	}
}

static struct lsk_trace_queue *queue_first(const struct lsk_segments *segments)
{
	struct lsk_trace_queue *first = NULL;

	lsk_vec_for_each(queue, &segments->queues) {
		if ((*queue)->has_ahead &&
		    (!first || (*queue)->ahead.head.begin < first->ahead.head.begin))
			first = *queue;
	}
	return first;
}

bool lsk_segments_next(struct lsk_segments *segments, struct lsk_segment *segment)
{
	struct lsk_trace_queue *queue = queue_first(segments);

	if (!queue)
		return false;
	*segment = queue->ahead;
	queue_advance(segments, queue);
	return true;
}

uint64_t lsk_segments_horizon(const struct lsk_segments *segments)
{
	const struct lsk_trace_queue *queue = queue_first(segments);

	return queue ? queue->ahead.head.begin : UINT64_MAX;
}
