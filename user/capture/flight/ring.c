// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/ring.h"

#include <string.h>

#include "format/hardware/pebs.h"

#define WORDS(type) (sizeof(struct type) / sizeof(uint64_t))

static void words_put(struct lsk_flight_ring *ring, const void *words, size_t count)
{
	lsk_vec_reserve(&ring->out, ring->out.count + count);
	memcpy(ring->out.items + ring->out.count, words, count * sizeof(uint64_t));
	ring->out.count += count;
}

static void record_put(struct lsk_flight_ring *ring, const void *record)
{
	const struct lsk_record_timed *timed = record;

	words_put(ring, record, timed->head.words);
	ring->time = LSK_MAX(ring->time, timed->tsc);
	ring->unmarked = timed->head.type != LSK_RECORD_MARK;
}

static void timed_put(struct lsk_flight_ring *ring, struct lsk_record head, uint64_t tsc)
{
	struct lsk_record_timed record = { head, tsc };

	record.head.words = WORDS(lsk_record_timed);
	record_put(ring, &record);
}

static void window_open(struct lsk_flight_ring *ring, uint64_t start)
{
	ring->inside = true;
	if (!ring->running.head.type)
		return;
	ring->running.tsc = start;
	record_put(ring, &ring->running);
	for (size_t level = 0; level < LSK_FLIGHT_LEVELS; level++) {
		if (ring->entries[level].type)
			timed_put(ring, ring->entries[level], start);
	}
}

static void window_close(struct lsk_flight_ring *ring, uint64_t end, bool losing)
{
	/* The record that counts these lies after the window, and is dropped. */
	const struct lsk_record_lost lost = {
		{ LSK_RECORD_LOST, 0, WORDS(lsk_record_lost), LSK_LOSS_EVENTS }, end - 1, 0
	};

	if (losing)
		record_put(ring, &lost);
	timed_put(ring, (struct lsk_record){ .type = LSK_FILE_GAP }, end);
	ring->inside = false;
	ring->window++;
}

/* Opens and closes the windows up to @time, and returns whether it got that far. */
static bool windows_pass(struct lsk_flight_ring *ring, const struct lsk_flight_windows *windows,
			 uint64_t time, bool losing, size_t most)
{
	while (ring->out.count * sizeof(uint64_t) < most) {
		size_t index = ring->window - windows->forgotten;

		if (index == windows->list.count || windows->list.items[index].start > time)
			return true;
		if (!ring->inside)
			window_open(ring, windows->list.items[index].start);
		if (windows->list.items[index].end > time)
			return true;
		window_close(ring, windows->list.items[index].end, losing);
	}
	return false;
}

static void state_forget(struct lsk_flight_ring *ring)
{
	memset(ring->entries, 0, sizeof(ring->entries));
	ring->running.head.type = 0;
}

static void state_follow(struct lsk_flight_ring *ring, const struct lsk_record *record)
{
	static const struct {
		uint8_t level; /* Counted from 1. */
		bool enters;
	} changes[UINT8_MAX + 1] = {
		[LSK_RECORD_IDLE_ENTRY] = { LSK_FLIGHT_IDLE + 1, true },
		[LSK_RECORD_IDLE_EXIT] = { LSK_FLIGHT_IDLE + 1, false },
		[LSK_RECORD_SYSCALL_ENTRY] = { LSK_FLIGHT_SYSCALL + 1, true },
		[LSK_RECORD_SYSCALL_EXIT] = { LSK_FLIGHT_SYSCALL + 1, false },
		[LSK_RECORD_SOFTIRQ_ENTRY] = { LSK_FLIGHT_SOFTIRQ + 1, true },
		[LSK_RECORD_SOFTIRQ_EXIT] = { LSK_FLIGHT_SOFTIRQ + 1, false },
		[LSK_RECORD_IRQ_ENTRY] = { LSK_FLIGHT_INTERRUPT + 1, true },
		[LSK_RECORD_IRQ_EXIT] = { LSK_FLIGHT_INTERRUPT + 1, false },
		[LSK_RECORD_VECTOR_ENTRY] = { LSK_FLIGHT_INTERRUPT + 1, true },
		[LSK_RECORD_VECTOR_EXIT] = { LSK_FLIGHT_INTERRUPT + 1, false },
	};

	if (changes[record->type].level) {
		ring->entries[changes[record->type].level - 1] =
			changes[record->type].enters ? *record : (struct lsk_record){ 0 };
	} else if ((record->type == LSK_RECORD_SWITCH || record->type == LSK_RECORD_RUNNING) &&
		   record->words >= WORDS(lsk_record_task)) {
		/* Both records have the task that runs from now on at the same offset. */
		state_forget(ring);
		ring->running = *(const struct lsk_record_task *)record;
		ring->running.head = (struct lsk_record){ .type = LSK_RECORD_RUNNING,
							  .words = WORDS(lsk_record_task) };
	}
}

/* A PEBS batch comes long after its samples, so each is filtered by its own time. */
static void batch_filter(struct lsk_flight_ring *ring, const struct lsk_flight_windows *windows,
			 const struct lsk_record_timed *batch)
{
	const uint64_t *words = (const uint64_t *)batch;
	size_t start = ring->out.count, at = WORDS(lsk_record_pebs);
	struct lsk_record head = batch->head;
	struct lsk_pebs pebs;

	words_put(ring, batch, at);
	head.arg = 0;
	for (uint32_t i = 0; i < batch->head.arg; i++, at += pebs.words) {
		if (!lsk_pebs_parse(ring->pebs_format, words + at, batch->head.words - at, &pebs))
			break;
		pebs.tsc = pebs.tsc ?: batch->tsc;
		if (lsk_flight_windows_hold(windows, pebs.tsc, pebs.tsc)) {
			words_put(ring, words + at, pebs.words);
			head.arg++;
		}
	}
	head.words = ring->out.count - start;
	memcpy(ring->out.items + start, &head, sizeof(head));
	if (head.arg)
		ring->unmarked = true;
	else
		ring->out.count = start;
}

/* The hardware's time, if the sample has a PEBS record, or else the interrupt's. */
static uint64_t sample_time(const struct lsk_flight_ring *ring,
			    const struct lsk_record_timed *sample)
{
	const uint64_t *words = (const uint64_t *)sample;
	const struct lsk_record *part;
	struct lsk_pebs pebs;

	for (size_t at = WORDS(lsk_record_sample); at < sample->head.words; at += part->words) {
		part = (const struct lsk_record *)(words + at);
		if (!part->words || part->words > sample->head.words - at)
			break;
		if (part->type == LSK_PART_PEBS &&
		    lsk_pebs_parse(ring->pebs_format, words + at + 1, part->words - 1, &pebs))
			return pebs.tsc ?: sample->tsc;
	}
	return sample->tsc;
}

static void record_filter(struct lsk_flight_ring *ring, const struct lsk_flight_windows *windows,
			  const struct lsk_record_timed *record)
{
	uint64_t time = record->tsc;

	if (record->head.type == LSK_RECORD_PEBS && record->head.words >= WORDS(lsk_record_pebs)) {
		batch_filter(ring, windows, record);
	} else if (record->head.type == LSK_RECORD_SAMPLE) {
		time = sample_time(ring, record);
		if (lsk_flight_windows_hold(windows, time, time))
			record_put(ring, record);
	} else if (record->head.type == LSK_RECORD_MARK) {
		if (ring->unmarked)
			record_put(ring, record);
	} else if (ring->inside &&
		   time >= windows->list.items[ring->window - windows->forgotten].start) {
		record_put(ring, record);
	}
	state_follow(ring, &record->head);
}

/* NULL if none is held. */
static const struct lsk_record_timed *record_peek(struct lsk_flight_ring *ring)
{
	const struct lsk_record_timed *record;
	size_t left;

	while ((record = lsk_flight_queue_peek(&ring->held, &left))) {
		if (left >= sizeof(*record) && record->head.words >= WORDS(lsk_record_timed) &&
		    record->head.words <= left / sizeof(uint64_t))
			return record;
		lsk_flight_queue_drop(&ring->held);
	}
	return NULL;
}

bool lsk_flight_ring_advance(struct lsk_flight_ring *ring, const struct lsk_flight_windows *windows,
			     uint64_t complete, size_t most)
{
	const struct lsk_record_timed *record;

	while ((record = record_peek(ring)) && record->tsc < windows->horizon) {
		bool losing =
			record->head.type == LSK_RECORD_LOST && record->head.arg == LSK_LOSS_EVENTS;

		if (losing)
			state_forget(ring);
		if (!windows_pass(ring, windows, record->tsc, losing, most))
			return true;
		record_filter(ring, windows, record);
		ring->held.taken += record->head.words * sizeof(uint64_t);
	}
	/* A quiet CPU may have no record for hours. */
	return !record &&
	       !windows_pass(ring, windows, LSK_MIN(complete, windows->horizon), false, most);
}
