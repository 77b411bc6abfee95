// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing says how far the hardware has come in a stretch that is still running. But the points at
 * which it synchronises have times, and those of the lap before are older. Its stores are weakly
 * ordered, so a segment is taken only once the point after the next one is in memory too.
 */
#include "capture/module/tracer.h"

#include <string.h>

#include "format/hardware/pt_packets.h"
#include "format/segments.h"

/* How far to look for the next point in a running stretch, in their usual distances. */
#define REACH 8
/* A trace's first point may come a little after the write that started it. */
#define START_SLACK_PER_MS 10

void lsk_tracer_free(struct lsk_tracer *tracer)
{
	lsk_vec_free(&tracer->stretches);
	lsk_vec_free(&tracer->out);
}

void lsk_tracer_add_record(struct lsk_tracer *tracer, const struct lsk_record_trace *record)
{
	struct lsk_stretch *last = tracer->stretches.count ?
					   &tracer->stretches.items[tracer->stretches.count - 1] :
					   NULL;

	if (last && !last->ended) {
		last->ended = true;
		last->end_time = record->tsc;
		last->end_position = record->head.arg & (tracer->size - 1);
	}
	if (record->head.flags & LSK_TRACE_STARTS)
		lsk_vec_push(&tracer->stretches, (struct lsk_stretch){ .start = *record });
}

/* The first whole point that is @skip to @room bytes after @position, with its whole time. */
static bool sync_find(const struct lsk_tracer *tracer, uint32_t position, size_t skip, size_t room,
		      struct lsk_pt_sync *sync)
{
	if (skip >= room || !lsk_pt_sync_find(tracer->area + position + skip, room - skip, sync))
		return false;
	sync->offset += skip;
	sync->tsc = lsk_pt_tsc_widen(sync->tsc, tracer->stretches.items[tracer->current].start.tsc);
	return sync->size;
}

static size_t room_from(const struct lsk_tracer *tracer, const struct lsk_stretch *stretch,
			uint32_t position)
{
	if (stretch->ended)
		return (stretch->end_position - position) & (tracer->size - 1);
	return LSK_MIN(REACH * tracer->sync_bytes, tracer->size / 2);
}

static struct lsk_segment_header *segment_add(struct lsk_tracer *tracer,
					      const struct lsk_stretch *stretch, size_t size,
					      uint64_t end)
{
	struct lsk_segment_header head = {
		.size = size,
		.own_size = size,
		.flags = tracer->begun ? 0 : LSK_SEGMENT_FIRST,
		.pid = stretch->start.pid,
		.tid = stretch->start.tid,
		.begin = tracer->time,
		.end = end,
		.program = stretch->start.program,
	};
	size_t stride = lsk_segment_stride(&head);
	uint8_t *at = lsk_vec_reserve(&tracer->out, tracer->out.count + stride) + tracer->out.count;

	if (!tracer->begun && (stretch->start.head.flags & LSK_TRACE_EXEC))
		head.flags |= LSK_SEGMENT_EXEC;
	memset(at + stride - sizeof(uint64_t), 0, sizeof(uint64_t));
	memcpy(mempcpy(at, &head, sizeof(head)), tracer->area + tracer->position, size);
	tracer->out.count += stride;
	return (struct lsk_segment_header *)at;
}

static void stretch_finish(struct lsk_tracer *tracer)
{
	tracer->current++;
	tracer->begun = false;
	tracer->synced = false;
}

/* The oldest point in the whole area that is newer than @after, and the time of the newest. */
static bool survivor_find(const struct lsk_tracer *tracer, uint64_t after, uint64_t *until,
			  struct lsk_pt_sync *oldest)
{
	uint64_t newest = 0;
	struct lsk_pt_sync sync;

	for (size_t at = 0; at < tracer->size; at = sync.offset + LSK_MAX(sync.size, 1)) {
		sync = (struct lsk_pt_sync){ .offset = tracer->size };
		if (!sync_find(tracer, 0, at, tracer->size + tracer->sync_bytes, &sync) ||
		    sync.tsc <= after || sync.tsc > *until)
			continue;
		if (!newest || sync.tsc < oldest->tsc)
			*oldest = sync;
		newest = LSK_MAX(newest, sync.tsc);
	}
	*until = newest;
	return newest;
}

/* Says what is lost, and goes on where the hardware will not be again at once. */
static void overrun_recover(struct lsk_tracer *tracer, const struct lsk_stretch *stretch,
			    uint64_t now)
{
	uint64_t end = stretch->ended ? stretch->end_time : now, newest = end;
	/* A search takes milliseconds, in which many short stretches would be overwritten too. */
	bool worth_it = !stretch->ended || end - tracer->time > tracer->ticks_per_ms;
	struct lsk_pt_sync sync;
	bool found = worth_it && survivor_find(tracer, tracer->time, &newest, &sync);

	if (found && !stretch->ended)
		survivor_find(tracer, sync.tsc + (newest - sync.tsc) / 2, &newest, &sync);
	segment_add(tracer, stretch, 0, found ? sync.tsc : end)->flags |= LSK_SEGMENT_LOST;
	tracer->totals.overrun++;
	if (!found) {
		stretch_finish(tracer);
		return;
	}
	tracer->begun = true;
	tracer->synced = true;
	tracer->position = sync.offset & (tracer->size - 1);
	tracer->time = sync.tsc;
}

/* Returns whether it got anywhere, as does the next. */
static bool stretch_begin(struct lsk_tracer *tracer, const struct lsk_stretch *stretch,
			  uint64_t now)
{
	uint32_t position = stretch->start.head.arg & (tracer->size - 1);
	uint64_t latest = stretch->start.settled + tracer->ticks_per_ms / START_SLACK_PER_MS;
	struct lsk_pt_sync sync;
	bool found = sync_find(tracer, position, 0, room_from(tracer, stretch, position), &sync);

	tracer->time = stretch->start.tsc;
	if (found && sync.tsc >= stretch->start.tsc && sync.tsc <= latest) {
		tracer->synced = true;
		tracer->position = (position + sync.offset) & (tracer->size - 1);
		tracer->time = sync.tsc;
	} else if (stretch->ended || (found && sync.tsc > latest && sync.tsc <= now)) {
		overrun_recover(tracer, stretch, now);
	} else {
		return false;
	}
	return true;
}

static bool sync_is_intact(const struct lsk_tracer *tracer, struct lsk_pt_sync *sync)
{
	return sync_find(tracer, tracer->position, 0, tracer->sync_bytes, sync) && !sync->offset &&
	       sync->tsc == tracer->time;
}

static bool segment_take(struct lsk_tracer *tracer, const struct lsk_stretch *stretch, uint64_t now)
{
	size_t room = room_from(tracer, stretch, tracer->position), before = tracer->out.count;
	struct lsk_pt_sync first, next, after;
	struct lsk_segment_header *head;
	bool has_next;

	if (!sync_is_intact(tracer, &first)) {
		overrun_recover(tracer, stretch, now);
		return true;
	}
	/* Strictly later, or points that all have one time would lead round the area for ever. */
	has_next = sync_find(tracer, tracer->position, first.size, room, &next) &&
		   next.tsc > tracer->time && next.tsc <= now;
	if (!stretch->ended &&
	    !(has_next &&
	      sync_find(tracer, tracer->position, next.offset + next.size, room, &after) &&
	      after.tsc >= next.tsc && after.tsc <= now))
		return false;

	room = has_next ? next.offset + next.size : room;
	head = segment_add(tracer, stretch, LSK_MIN(room, LSK_SEGMENT_MAX_SIZE),
			   has_next ? next.tsc : stretch->end_time);
	/* Orders the copy before the check. The hardware overwrites a segment from its start. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (room > LSK_SEGMENT_MAX_SIZE || !sync_is_intact(tracer, &first)) {
		tracer->out.count = before;
		overrun_recover(tracer, stretch, now);
		return true;
	}

	head->own_size = has_next ? next.offset : room;
	tracer->totals.bytes += head->own_size;
	tracer->begun = true;
	tracer->position = (tracer->position + head->own_size) & (tracer->size - 1);
	tracer->time = head->end;
	if (!has_next)
		stretch_finish(tracer);
	return true;
}

bool lsk_tracer_advance(struct lsk_tracer *tracer, uint64_t now, size_t most)
{
	bool moved = true;

	while (moved && tracer->current < tracer->stretches.count) {
		const struct lsk_stretch *stretch = &tracer->stretches.items[tracer->current];

		if (tracer->out.count >= most)
			return true;
		moved = tracer->synced ? segment_take(tracer, stretch, now) :
					 stretch_begin(tracer, stretch, now);
		/* The record of its end found the ring full. */
		if (!moved && now == UINT64_MAX) {
			segment_add(tracer, stretch, 0, tracer->time)->flags |= LSK_SEGMENT_LOST;
			stretch_finish(tracer);
		}
	}
	if (tracer->current) {
		tracer->stretches.count -= tracer->current;
		memmove(tracer->stretches.items, tracer->stretches.items + tracer->current,
			tracer->stretches.count * sizeof(*tracer->stretches.items));
		tracer->current = 0;
	}
	return false;
}
