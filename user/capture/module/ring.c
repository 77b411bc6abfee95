// SPDX-License-Identifier: GPL-2.0
#include "capture/module/ring.h"

#include <string.h>
#include <sys/mman.h>

#include <lowskid/stamp.h>

#include "base/memory.h"

static void *area_map(int fd, uint64_t offset, size_t size, int protection)
{
	void *area = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	return area == MAP_FAILED ? NULL : area;
}

/* Twice in a row, so that nothing straddles its end. */
static void *area_map_doubled(int fd, uint64_t offset, size_t size)
{
	char *room = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		return NULL;
	for (char *half = room; half < room + 2 * size; half += size) {
		if (mmap(half, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd, offset) == MAP_FAILED) {
			munmap(room, 2 * size);
			return NULL;
		}
	}
	return room;
}

int lsk_ring_map(struct lsk_ring *ring, int fd, int cpu)
{
	*ring = (struct lsk_ring){
		.header = area_map(fd, LSK_RING_OFFSET(cpu), sizeof(*ring->header), PROT_READ),
	};
	for (size_t i = 0; ring->header && i < ring->header->nr_areas; i++) {
		const struct lsk_ring_area *area = &ring->header->areas[i];

		if (area->kind == LSK_AREA_READER) {
			ring->reader =
				area_map(fd, area->offset, area->size, PROT_READ | PROT_WRITE);
		} else if (area->kind == LSK_AREA_DATA) {
			ring->data = area_map(fd, area->offset, area->size, PROT_READ);
			ring->size = area->size;
		} else if (area->kind == LSK_AREA_TRACE) {
			ring->segmenter.area = area_map_doubled(fd, area->offset, area->size);
			ring->segmenter.size = area->size;
		}
	}
	if (ring->reader && ring->data && (ring->segmenter.area || !ring->segmenter.size))
		return 0;

	lsk_error_set("cannot map the ring of CPU %d: %m", cpu);
	lsk_ring_unmap(ring);
	return LSK_ERR_SYSTEM;
}

void lsk_ring_unmap(struct lsk_ring *ring)
{
	lsk_segmenter_free(&ring->segmenter);
	if (ring->segmenter.area)
		munmap((void *)ring->segmenter.area, 2 * ring->segmenter.size);
	if (ring->data)
		munmap((void *)ring->data, ring->size);
	if (ring->reader)
		munmap(ring->reader, sizeof(*ring->reader));
	if (ring->header)
		munmap((void *)ring->header, sizeof(*ring->header));
	*ring = (struct lsk_ring){ 0 };
}

uint64_t lsk_ring_unread(const struct lsk_ring *ring)
{
	/* Orders the head before the records. Pairs with the module's release. */
	return __atomic_load_n(&ring->header->head, __ATOMIC_ACQUIRE) - ring->tail;
}

static void bytes_copy(const struct lsk_ring *ring, uint64_t position, void *bytes, size_t size)
{
	size_t offset = position & (ring->size - 1);
	size_t first = LSK_MIN(size, ring->size - offset);

	memcpy(mempcpy(bytes, ring->data + offset, first), ring->data, size - first);
}

void lsk_ring_feed_segmenter(struct lsk_ring *ring)
{
	uint64_t head = ring->tail + lsk_ring_unread(ring);
	struct lsk_record_trace record;

	for (; ring->traced < head;
	     ring->traced += LSK_MAX(record.head.words, 1) * sizeof(uint64_t)) {
		bytes_copy(ring, ring->traced, &record.head, sizeof(record.head));
		if (record.head.type != LSK_RECORD_TRACE)
			continue;
		bytes_copy(ring, ring->traced, &record, sizeof(record));
		lsk_segmenter_add_record(&ring->segmenter, &record);
	}
}

size_t lsk_ring_measure(struct lsk_ring *ring, size_t wanted)
{
	uint64_t unread = lsk_ring_unread(ring);
	size_t size = 0;

	while (size < LSK_MIN(unread, wanted)) {
		/* A header is one aligned word, so it never straddles the end. */
		const struct lsk_record *record =
			(const void *)(ring->data + ((ring->tail + size) & (ring->size - 1)));

		if (record->type == LSK_RECORD_PEBS)
			ring->samples += record->arg;
		else if (record->type == LSK_RECORD_SAMPLE && record->arg != LSK_SLOT_BLOCK)
			ring->samples++;
		size += LSK_MAX(record->words, 1) * sizeof(uint64_t);
	}
	return LSK_MIN(size, unread);
}

void lsk_ring_take(struct lsk_ring *ring, void *bytes, size_t size)
{
	if (ring->segmenter.area)
		lsk_ring_feed_segmenter(ring);
	bytes_copy(ring, ring->tail, bytes, size);
	ring->tail += size;
	/* Orders our copy before the module's next writes. Pairs with its acquire. */
	__atomic_store_n(&ring->reader->tail, ring->tail, __ATOMIC_RELEASE);
}

static void records_empty(struct lsk_spool *spool, struct lsk_ring *ring)
{
	/* No more than is there now, so that one busy CPU cannot keep the others waiting. */
	for (uint64_t left = lsk_ring_unread(ring); left;) {
		size_t size = lsk_ring_measure(
			ring, left < 2 * LSK_DRAIN_CHUNK_BYTES ? left : LSK_DRAIN_CHUNK_BYTES);
		void *bytes = lsk_spool_reserve(spool, LSK_CHUNK_RING, ring->header->cpu, size);

		lsk_ring_take(ring, bytes, size);
		lsk_spool_push(spool, bytes);
		left -= size;
	}
}

static void trace_empty(struct lsk_spool *spool, struct lsk_ring *ring, bool sweep, bool last)
{
	struct lsk_segmenter *segmenter = &ring->segmenter;
	/* Before the records, so that none of an earlier time is missing. */
	uint64_t now = last ? UINT64_MAX : lsk_stamp_now_fenced();
	bool more;

	lsk_ring_feed_segmenter(ring);
	do {
		more = lsk_segmenter_advance(segmenter, now, LSK_DRAIN_CHUNK_BYTES);
		if (more || sweep) {
			lsk_spool_add(spool, LSK_CHUNK_TRACE, ring->header->cpu,
				      segmenter->out.items, segmenter->out.count);
			segmenter->out.count = 0;
		}
	} while (more);
}

void lsk_ring_drain(void *data, struct lsk_spool *spool, enum lsk_drain_pass pass)
{
	struct lsk_ring *ring = data;
	bool sweep = pass != LSK_DRAIN_WOKEN;

	if (ring->segmenter.area)
		trace_empty(spool, ring, sweep, pass == LSK_DRAIN_LAST);
	/* Between sweeps a ring may fill a little, for the sake of larger chunks. */
	if (sweep || lsk_ring_unread(ring) >= ring->size / 8)
		records_empty(spool, ring);
}
