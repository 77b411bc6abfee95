// SPDX-License-Identifier: GPL-2.0
/*
 * The hardware's write position is unknown while a slice is still running. But each PSB, its
 * synchronisation point, has a time, and those from before the buffer wrapped are older. Its stores
 * are weakly ordered, so a segment is taken only once the PSB after the next one is in memory too.
 */
#include "capture/module/segmenter.h"

#include <string.h>

#include "format/hardware/pt_packets.h"
#include "format/segments.h"

/* How far to look for the next PSB in a running slice, in PSB periods. */
#define REACH 8
/* A trace's first PSB may come a little after the write that started it. */
#define START_SLACK_PER_MS 10

void lsk_segmenter_free(struct lsk_segmenter *segmenter)
{
	lsk_vec_free(&segmenter->slices);
	lsk_vec_free(&segmenter->out);
}

void lsk_segmenter_add_record(struct lsk_segmenter *segmenter,
			      const struct lsk_record_trace *record)
{
	struct lsk_slice *last = segmenter->slices.count ?
					 &segmenter->slices.items[segmenter->slices.count - 1] :
					 NULL;

	if (last && !last->ended) {
		last->ended = true;
		last->end_time = record->tsc;
		last->end_position = record->head.arg & (segmenter->size - 1);
	}
	if (record->head.flags & LSK_TRACE_STARTS)
		lsk_vec_push(&segmenter->slices, (struct lsk_slice){ .start = *record });
}

/*
 * The first complete PSB that is @skip to @room bytes after @position, with its time widened to 64
 * bits.
 */
static bool sync_find(const struct lsk_segmenter *segmenter, uint32_t position, size_t skip,
		      size_t room, struct lsk_pt_sync *sync)
{
	if (skip >= room || !lsk_pt_sync_find(segmenter->area + position + skip, room - skip, sync))
		return false;
	sync->offset += skip;
	sync->tsc =
		lsk_pt_tsc_widen(sync->tsc, segmenter->slices.items[segmenter->current].start.tsc);
	return sync->size;
}

static size_t room_from(const struct lsk_segmenter *segmenter, const struct lsk_slice *slice,
			uint32_t position)
{
	if (slice->ended)
		return (slice->end_position - position) & (segmenter->size - 1);
	return LSK_MIN(REACH * segmenter->sync_bytes, segmenter->size / 2);
}

static struct lsk_segment_header *segment_add(struct lsk_segmenter *segmenter,
					      const struct lsk_slice *slice, size_t size,
					      uint64_t end)
{
	struct lsk_segment_header head = {
		.size = size,
		.own_size = size,
		.flags = segmenter->begun ? 0 : LSK_SEGMENT_FIRST,
		.pid = slice->start.pid,
		.tid = slice->start.tid,
		.begin = segmenter->time,
		.end = end,
		.program = slice->start.program,
	};
	size_t stride = lsk_segment_stride(&head);
	uint8_t *at = lsk_vec_reserve(&segmenter->out, segmenter->out.count + stride) +
		      segmenter->out.count;

	if (!segmenter->begun && (slice->start.head.flags & LSK_TRACE_EXEC))
		head.flags |= LSK_SEGMENT_EXEC;
	memset(at + stride - sizeof(uint64_t), 0, sizeof(uint64_t));
	memcpy(mempcpy(at, &head, sizeof(head)), segmenter->area + segmenter->position, size);
	segmenter->out.count += stride;
	return (struct lsk_segment_header *)at;
}

static void slice_finish(struct lsk_segmenter *segmenter)
{
	segmenter->current++;
	segmenter->begun = false;
	segmenter->synced = false;
}

/* The oldest PSB in the whole area that is newer than @after, and the time of the newest. */
static bool survivor_find(const struct lsk_segmenter *segmenter, uint64_t after, uint64_t *until,
			  struct lsk_pt_sync *oldest)
{
	uint64_t newest = 0;
	struct lsk_pt_sync sync;

	for (size_t at = 0; at < segmenter->size; at = sync.offset + LSK_MAX(sync.size, 1)) {
		sync = (struct lsk_pt_sync){ .offset = segmenter->size };
		if (!sync_find(segmenter, 0, at, segmenter->size + segmenter->sync_bytes, &sync) ||
		    sync.tsc <= after || sync.tsc > *until)
			continue;
		if (!newest || sync.tsc < oldest->tsc)
			*oldest = sync;
		newest = LSK_MAX(newest, sync.tsc);
	}
	*until = newest;
	return newest;
}

/* Marks the loss, and resumes at a PSB that the hardware will not overwrite at once. */
static void overrun_recover(struct lsk_segmenter *segmenter, const struct lsk_slice *slice,
			    uint64_t now)
{
	uint64_t end = slice->ended ? slice->end_time : now, newest = end;
	/* A search takes milliseconds, in which many short slices would be overwritten too. */
	bool worth_it = !slice->ended || end - segmenter->time > segmenter->ticks_per_ms;
	struct lsk_pt_sync sync;
	bool found = worth_it && survivor_find(segmenter, segmenter->time, &newest, &sync);

	if (found && !slice->ended)
		survivor_find(segmenter, sync.tsc + (newest - sync.tsc) / 2, &newest, &sync);
	segment_add(segmenter, slice, 0, found ? sync.tsc : end)->flags |= LSK_SEGMENT_LOST;
	segmenter->totals.overrun++;
	if (!found) {
		slice_finish(segmenter);
		return;
	}
	segmenter->begun = true;
	segmenter->synced = true;
	segmenter->position = sync.offset & (segmenter->size - 1);
	segmenter->time = sync.tsc;
}

/* Returns whether it made progress, as does segment_take(). */
static bool slice_begin(struct lsk_segmenter *segmenter, const struct lsk_slice *slice,
			uint64_t now)
{
	uint32_t position = slice->start.head.arg & (segmenter->size - 1);
	uint64_t latest = slice->start.settled + segmenter->ticks_per_ms / START_SLACK_PER_MS;
	struct lsk_pt_sync sync;
	bool found =
		sync_find(segmenter, position, 0, room_from(segmenter, slice, position), &sync);

	segmenter->time = slice->start.tsc;
	if (found && sync.tsc >= slice->start.tsc && sync.tsc <= latest) {
		segmenter->synced = true;
		segmenter->position = (position + sync.offset) & (segmenter->size - 1);
		segmenter->time = sync.tsc;
	} else if (slice->ended || (found && sync.tsc > latest && sync.tsc <= now)) {
		overrun_recover(segmenter, slice, now);
	} else {
		return false;
	}
	return true;
}

static bool sync_is_intact(const struct lsk_segmenter *segmenter, struct lsk_pt_sync *sync)
{
	return sync_find(segmenter, segmenter->position, 0, segmenter->sync_bytes, sync) &&
	       !sync->offset && sync->tsc == segmenter->time;
}

static bool segment_take(struct lsk_segmenter *segmenter, const struct lsk_slice *slice,
			 uint64_t now)
{
	size_t room = room_from(segmenter, slice, segmenter->position),
	       before = segmenter->out.count;
	struct lsk_pt_sync first, next, after;
	struct lsk_segment_header *head;
	bool has_next;

	if (!sync_is_intact(segmenter, &first)) {
		overrun_recover(segmenter, slice, now);
		return true;
	}
	/* Strictly later, or PSBs that all have one time would make this loop for ever. */
	has_next = sync_find(segmenter, segmenter->position, first.size, room, &next) &&
		   next.tsc > segmenter->time && next.tsc <= now;
	if (!slice->ended &&
	    !(has_next &&
	      sync_find(segmenter, segmenter->position, next.offset + next.size, room, &after) &&
	      after.tsc >= next.tsc && after.tsc <= now))
		return false;

	room = has_next ? next.offset + next.size : room;
	head = segment_add(segmenter, slice, LSK_MIN(room, LSK_SEGMENT_MAX_SIZE),
			   has_next ? next.tsc : slice->end_time);
	/* Orders the copy before the check. The hardware overwrites a segment from its start. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (room > LSK_SEGMENT_MAX_SIZE || !sync_is_intact(segmenter, &first)) {
		segmenter->out.count = before;
		overrun_recover(segmenter, slice, now);
		return true;
	}

	head->own_size = has_next ? next.offset : room;
	segmenter->totals.bytes += head->own_size;
	segmenter->begun = true;
	segmenter->position = (segmenter->position + head->own_size) & (segmenter->size - 1);
	segmenter->time = head->end;
	if (!has_next)
		slice_finish(segmenter);
	return true;
}

bool lsk_segmenter_advance(struct lsk_segmenter *segmenter, uint64_t now, size_t most)
{
	bool moved = true;

	while (moved && segmenter->current < segmenter->slices.count) {
		const struct lsk_slice *slice = &segmenter->slices.items[segmenter->current];

		if (segmenter->out.count >= most)
			return true;
		moved = segmenter->synced ? segment_take(segmenter, slice, now) :
					    slice_begin(segmenter, slice, now);
		/* The record of its end was lost to a full ring. */
		if (!moved && now == UINT64_MAX) {
			segment_add(segmenter, slice, 0, segmenter->time)->flags |=
				LSK_SEGMENT_LOST;
			slice_finish(segmenter);
		}
	}
	if (segmenter->current) {
		segmenter->slices.count -= segmenter->current;
		memmove(segmenter->slices.items, segmenter->slices.items + segmenter->current,
			segmenter->slices.count * sizeof(*segmenter->slices.items));
		segmenter->current = 0;
	}
	return false;
}
