// SPDX-License-Identifier: GPL-2.0
/*
 * Each ring, and the sideband, has a queue. A queue reads ahead until a mark shows that no event
 * older than its oldest can follow, and a heap of the queues gives the oldest of all.
 */
#include <inttypes.h>

#include "base/containers/map.h"
#include "base/cpuset.h"
#include "format/native/decoder.h"
#include "format/source.h"

/* Past these, a queue stops waiting for a mark. */
#define QUEUE_MAX_BYTES	 (256U << 20)
#define QUEUE_MAX_EVENTS (4U << 20)
#define HELD_MAX_BYTES	 (4ULL << 30)

/* A chunk's content, which lives while its queue scans it or an event points into it. */
struct lsk_block {
	size_t users;
	size_t words;
	uint64_t offset;
	uint64_t content[];
};

struct queue {
	int cpu;
	LSK_VEC(const struct lsk_chunk *) chunks;
	size_t next_chunk;
	struct lsk_block *block;
	size_t next_word;
	size_t held_bytes;

	uint64_t complete; /* Nothing older than this is still to be scanned. */
	uint64_t time;	   /* Of its next event. */
	struct lsk_reorder reorder;
	struct lsk_decoder decoder;
};

struct merge {
	struct lsk_source source;
	struct lsk_chunks *chunks;
	const struct lsk_description *description;
	LSK_VEC(struct queue) queues;
	struct lsk_heap heap;
	size_t held_bytes;
	bool started;

	/* Of the last event, which is from the queue at the top of the heap. */
	struct lsk_block *last_block;
	uint64_t time;
};

static void block_put(struct merge *merge, struct queue *queue, struct lsk_block *block)
{
	if (!block || --block->users)
		return;
	queue->held_bytes -= block->words * sizeof(uint64_t);
	merge->held_bytes -= block->words * sizeof(uint64_t);
	free(block);
}

static struct lsk_block *block_read(struct merge *merge, struct queue *queue,
				    const struct lsk_chunk *chunk)
{
	struct lsk_block *block;

	if (merge->held_bytes > HELD_MAX_BYTES) {
		lsk_input_damage(merge->chunks->input,
				 "needs over %llu GiB to be put in order; chunks are left out",
				 HELD_MAX_BYTES >> 30);
		return NULL;
	}
	block = lsk_resize(NULL, sizeof(*block) + chunk->size, 1);
	if (lsk_chunks_read(merge->chunks, chunk, block->content)) {
		free(block);
		return NULL;
	}
	block->users = 1;
	block->words = chunk->size / sizeof(uint64_t);
	block->offset = chunk->offset;
	queue->held_bytes += block->words * sizeof(uint64_t);
	merge->held_bytes += block->words * sizeof(uint64_t);
	return block;
}

static void malformed_report(struct merge *merge, const struct lsk_block *block)
{
	lsk_input_damage(merge->chunks->input,
			 "has records that cannot be decoded in the chunk at byte %" PRIu64
			 "; they are left out",
			 block->offset);
}

/* NULL at the queue's end. */
static const struct lsk_record *queue_record_next(struct merge *merge, struct queue *queue)
{
	for (;;) {
		struct lsk_block *block = queue->block;

		if (block && queue->next_word < block->words) {
			const struct lsk_record *record = (void *)&block->content[queue->next_word];

			queue->next_word += record->words;
			if (record->words && queue->next_word <= block->words)
				return record;
			malformed_report(merge, block);
		}

		block_put(merge, queue, block);
		queue->block = NULL;
		queue->next_word = 0;
		if (queue->next_chunk == queue->chunks.count)
			return NULL;
		queue->block = block_read(merge, queue, queue->chunks.items[queue->next_chunk++]);
	}
}

static void queue_scan(struct merge *merge, struct queue *queue)
{
	const struct lsk_record *record = queue_record_next(merge, queue);
	uint64_t before = lsk_reorder_count(&queue->reorder);

	if (!record) {
		queue->complete = UINT64_MAX;
		return;
	}
	if (!lsk_decoder_scan(&queue->decoder, record, queue->block, &queue->reorder))
		malformed_report(merge, queue->block);
	queue->block->users += lsk_reorder_count(&queue->reorder) - before;

	/* The sideband is in order, so each of its records is a mark. */
	if ((record->type == LSK_RECORD_MARK || queue->cpu < 0) && record->words > 1)
		queue->complete = ((const struct lsk_record_timed *)record)->tsc;
}

/* Finds the time of the queue's next event, and returns whether there is one. */
static bool queue_advance(struct merge *merge, struct queue *queue)
{
	for (;;) {
		const struct lsk_pending *oldest = lsk_reorder_peek(&queue->reorder);

		if (oldest &&
		    (oldest->time <= queue->complete || queue->held_bytes > QUEUE_MAX_BYTES ||
		     lsk_reorder_count(&queue->reorder) > QUEUE_MAX_EVENTS)) {
			queue->time = oldest->time;
			return true;
		}
		if (!oldest && !queue->block && queue->next_chunk == queue->chunks.count)
			return false;
		queue_scan(merge, queue);
	}
}

/* At equal times the sideband goes first, so that a sample finds its mapping. */
static struct lsk_heap_entry queue_entry(struct queue *queue)
{
	return (struct lsk_heap_entry){ queue->time, queue->cpu + 1, .pointer = queue };
}

static void merge_start(struct merge *merge)
{
	lsk_vec_for_each(queue, &merge->queues) {
		if (queue_advance(merge, queue))
			lsk_heap_push(&merge->heap, queue_entry(queue));
	}
	merge->started = true;
}

static void merge_advance(struct merge *merge)
{
	struct queue *queue = lsk_heap_first(&merge->heap)->pointer;

	block_put(merge, queue, merge->last_block);
	merge->last_block = NULL;
	if (queue_advance(merge, queue))
		lsk_heap_replace_first(&merge->heap, queue_entry(queue));
	else
		lsk_heap_pop(&merge->heap);
}

static bool merge_next(struct lsk_source *source, struct lsk_event *event)
{
	struct merge *merge = (struct merge *)source;
	struct lsk_pending pending;
	struct queue *queue;

	if (!merge->started)
		merge_start(merge);
	else if (merge->last_block)
		merge_advance(merge);
	if (!merge->heap.count)
		return false;

	queue = lsk_heap_first(&merge->heap)->pointer;
	pending = lsk_reorder_take(&queue->reorder);
	if (pending.time < merge->time) {
		lsk_input_damage(
			merge->chunks->input,
			"has records that are out of time order; they are given the time of the record before them");
		pending.time = merge->time;
	}
	merge->time = pending.time;
	merge->last_block = pending.block;
	lsk_decoder_decode(&queue->decoder, &pending, event);
	return true;
}

static void merge_restart(struct lsk_source *source, unsigned int mask)
{
	struct merge *merge = (struct merge *)source;

	if (merge->last_block)
		block_put(merge, lsk_heap_first(&merge->heap)->pointer, merge->last_block);
	merge->last_block = NULL;
	merge->heap.count = 0;
	merge->time = 0;
	merge->started = false;

	/* After a loss or a gap it is unknown who runs. */
	if (mask >> LSK_EVENT_KERNEL & 1)
		mask |= 1U << LSK_EVENT_LOST | 1U << LSK_EVENT_GAP;
	/* The records on either side of a gap may be numbered in sequence by chance. */
	if (merge->description->nr_counters && (mask >> LSK_EVENT_SAMPLE & 1))
		mask |= 1U << LSK_EVENT_GAP;
	lsk_vec_for_each(queue, &merge->queues) {
		while (lsk_reorder_count(&queue->reorder))
			block_put(merge, queue, lsk_reorder_take(&queue->reorder).block);
		lsk_reorder_free(&queue->reorder);
		block_put(merge, queue, queue->block);
		queue->block = NULL;
		queue->next_chunk = 0;
		queue->complete = 0;
		lsk_decoder_init(&queue->decoder, merge->description, queue->cpu, mask);
	}
}

static void merge_free(struct lsk_source *source)
{
	struct merge *merge = (struct merge *)source;

	merge_restart(source, 0);
	lsk_vec_for_each(queue, &merge->queues)
		lsk_vec_free(&queue->chunks);
	lsk_vec_free(&merge->queues);
	lsk_heap_free(&merge->heap);
	free(merge);
}

/* @numbers holds each ring's queue, counted from 1. */
static void chunk_assign(struct merge *merge, struct lsk_map *numbers, int cpu,
			 const struct lsk_chunk *chunk)
{
	struct lsk_map_entry *entry = lsk_map_insert(numbers, cpu < 0 ? UINT64_MAX : chunk->stream);

	if (!entry->number) {
		lsk_vec_push(&merge->queues, (struct queue){ .cpu = cpu });
		entry->number = merge->queues.count;
	}
	lsk_vec_push(&merge->queues.items[entry->number - 1].chunks, chunk);
}

struct lsk_source *lsk_merge_new(struct lsk_chunks *chunks,
				 const struct lsk_description *description)
{
	struct merge *merge = lsk_alloc(sizeof(*merge));
	struct lsk_map numbers = { 0 };

	merge->source = (struct lsk_source){ merge_restart, merge_next, .free = merge_free };
	merge->chunks = chunks;
	merge->description = description;
	lsk_vec_for_each(chunk, &chunks->index) {
		uint32_t cpu = chunk->stream & ~LSK_SECOND_RING;

		if (chunk->kind == LSK_CHUNK_SIDEBAND)
			chunk_assign(merge, &numbers, -1, chunk);
		else if (chunk->kind == LSK_CHUNK_RING && cpu < LSK_MAX_CPUS)
			chunk_assign(merge, &numbers, cpu, chunk);
		else if (chunk->kind == LSK_CHUNK_RING)
			lsk_input_damage(chunks->input, "has a ring of CPU %u, which is left out",
					 chunk->stream);
	}
	lsk_map_free(&numbers);
	return &merge->source;
}
