// SPDX-License-Identifier: GPL-2.0
#include "query/account/waiting.h"

#include "base/containers/search.h"
#include "query/place.h"

/* Up to this, the time from a wake-up until the thread runs is a part of its wait. */
#define WAKEUP_SECONDS 1e-3
/* A capture begins up to this long before its command does. */
#define START_SECONDS  0.05
#define LENGTH_CLASSES 32

struct wait {
	uint64_t start;
	uint64_t end;
	const struct lsk_stack *stack;
	enum lsk_time_kind kind;
	bool is_for_recorder;
};

struct thread {
	LSK_VEC(struct wait) waits;
	const struct lsk_stack *next_stack;
	size_t last_interval; /* Counted from 1. */
};

static struct thread *thread_get(struct lsk_waiting *waiting, uint32_t tid)
{
	return lsk_map_object(&waiting->threads, tid, sizeof(struct thread));
}

void lsk_waiting_add_stack(struct lsk_waiting *waiting, const struct lsk_event *event)
{
	thread_get(waiting, event->tid)->next_stack =
		lsk_symbols_stack(waiting->account->symbols, event);
}

static void interval_add(struct lsk_waiting *waiting, struct thread *thread,
			 const struct lsk_span *span)
{
	struct lsk_run_interval *last =
		thread->last_interval ? &waiting->busy.items[thread->last_interval - 1] : NULL;

	waiting->account->cpu_seconds +=
		(double)(span->end - span->start) * waiting->seconds_per_tick;
	if (last && last->end == span->start) {
		last->end = span->end;
		return;
	}
	lsk_vec_push(&waiting->busy,
		     (struct lsk_run_interval){ span->start, span->end, .tid = span->tid });
	thread->last_interval = waiting->busy.count;
}

static bool span_continues_wait(const struct lsk_waiting *waiting, const struct lsk_span *span,
				const struct wait *last)
{
	if (last->end != span->start || last->is_for_recorder ||
	    lsk_span_waits_for_recorder(span, waiting->description))
		return false;
	if (span->kind == LSK_SPAN_BLOCKED || last->kind == LSK_TIME_RUNNABLE)
		return (span->kind == LSK_SPAN_BLOCKED) == (last->kind == LSK_TIME_BLOCKED);
	return (double)(span->end - span->start) * waiting->seconds_per_tick < WAKEUP_SECONDS;
}

void lsk_waiting_add_span(struct lsk_waiting *waiting, const struct lsk_span *span)
{
	struct thread *thread = thread_get(waiting, span->tid);
	struct wait *last =
		thread->waits.count ? &thread->waits.items[thread->waits.count - 1] : NULL;
	bool is_blocked = span->kind == LSK_SPAN_BLOCKED;
	const struct lsk_stack *stack;

	if (lsk_span_is_on_cpu(span)) {
		interval_add(waiting, thread, span);
		return;
	}
	stack = g_steal_pointer(&thread->next_stack);
	if (span->kind == LSK_SPAN_LOST)
		return;
	if (last && span_continues_wait(waiting, span, last))
		last->end = span->end;
	else
		lsk_vec_push(
			&thread->waits,
			(struct wait){ span->start, span->end, is_blocked ? stack : NULL,
				       is_blocked ? LSK_TIME_BLOCKED : LSK_TIME_RUNNABLE,
				       lsk_span_waits_for_recorder(span, waiting->description) });
}

/* Each is four times as long as the one before. */
static size_t wait_class(const struct wait *wait)
{
	return (63 - __builtin_clzll((wait->end - wait->start) | 1)) / 2;
}

/* Only some waits have a stack. The others get that of the thread's last one of about their length. */
static void stacks_spread(struct thread *thread)
{
	const struct lsk_stack *latest[LENGTH_CLASSES] = { 0 };

	for (size_t i = thread->waits.count; i--;) {
		const struct wait *wait = &thread->waits.items[i];

		latest[wait_class(wait)] = wait->stack ?: latest[wait_class(wait)];
	}
	lsk_vec_for_each(wait, &thread->waits) {
		if (wait->kind == LSK_TIME_BLOCKED)
			wait->stack = latest[wait_class(wait)] =
				wait->stack ?: latest[wait_class(wait)];
	}
}

static bool stack_is_at_lock(struct lsk_waiting *waiting, const struct lsk_stack *stack)
{
	struct lsk_map_entry *entry = lsk_map_find(&waiting->is_lock, stack->id);

	if (!entry) {
		const struct lsk_place place = lsk_place_of_stack(waiting->account->symbols, stack);

		entry = lsk_map_insert(&waiting->is_lock, stack->id);
		entry->number = lsk_place_call(&place) == LSK_CALL_LOCK;
	}
	return entry->number;
}

static int interval_compare(const void *left, const void *right)
{
	const struct lsk_run_interval *a = left, *b = right;

	return LSK_COMPARE(a->start, b->start);
}

/* Leaves those in which any thread ran, each with the thread that began it. */
static void intervals_merge(struct lsk_waiting *waiting)
{
	struct lsk_run_interval *last = waiting->busy.items;

	if (!last)
		return;
	lsk_vec_sort(&waiting->busy, interval_compare);
	lsk_vec_for_each(interval, &waiting->busy) {
		if (interval->start <= last->end) {
			last->end = LSK_MAX(last->end, interval->end);
			continue;
		}
		interval->busy_before = last->busy_before + last->end - last->start;
		*++last = *interval;
	}
	waiting->busy.count = last - waiting->busy.items + 1;
}

static uint64_t busy_until(const struct lsk_waiting *waiting, uint64_t time)
{
	const struct lsk_run_interval *all = waiting->busy.items;
	size_t count = lsk_count_before(i, waiting->busy.count, all[i].start < time);

	if (!count)
		return 0;
	return all[count - 1].busy_before + LSK_MIN(time, all[count - 1].end) -
	       all[count - 1].start;
}

static void locks_add(struct lsk_waiting *waiting, struct thread *thread)
{
	lsk_vec_for_each(wait, &thread->waits) {
		if (!wait->stack || !stack_is_at_lock(waiting, wait->stack))
			continue;
		wait->kind = LSK_TIME_LOCK;
		lsk_account_entry(waiting->account, LSK_TIME_LOCK, wait->stack)->seconds +=
			(double)(busy_until(waiting, wait->end) -
				 busy_until(waiting, wait->start)) *
			waiting->seconds_per_tick;
	}
}

static void gap_charge(struct lsk_waiting *waiting, const struct wait *wait, uint64_t ticks)
{
	struct lsk_account_entry *entry =
		lsk_account_entry(waiting->account, wait->kind, wait->stack);
	double seconds = (double)ticks * waiting->seconds_per_tick;

	entry->seconds += seconds;
	entry->percent += seconds;
}

/* No thread ran from @start to @end, and then @thread did. */
static void gap_add(struct lsk_waiting *waiting, const struct thread *thread, uint64_t start,
		    uint64_t end)
{
	const struct wait *waits = thread->waits.items;
	uint64_t rest = end - start;

	for (size_t i = lsk_count_before(j, thread->waits.count, waits[j].end <= start);
	     i < thread->waits.count && waits[i].start < end; i++) {
		uint64_t ticks = LSK_MIN(waits[i].end, end) - LSK_MAX(waits[i].start, start);

		/* Without the capture, the program would not have waited. */
		if (!waits[i].is_for_recorder)
			gap_charge(waiting, &waits[i], ticks);
		rest -= LSK_MIN(ticks, rest);
	}
	if (rest)
		gap_charge(waiting, &(struct wait){ .kind = LSK_TIME_BLOCKED }, rest);
}

/* Of the threads that were waiting when the capture ended, the one that ran last. */
static const struct thread *last_waiter(const struct lsk_waiting *waiting, uint64_t stop)
{
	const struct thread *found = NULL;
	uint64_t latest = 0;

	lsk_map_for_each(entry, &waiting->threads) {
		const struct thread *thread = entry->pointer;
		const struct wait *last =
			thread->waits.count ? &thread->waits.items[thread->waits.count - 1] : NULL;

		if (last && last->end >= stop && last->start >= latest) {
			found = thread;
			latest = last->start;
		}
	}
	return found;
}

static void gaps_add(struct lsk_waiting *waiting)
{
	const struct lsk_description *description = waiting->description;
	const struct thread *last = last_waiter(waiting, description->stop_time);
	uint64_t at = description->start_time;

	lsk_vec_for_each(interval, &waiting->busy) {
		uint64_t ticks = interval->start - LSK_MIN(at, interval->start);

		if (interval > waiting->busy.items ||
		    (double)ticks * waiting->seconds_per_tick > START_SECONDS)
			gap_add(waiting, thread_get(waiting, interval->tid), at, interval->start);
		at = interval->end;
	}
	if (at < description->stop_time && (last || !waiting->busy.count))
		gap_add(waiting, last ?: thread_get(waiting, 0), at, description->stop_time);
}

static void thread_free(void *pointer)
{
	struct thread *thread = pointer;

	lsk_vec_free(&thread->waits);
	free(thread);
}

/* Until the end, an entry's percent is its part of the wall time, in seconds. */
void lsk_waiting_finish(struct lsk_waiting *waiting)
{
	struct lsk_account *account = waiting->account;
	double busy, claimed = 0;

	intervals_merge(waiting);
	lsk_map_for_each(entry, &waiting->threads) {
		stacks_spread(entry->pointer);
		locks_add(waiting, entry->pointer);
	}
	busy = (double)busy_until(waiting, UINT64_MAX) * waiting->seconds_per_tick;
	lsk_vec_for_each(entry, &account->entries)
		claimed += (*entry)->seconds;
	lsk_vec_for_each(entry, &account->entries)
		(*entry)->percent = claimed ? busy * (*entry)->seconds / claimed : 0;
	gaps_add(waiting);

	lsk_vec_for_each(entry, &account->entries)
		account->seconds += (*entry)->percent;
	lsk_vec_for_each(entry, &account->entries) {
		(*entry)->percent *= account->seconds ? 100 / account->seconds : 0;
		account->percents[(*entry)->kind] += (*entry)->percent;
	}
	lsk_map_free_full(&waiting->threads, thread_free);
	lsk_map_free(&waiting->is_lock);
	lsk_vec_free(&waiting->busy);
}
