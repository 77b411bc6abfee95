// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/threads.h"

#include <string.h>

#include "base/files/file.h"
#include "capture/perf/counters.h"

#define MAX_ANCESTORS 64

struct name {
	char text[16];
	uint64_t time;
	uint32_t creator; /* Whose name it has until it gets its own, or 0. */
};

static struct name *name_of(struct lsk_perf_threads *threads, uint32_t tid)
{
	return lsk_map_object(&threads->names, tid, sizeof(struct name));
}

void lsk_perf_threads_see(void *threads, const struct perf_event_header *record)
{
	uint64_t time = lsk_perf_record_origin(record).time;
	const uint32_t *ids = (const uint32_t *)(record + 1);
	struct name *name;

	if (record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_FORK)
		return;
	/* A new name follows the pid and the tid. A fork has the pid, the parent's, and so the tids. */
	name = name_of(threads, record->type == PERF_RECORD_COMM ? ids[1] : ids[2]);
	if (time < name->time)
		return;
	*name = (struct name){ .time = time };
	if (record->type == PERF_RECORD_COMM)
		g_strlcpy(name->text, (const char *)&ids[2], sizeof(name->text));
	else
		name->creator = ids[3];
}

static const char *name_find(struct lsk_perf_threads *threads, uint32_t tid)
{
	struct name *name = name_of(threads, tid);
	g_autofree char *text = NULL;

	for (int i = 0; i < MAX_ANCESTORS && !*name->text && name->creator; i++) {
		tid = name->creator;
		name = name_of(threads, tid);
	}
	if (*name->text)
		return name->text;
	text = tid ? lsk_file_read_line("/proc/%u/comm", tid) : lsk_strdup("swapper");
	g_strlcpy(name->text, text ?: "[unknown]", sizeof(name->text));
	return name->text;
}

void lsk_perf_threads_read_ring(struct lsk_perf_threads *threads, struct lsk_perf_ring *ring,
				lsk_counts_visitor *visit, void *context)
{
	struct lsk_perf_output *output = &ring->output;

	for (size_t at = 0; at < output->words.count;) {
		struct lsk_record_counts *record = (void *)&output->words.items[at];

		at += record->head.words;
		if (record->head.type != LSK_RECORD_COUNTS)
			continue;
		g_strlcpy(record->name, name_find(threads, record->tid), sizeof(record->name));
		lsk_counts_record_visit(record, &output->list->config->counters, ring->core_type,
					visit, context);
	}
	output->words.count = 0;
}

void lsk_perf_threads_name_own(struct lsk_perf_threads *threads, const struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(fd, &list->fds)
		name_find(threads, fd->thread.tid);
}

void lsk_perf_threads_read_own(struct lsk_perf_threads *threads, const struct lsk_perf_evlist *list,
			       uint32_t tsc_khz, lsk_counts_visitor *visit, void *context)
{
	g_autofree struct lsk_cpu_reading *reading = lsk_alloc(sizeof(*reading));
	size_t size = list->config->counters.count * sizeof(*reading->values);

	for (size_t first = 0, end = 0; first < list->fds.count; first = end) {
		struct lsk_thread_id id = list->fds.items[first].thread;
		struct lsk_thread_reading thread = { { id.pid, .tid = id.tid },
						     1,
						     reading->values };
		struct lsk_counter_value *earlier = lsk_map_object(&threads->earlier, id.tid, size);

		while (end < list->fds.count && list->fds.items[end].thread.tid == id.tid)
			end++;
		memset(reading->values, 0, size);
		lsk_perf_counters_read(&list->fds.items[first], end - first, -1, tsc_khz, reading);
		if (memcmp(reading->values, earlier, size) == 0)
			continue;
		lsk_values_subtract(reading->values, earlier, list->config->counters.count);
		lsk_values_add(earlier, reading->values, list->config->counters.count);
		g_strlcpy(thread.thread.name, name_find(threads, id.tid),
			  sizeof(thread.thread.name));
		visit(context, &thread);
	}
}

void lsk_perf_threads_free(struct lsk_perf_threads *threads)
{
	lsk_map_free_full(&threads->names, free);
	lsk_map_free_full(&threads->earlier, free);
}
