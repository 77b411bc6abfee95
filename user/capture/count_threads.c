// SPDX-License-Identifier: GPL-2.0
#include "capture/count_threads.h"

#include <string.h>

#include "base/containers/map.h"
#include "capture/module/ring.h"

#define RING_BYTES (8U << 20)

struct thread {
	struct lsk_counted_thread id;
	uint64_t named_at;
	bool has_run; /* Since the last interval's end. */
	/* A value for each counter since the start, and then one for each since that end. */
	struct lsk_counter_value values[];
};

struct source {
	struct lsk_ring ring;
	uint32_t core_type;
};

struct lsk_threads {
	const lsk_counter_vec *counters;
	LSK_VEC(struct source) sources;
	struct lsk_map by_id;
	LSK_VEC(struct thread *) all;
};

void lsk_threads_ask(struct lsk_config *config)
{
	config->flags |= LSK_CAPTURE_COUNTS;
	config->ring_bytes = RING_BYTES;
	config->quiet_cpus = config->cpus;
}

struct lsk_threads *lsk_threads_open(struct lsk_session *session, const struct lsk_config *config)
{
	struct lsk_threads *threads = lsk_alloc(sizeof(*threads));

	threads->counters = &config->counters;
	lsk_vec_for_each(caps, &lsk_session_machine(session)->cpus) {
		struct source source = { .core_type = caps->core_type };

		if (!lsk_cpuset_has(&config->cpus, caps->cpu))
			continue;
		if (lsk_ring_map(&source.ring, lsk_session_fd(session), caps->cpu)) {
			lsk_threads_close(threads);
			return NULL;
		}
		lsk_vec_push(&threads->sources, source);
	}
	return threads;
}

void lsk_threads_close(struct lsk_threads *threads)
{
	if (!threads)
		return;
	lsk_vec_for_each(source, &threads->sources)
		lsk_ring_unmap(&source->ring);
	lsk_vec_for_each(thread, &threads->all)
		free(*thread);
	lsk_vec_free(&threads->sources);
	lsk_vec_free(&threads->all);
	lsk_map_free(&threads->by_id);
	free(threads);
}

static void record_take(struct lsk_threads *threads, const struct lsk_record_counts *record,
			uint32_t core_type)
{
	struct lsk_map_entry *entry =
		lsk_map_insert(&threads->by_id, (uint64_t)record->pid << 32 | record->tid);
	size_t count = threads->counters->count;
	struct thread *thread = entry->pointer;

	if (!thread) {
		thread = lsk_alloc(sizeof(*thread) + 2 * count * sizeof(*thread->values));
		thread->id.pid = record->pid;
		thread->id.tid = record->tid;
		entry->pointer = thread;
		lsk_vec_push(&threads->all, thread);
	}
	/* The rings are read one after the other, and a thread keeps the name that it had last. */
	if (record->tsc > thread->named_at) {
		thread->named_at = record->tsc;
		memcpy(thread->id.name, record->name, sizeof(record->name));
	}
	thread->has_run = true;
	lsk_values_add_record(thread->values, threads->counters, 0, record, core_type);
	lsk_values_add_record(thread->values + count, threads->counters, 0, record, core_type);
}

void lsk_threads_poll(struct lsk_threads *threads)
{
	lsk_vec_for_each(source, &threads->sources) {
		size_t size = lsk_ring_measure(&source->ring, RING_BYTES);
		uint64_t *words;

		if (!size)
			continue;
		words = lsk_alloc(size);
		lsk_ring_take(&source->ring, words, size);
		for (size_t at = 0; at < size / sizeof(*words);) {
			const struct lsk_record *record = (const void *)&words[at];

			if (record->type == LSK_RECORD_COUNTS)
				record_take(threads, (const void *)record, source->core_type);
			at += record->words;
		}
		free(words);
	}
}

static int threads_compare(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left;
	const struct thread *b = *(struct thread *const *)right;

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
		struct thread *thread = *each;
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
