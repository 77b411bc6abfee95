// SPDX-License-Identifier: GPL-2.0
/* Each ring's blocks wait, still encoded, until a mark says that no earlier stamp can come. */
#include "format/stamps/reader.h"

#include <string.h>

#include "base/cpuset.h"

/* Past this we stop waiting for a mark. A recorder writes one every few milliseconds. */
#define BACKLOG_MAX	(128U << 20)
#define DESCRIPTION_MAX (1U << 16)

struct ring {
	struct lsk_stamp_event next; /* Decoded if @queued. */
	bool queued;
	/* Blocks, each under its 32-bit size. */
	LSK_VEC(uint8_t) backlog;
	size_t at;
	size_t block_end;
};

struct lsk_stamp_reader {
	const struct lsk_stamp_handlers *handlers;
	void *context;
	LSK_VEC(struct ring *) rings;
	LSK_VEC(struct ring *) heap; /* The ring with the earliest stamp first. */
	size_t backlog;
};

static int malformed(void)
{
	return lsk_fail(LSK_ERR_DATA, "the capture's stamps are malformed");
}

static inline bool number_take(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && *at < end; shift += 7) {
		uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			*number = value;
			return true;
		}
	}
	return false;
}

static inline bool difference_take(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
	uint64_t zigzag;

	if (!number_take(at, end, &zigzag))
		return false;
	*value += zigzag >> 1 ^ -(zigzag & 1);
	return true;
}

/* Keeps the first @room values, and returns how many that is, or -1. */
static int values_take(const uint8_t **at, const uint8_t *end, uint64_t *values, unsigned int room)
{
	unsigned int count;

	if (*at == end)
		return -1;
	count = *(*at)++;
	for (unsigned int i = 0; i < count; i++) {
		uint64_t value;

		if (!number_take(at, end, &value))
			return -1;
		if (i < room)
			values[i] = value;
	}
	return LSK_MIN(count, room);
}

/* Decodes one record into the ring's next stamp. Returns whether that is now whole, or an error. */
static inline int record_take(struct ring *ring)
{
	const uint8_t *at = ring->backlog.items + ring->at;
	const uint8_t *end = ring->backlog.items + ring->block_end;
	struct lsk_stamp_event *stamp = &ring->next;
	uint8_t kind;
	int count = 0;

	if (end - at < 2)
		return malformed();
	kind = *at++;
	stamp->kind = kind & ~LSK_ENTRY_VALUES;
	stamp->index = *at++;
	stamp->values[0] = stamp->values[1] = 0;
	if (!difference_take(&at, end, &stamp->tsc) || !difference_take(&at, end, &stamp->id))
		return malformed();
	if (kind == (LSK_ENTRY_COUNTERS | LSK_ENTRY_VALUES))
		count = values_take(&at, end, stamp->reading, LSK_ARRAY_SIZE(stamp->reading));
	else if (kind & LSK_ENTRY_VALUES)
		count = values_take(&at, end, stamp->values, LSK_ARRAY_SIZE(stamp->values));
	if (count < 0)
		return malformed();
	ring->at = at - ring->backlog.items;

	if (stamp->kind == LSK_ENTRY_COUNTERS)
		stamp->nr_reading = count;
	else if (stamp->kind == LSK_ENTRY_CPU)
		stamp->cpu = count && stamp->values[0] < LSK_MAX_CPUS ? (int)stamp->values[0] : -1;
	return stamp->kind >= LSK_ENTRY_BEGIN && stamp->kind <= LSK_ENTRY_GAP;
}

/* Returns whether the ring has another stamp, or an error. */
static inline int ring_advance(struct lsk_stamp_reader *reader, struct ring *ring)
{
	for (;;) {
		uint32_t size;
		int whole;

		if (ring->at < ring->block_end) {
			whole = record_take(ring);
			if (whole)
				return whole;
			continue;
		}
		if (ring->at == ring->backlog.count)
			return 0;
		memcpy(&size, ring->backlog.items + ring->at, sizeof(size));
		ring->at += sizeof(size);
		ring->block_end = ring->at + size;
		ring->next.tsc = ring->next.id = 0;
		reader->backlog -= sizeof(size) + size;
	}
}

static bool ring_is_before(const struct ring *a, const struct ring *b)
{
	return a->next.tsc != b->next.tsc ? a->next.tsc < b->next.tsc : a->next.ring < b->next.ring;
}

static inline void heap_sink(struct ring **heap, size_t count)
{
	struct ring *ring = heap[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && ring_is_before(heap[child + 1], heap[child]);
		if (!ring_is_before(heap[child], ring))
			break;
		heap[at] = heap[child];
	}
	heap[at] = ring;
}

static void heap_add(struct lsk_stamp_reader *reader, struct ring *ring)
{
	size_t at = reader->heap.count;
	struct ring **heap;

	lsk_vec_push(&reader->heap, ring);
	heap = reader->heap.items;
	for (; at && ring_is_before(ring, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = ring;
	ring->queued = true;
}

static int stamps_release(struct lsk_stamp_reader *reader, uint64_t until)
{
	while (reader->heap.count && reader->heap.items[0]->next.tsc <= until) {
		struct ring *ring = reader->heap.items[0];
		int result = reader->handlers->stamp(reader->context, &ring->next);

		if (result)
			return result;
		ring->next.nr_reading = 0;
		result = ring_advance(reader, ring);
		if (result < 0)
			return result;
		if (!result) {
			ring->queued = false;
			ring->at = ring->block_end = 0;
			lsk_vec_free(&ring->backlog);
			reader->heap.items[0] = reader->heap.items[--reader->heap.count];
		}
		heap_sink(reader->heap.items, reader->heap.count);
	}
	return 0;
}

static int records_take(struct lsk_stamp_reader *reader, uint32_t number, const uint8_t *bytes,
			uint32_t size)
{
	struct ring *ring;
	int whole;

	if (number >= reader->rings.count)
		return malformed();
	ring = reader->rings.items[number];
	if (ring->at > ring->backlog.count / 2) {
		ring->backlog.count -= ring->at;
		memmove(ring->backlog.items, ring->backlog.items + ring->at, ring->backlog.count);
		ring->block_end -= ring->at;
		ring->at = 0;
	}
	lsk_vec_reserve(&ring->backlog, ring->backlog.count + sizeof(size) + size);
	memcpy(ring->backlog.items + ring->backlog.count, &size, sizeof(size));
	memcpy(ring->backlog.items + ring->backlog.count + sizeof(size), bytes, size);
	ring->backlog.count += sizeof(size) + size;
	reader->backlog += sizeof(size) + size;

	whole = ring->queued ? 0 : ring_advance(reader, ring);
	if (whole < 0)
		return whole;
	if (whole)
		heap_add(reader, ring);
	return reader->backlog > BACKLOG_MAX ? stamps_release(reader, UINT64_MAX) : 0;
}

static int ring_take(struct lsk_stamp_reader *reader, uint32_t number, const uint8_t *bytes,
		     uint32_t size)
{
	json_t *description;
	struct ring *ring;
	int err;

	if (number != reader->rings.count || size > DESCRIPTION_MAX)
		return malformed();
	if (number == LSK_STAMP_RINGS_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"the capture has over %u stamp rings; record for less long",
				LSK_STAMP_RINGS_MAX);
	description = json_loadb((const char *)bytes, size, 0, NULL);
	if (!json_is_object(description)) {
		json_decref(description);
		return malformed();
	}

	ring = lsk_alloc(sizeof(*ring));
	ring->next.ring = number;
	ring->next.cpu = -1;
	lsk_vec_push(&reader->rings, ring);
	err = reader->handlers->ring(reader->context, number, description);
	json_decref(description);
	return err;
}

int lsk_stamp_reader_feed(struct lsk_stamp_reader *reader, const void *chunk, size_t size)
{
	const uint8_t *at = chunk;
	int err = 0;

	while (size && !err) {
		struct lsk_stamp_block block;
		uint64_t mark;

		if (size < sizeof(block))
			return malformed();
		memcpy(&block, at, sizeof(block));
		at += sizeof(block);
		size -= sizeof(block);
		if (block.size > size)
			return malformed();

		if (block.type == LSK_BLOCK_RING) {
			err = ring_take(reader, block.ring, at, block.size);
		} else if (block.type == LSK_BLOCK_RECORDS) {
			err = records_take(reader, block.ring, at, block.size);
		} else if (block.type == LSK_BLOCK_MARK && block.size >= sizeof(mark)) {
			memcpy(&mark, at, sizeof(mark));
			err = stamps_release(reader, mark);
		}
		at += block.size;
		size -= block.size;
	}
	return err;
}

int lsk_stamp_reader_finish(struct lsk_stamp_reader *reader)
{
	return stamps_release(reader, UINT64_MAX);
}

struct lsk_stamp_reader *lsk_stamp_reader_new(const struct lsk_stamp_handlers *handlers,
					      void *context)
{
	struct lsk_stamp_reader *reader = lsk_alloc(sizeof(*reader));

	reader->handlers = handlers;
	reader->context = context;
	return reader;
}

void lsk_stamp_reader_free(struct lsk_stamp_reader *reader)
{
	lsk_vec_for_each(ring, &reader->rings) {
		lsk_vec_free(&(*ring)->backlog);
		free(*ring);
	}
	lsk_vec_free(&reader->rings);
	lsk_vec_free(&reader->heap);
	free(reader);
}
