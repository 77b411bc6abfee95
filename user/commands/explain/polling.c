// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/polling.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/code/listing.h"

/* A sample that is not precise lands a little past a pause. */
#define NEAR_BYTES 16

static bool frame_polls(const struct lsk_frame *frame)
{
	static const char waits[] =
		"*@(clock_gettime|sched_yield|spin_lock|spin_wait|busy_poll|busy_wait)*";
	struct lsk_listing listing;
	bool polls = false;

	if (!fnmatch(waits, lsk_symbol_brief_name(frame->symbol), FNM_EXTMATCH))
		return true;
	if (!lsk_listing_read(&listing, frame->symbol))
		return false;
	lsk_vec_for_each(instruction, &listing.all) {
		const char *text;

		if (instruction->address + NEAR_BYTES - frame->address > 2ULL * NEAR_BYTES)
			continue;
		text = lsk_frame_instruction(
			lsk_symbol_frame_at(frame->symbol, instruction->address));
		polls |= text && strncmp(text, "pause", strlen("pause")) == 0;
	}
	lsk_listing_free(&listing);
	return polls;
}

struct lsk_polling lsk_polling_find(const struct lsk_profile *profile)
{
	struct lsk_polling polling = { 0 };
	struct lsk_map by_frame = { 0 };
	uint64_t most = 0;

	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_frame *frame = bucket->stack->frames[0];

		if (!bucket->event)
			lsk_map_insert(&by_frame, (uintptr_t)frame)->number +=
				bucket->tally.samples;
	}
	lsk_map_for_each(entry, &by_frame) {
		const struct lsk_frame *frame = (const struct lsk_frame *)(uintptr_t)entry->key;
		double percent = 100.0 * entry->number / profile->events[0].samples;

		/* Decoding a function for each stray sample would be slow. */
		if (percent < 0.5 || !frame_polls(frame))
			continue;
		polling.percent += percent;
		if (entry->number > most) {
			most = entry->number;
			polling.symbol = frame->symbol;
		}
	}
	lsk_map_free(&by_frame);
	return polling;
}

struct lsk_polling lsk_polling_between(const struct lsk_messages *messages, double cpu_seconds)
{
	double busy = 0;

	lsk_vec_for_each(message, &messages->list)
		busy += message->ticks * messages->ns_per_tick / 1e9;
	return (struct lsk_polling){ .percent = 100 * (1 - busy / cpu_seconds) };
}
