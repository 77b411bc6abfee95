// SPDX-License-Identifier: GPL-2.0
/*
 * Each ring, and the sideband, is a lane. A lane reads ahead to the first mark that vouches for
 * its oldest event, and a heap of the lanes gives the oldest of all.
 */
#include <inttypes.h>

#include "base/containers/map.h"
#include "base/cpuset.h"
#include "format/native/decoder.h"
#include "format/source.h"

/* Past these, a lane stops waiting for a mark. */
#define LANE_MAX_BYTES	(256U << 20)
#define LANE_MAX_EVENTS (4U << 20)
#define HELD_MAX_BYTES	(4ULL << 30)

/* A chunk's content, which lives while its lane scans it or an event points into it. */
struct lsk_block {
	size_t users;
	size_t words;
	uint64_t offset;
	uint64_t content[];
};

struct lane {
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
	LSK_VEC(struct lane) lanes;
	LSK_VEC(struct lane *) heap;
	size_t held_bytes;
	bool started;

	/* The last event's, which is from the lane at the top of the heap. */
	struct lsk_block *lent;
	uint64_t time;
};

static void block_put(struct merge *merge, struct lane *lane, struct lsk_block *block)
{
	if (!block || --block->users)
		return;
	lane->held_bytes -= block->words * sizeof(uint64_t);
	merge->held_bytes -= block->words * sizeof(uint64_t);
	free(block);
}

static struct lsk_block *block_read(struct merge *merge, struct lane *lane,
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
	lane->held_bytes += block->words * sizeof(uint64_t);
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

/* NULL at the lane's end. */
static const struct lsk_record *lane_record_next(struct merge *merge, struct lane *lane)
{
	for (;;) {
		struct lsk_block *block = lane->block;

		if (block && lane->next_word < block->words) {
			const struct lsk_record *record = (void *)&block->content[lane->next_word];

			lane->next_word += record->words;
			if (record->words && lane->next_word <= block->words)
				return record;
			malformed_report(merge, block);
		}

		block_put(merge, lane, block);
		lane->block = NULL;
		lane->next_word = 0;
		if (lane->next_chunk == lane->chunks.count)
			return NULL;
		lane->block = block_read(merge, lane, lane->chunks.items[lane->next_chunk++]);
	}
}

static void lane_scan(struct merge *merge, struct lane *lane)
{
	const struct lsk_record *record = lane_record_next(merge, lane);
	uint64_t before = lsk_reorder_count(&lane->reorder);

	if (!record) {
		lane->complete = UINT64_MAX;
		return;
	}
	if (!lsk_decoder_scan(&lane->decoder, record, lane->block, &lane->reorder))
		malformed_report(merge, lane->block);
	lane->block->users += lsk_reorder_count(&lane->reorder) - before;

	/* The sideband is in order, so each of its records is a mark. */
	if ((record->type == LSK_RECORD_MARK || lane->cpu < 0) && record->words > 1)
		lane->complete = ((const struct lsk_record_timed *)record)->tsc;
}

/* Finds the time of the lane's next event, and returns whether there is one. */
static bool lane_advance(struct merge *merge, struct lane *lane)
{
	for (;;) {
		const struct lsk_pending *oldest = lsk_reorder_peek(&lane->reorder);

		if (oldest &&
		    (oldest->time <= lane->complete || lane->held_bytes > LANE_MAX_BYTES ||
		     lsk_reorder_count(&lane->reorder) > LANE_MAX_EVENTS)) {
			lane->time = oldest->time;
			return true;
		}
		if (!oldest && !lane->block && lane->next_chunk == lane->chunks.count)
			return false;
		lane_scan(merge, lane);
	}
}

/* At equal times the sideband goes first, so that a sample finds its mapping. */
static bool lane_is_before(const struct lane *a, const struct lane *b)
{
	return a->time < b->time || (a->time == b->time && a->cpu < b->cpu);
}

static void heap_sink(struct merge *merge, size_t i)
{
	struct lane **heap = merge->heap.items;
	struct lane *lane = heap[i];

	for (size_t child = 2 * i + 1; child < merge->heap.count; child = 2 * i + 1) {
		child += child + 1 < merge->heap.count &&
			 lane_is_before(heap[child + 1], heap[child]);
		if (!lane_is_before(heap[child], lane))
			break;
		heap[i] = heap[child];
		i = child;
	}
	heap[i] = lane;
}

static void merge_start(struct merge *merge)
{
	lsk_vec_for_each(lane, &merge->lanes) {
		if (lane_advance(merge, lane))
			lsk_vec_push(&merge->heap, lane);
	}
	for (size_t i = merge->heap.count / 2; i--;)
		heap_sink(merge, i);
	merge->started = true;
}

static void merge_advance(struct merge *merge)
{
	struct lane *lane = merge->heap.items[0];

	block_put(merge, lane, merge->lent);
	merge->lent = NULL;
	if (!lane_advance(merge, lane))
		merge->heap.items[0] = merge->heap.items[--merge->heap.count];
	heap_sink(merge, 0);
}

static bool merge_next(struct lsk_source *source, struct lsk_event *event)
{
	struct merge *merge = (struct merge *)source;
	struct lsk_pending pending;
	struct lane *lane;

	if (!merge->started)
		merge_start(merge);
	else if (merge->lent)
		merge_advance(merge);
	if (!merge->heap.count)
		return false;

	lane = merge->heap.items[0];
	pending = lsk_reorder_take(&lane->reorder);
	if (pending.time < merge->time) {
		lsk_input_damage(
			merge->chunks->input,
			"has records that are older than its marks allow; their times are moved up");
		pending.time = merge->time;
	}
	merge->time = pending.time;
	merge->lent = pending.block;
	lsk_decoder_decode(&lane->decoder, &pending, event);
	return true;
}

static void merge_restart(struct lsk_source *source, unsigned int mask)
{
	struct merge *merge = (struct merge *)source;

	if (merge->lent)
		block_put(merge, merge->heap.items[0], merge->lent);
	merge->lent = NULL;
	merge->heap.count = 0;
	merge->time = 0;
	merge->started = false;

	/* After a loss or a gap it is unknown who runs. */
	if (mask >> LSK_EVENT_KERNEL & 1)
		mask |= 1U << LSK_EVENT_LOST | 1U << LSK_EVENT_GAP;
	lsk_vec_for_each(lane, &merge->lanes) {
		while (lsk_reorder_count(&lane->reorder))
			block_put(merge, lane, lsk_reorder_take(&lane->reorder).block);
		lsk_reorder_free(&lane->reorder);
		block_put(merge, lane, lane->block);
		lane->block = NULL;
		lane->next_chunk = 0;
		lane->complete = 0;
		lsk_decoder_init(&lane->decoder, merge->description, lane->cpu, mask);
	}
}

static void merge_free(struct lsk_source *source)
{
	struct merge *merge = (struct merge *)source;

	merge_restart(source, 0);
	lsk_vec_for_each(lane, &merge->lanes)
		lsk_vec_free(&lane->chunks);
	lsk_vec_free(&merge->lanes);
	lsk_vec_free(&merge->heap);
	free(merge);
}

/* @numbers holds each CPU's lane, counted from 1. */
static void chunk_assign(struct merge *merge, struct lsk_map *numbers, int cpu,
			 const struct lsk_chunk *chunk)
{
	struct lsk_map_entry *entry = lsk_map_insert(numbers, cpu);

	if (!entry->number) {
		lsk_vec_push(&merge->lanes, (struct lane){ .cpu = cpu });
		entry->number = merge->lanes.count;
	}
	lsk_vec_push(&merge->lanes.items[entry->number - 1].chunks, chunk);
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
		if (chunk->kind == LSK_CHUNK_SIDEBAND)
			chunk_assign(merge, &numbers, -1, chunk);
		else if (chunk->kind == LSK_CHUNK_RING && chunk->stream < LSK_MAX_CPUS)
			chunk_assign(merge, &numbers, chunk->stream, chunk);
		else if (chunk->kind == LSK_CHUNK_RING)
			lsk_input_damage(chunks->input, "has a ring of CPU %u, which is left out",
					 chunk->stream);
	}
	lsk_map_free(&numbers);
	return &merge->source;
}
