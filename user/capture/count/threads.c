// SPDX-License-Identifier: GPL-2.0
#include "capture/count/threads.h"

#include <string.h>

struct lsk_thread_counts {
	struct lsk_counted_thread id;
	uint64_t named_at;
	bool has_run; /* Since the last interval's end. */
	/* A value for each counter since the start, and then one for each since that end. */
	struct lsk_counter_value values[];
};

void lsk_threads_free(struct lsk_threads *threads)
{
	lsk_vec_for_each(thread, &threads->all)
		free(*thread);
	lsk_vec_free(&threads->all);
	lsk_map_free(&threads->by_id);
}

static void reading_take(void *context, const struct lsk_thread_reading *reading)
{
	struct lsk_threads *threads = context;
	struct lsk_map_entry *entry = lsk_map_insert(
		&threads->by_id, (uint64_t)reading->thread.pid << 32 | reading->thread.tid);
	size_t count = threads->counters->count;
	struct lsk_thread_counts *thread = entry->pointer;

	if (!thread) {
		thread = lsk_alloc(sizeof(*thread) + 2 * count * sizeof(*thread->values));
		entry->pointer = thread;
		lsk_vec_push(&threads->all, thread);
	}
	/* Readings of different CPUs come out of order, and a thread keeps the name that it had last. */
	if (reading->time > thread->named_at) {
		thread->named_at = reading->time;
		thread->id = reading->thread;
	}
	thread->has_run = true;
	lsk_values_add(thread->values, reading->values, count);
	lsk_values_add(thread->values + count, reading->values, count);
}

void lsk_threads_poll(struct lsk_threads *threads)
{
	threads->driver->ops->read_counts(threads->driver, reading_take, threads);
}

static int threads_compare(const void *left, const void *right)
{
	const struct lsk_thread_counts *a = *(struct lsk_thread_counts *const *)left;
	const struct lsk_thread_counts *b = *(struct lsk_thread_counts *const *)right;

	return LSK_COMPARE(a->id.pid, b->id.pid) ?: LSK_COMPARE(a->id.tid, b->id.tid);
}

void lsk_threads_report(struct lsk_threads *threads, const struct lsk_readouts *sum,
			bool since_last, lsk_readouts_sink *sink, void *context)
{
	struct lsk_readouts *readouts = memcpy(lsk_alloc(sizeof(*sum)), sum, sizeof(*sum));
	size_t count = threads->counters->count;

	lsk_threads_poll(threads);
	lsk_vec_sort(&threads->all, threads_compare);
	lsk_vec_for_each(each, &threads->all) {
		struct lsk_thread_counts *thread = *each;
		struct lsk_counter_value *values = thread->values + (since_last ? count : 0);

		if (since_last && !thread->has_run)
			continue;
		readouts->thread = &thread->id;
		memcpy(readouts->values, values, count * sizeof(*values));
		sink(context, readouts, false);
		if (since_last)
			memset(values, 0, count * sizeof(*values));
		thread->has_run = false;
	}
	free(readouts);
}
