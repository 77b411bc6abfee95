// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/lanes.h"

#include "base/containers/search.h"
#include "query/profile/rows.h"

struct pass {
	struct lsk_lanes *lanes;
	struct lsk_reader *reader;
	struct lsk_map processes; /* The measured ones. Empty for all. */
};

static void span_widen(struct lsk_time_range *span, const struct lsk_stream *stream, uint64_t start,
		       uint64_t stop)
{
	span->from_ns = LSK_MIN(span->from_ns ?: UINT64_MAX, lsk_stream_time_to_ns(stream, start));
	span->until_ns = LSK_MAX(span->until_ns, lsk_stream_time_to_ns(stream, stop));
}

static struct lsk_time_range span_find(const struct lsk_content *content)
{
	const struct lsk_reader *reader = content->reader;
	uint64_t start = reader->description->start_time, stop = reader->description->stop_time;
	struct lsk_time_range span = content->span;

	/* A program may wait before its first sample, and after its last. */
	if (start && stop && lsk_filter_clip(&reader->filter, &start, &stop))
		span_widen(&span, reader->stream, start, stop);
	if (content->messages.list.count) {
		const struct lsk_message *first = content->messages.list.items;
		const struct lsk_message *last = first + content->messages.list.count - 1;

		span_widen(&span, reader->stream, first->begin, last->begin + last->ticks);
	}
	span.until_ns = LSK_MAX(span.until_ns, span.from_ns);
	return span;
}

static void columns_choose(struct lsk_lanes *lanes, const struct lsk_content *content)
{
	static const unsigned int steps[] = { 1, 2, 5 };
	struct lsk_time_range span = span_find(content);
	uint64_t decade = 1;

	for (size_t i = 0; !i || lanes->columns > LSK_COLUMNS_MAX; i++) {
		if (i && i % LSK_ARRAY_SIZE(steps) == 0)
			decade *= 10;
		lanes->column_ns = decade * steps[i % LSK_ARRAY_SIZE(steps)];
		lanes->start_ns = span.from_ns - span.from_ns % lanes->column_ns;
		lanes->columns = LSK_MIN((span.until_ns - lanes->start_ns) / lanes->column_ns,
					 LSK_COLUMNS_MAX) +
				 1;
	}
	for (size_t i = 0; i <= lanes->columns; i++)
		lanes->bounds[i] = lsk_stream_time_from_ns(content->reader->stream,
							   lanes->start_ns + i * lanes->column_ns);
}

static struct lsk_lane *lane_get(struct lsk_lane_list *list, uint32_t id)
{
	struct lsk_lane *lane = lsk_map_pointer(&list->by_id, id);

	if (lane)
		return lane;
	lane = lsk_map_object(&list->by_id, id, sizeof(*lane));
	lane->id = id;
	lane->index = list->all.count;
	return *lsk_vec_push(&list->all, lane);
}

/* NULL if there is no room for it. */
static struct lsk_lane *thread_lane(struct lsk_lanes *lanes, uint32_t tid)
{
	if (lanes->threads.all.count < LSK_THREAD_LANES_MAX ||
	    lsk_map_find(&lanes->threads.by_id, tid))
		return lane_get(&lanes->threads, tid);
	lsk_map_insert(&lanes->left_out, tid);
	return NULL;
}

static void sampled_add(struct lsk_lanes *lanes, const struct lsk_content *content)
{
	static const struct lsk_grouping by_thread = { .keys = { LSK_KEY_TID, LSK_KEY_COMM },
						       .nr_keys = 2 };
	struct lsk_rows rows;

	lsk_rows_group(&rows, &content->profile, &by_thread);
	lsk_vec_for_each(row, &rows.all) {
		struct lsk_lane *lane = thread_lane(lanes, (*row)->key.details->tid);

		if (lane && !lane->name)
			lane->name = (*row)->key.details->comm;
	}
	lsk_rows_free(&rows);
	lsk_vec_for_each(bucket, &content->profile.buckets) {
		if (content->reader->splits_cpus && bucket->cpu >= 0 && bucket->cpu < LSK_MAX_CPUS)
			lane_get(&lanes->cpus, bucket->cpu);
	}
}

static void lane_add(const struct lsk_lanes *lanes, struct lsk_lane *lane,
		     enum lsk_lane_state state, const struct lsk_span *span)
{
	size_t column = lsk_count_before(i, lanes->columns, lanes->bounds[i + 1] <= span->start);

	for (; column < lanes->columns && lanes->bounds[column] < span->end; column++)
		lane->ticks[state][column] += LSK_MIN(span->end, lanes->bounds[column + 1]) -
					      LSK_MAX(span->start, lanes->bounds[column]);
}

static enum lsk_lane_state span_state(const struct lsk_span *span)
{
	switch (span->kind) {
	case LSK_SPAN_RUNNING:
	case LSK_SPAN_SYSCALL:
	case LSK_SPAN_FAULT:
		return LSK_LANE_RUNNING;
	case LSK_SPAN_IRQ:
	case LSK_SPAN_VECTOR:
	case LSK_SPAN_SOFTIRQ:
	case LSK_SPAN_NMI:
		return LSK_LANE_INTERRUPTED;
	case LSK_SPAN_RUNNABLE:
		return LSK_LANE_RUNNABLE;
	case LSK_SPAN_BLOCKED:
		return LSK_LANE_BLOCKED;
	default:
		return LSK_LANE_STATES;
	}
}

static void span_take(void *context, const struct lsk_span *whole)
{
	struct pass *pass = context;
	enum lsk_lane_state state = span_state(whole);
	struct lsk_span span = *whole;
	struct lsk_lane *lane;

	if (state == LSK_LANE_STATES || span.end <= span.start)
		return;
	if (pass->processes.count && !lsk_map_find(&pass->processes, span.pid))
		return;
	if (!lsk_span_filter(&span, lsk_reader_filter(pass->reader)))
		return;
	if (lsk_span_is_on_cpu(&span))
		lane_add(pass->lanes, lane_get(&pass->lanes->cpus, span.cpu), state, &span);
	lane = span.tid && span.tid != LSK_ID_HIDDEN ? thread_lane(pass->lanes, span.tid) : NULL;
	if (!lane)
		return;
	lane_add(pass->lanes, lane, state, &span);
	lane->name = lane->name ?: lsk_symbols_thread_name(pass->reader->symbols, span.tid);
}

static void fork_take(void *context, const struct lsk_event *event)
{
	struct pass *pass = context;

	if (lsk_map_find(&pass->processes, event->fork.parent_pid))
		lsk_map_insert(&pass->processes, event->pid);
}

void lsk_lanes_read(struct lsk_lanes *lanes, const struct lsk_content *content)
{
	const struct lsk_description *description = content->reader->description;
	const json_t *pids = json_object_get(json_object_get(description->json, "capture"), "pids");
	struct pass pass = { lanes, .reader = content->reader };

	*lanes = (struct lsk_lanes){ .has_states = description->kernel_events & LSK_KEVENT_SCHED };
	columns_choose(lanes, content);
	sampled_add(lanes, content);
	if (!lanes->has_states)
		return;
	for (size_t i = 0; i < json_array_size(pids); i++)
		lsk_map_insert(&pass.processes, json_integer_value(json_array_get(pids, i)));
	for (size_t i = 0; pass.processes.count && i < content->profile.buckets.count; i++)
		lsk_map_insert(&pass.processes, content->profile.buckets.items[i].pid);
	lsk_reader_run(content->reader, &(struct lsk_tool){ &pass, LSK_EVENT_BIT(LSK_EVENT_FORK),
							    fork_take, .span = span_take });
	lsk_map_free(&pass.processes);
}

size_t lsk_lane_index(const struct lsk_lane_list *list, uint32_t id)
{
	const struct lsk_lane *lane = lsk_map_pointer(&list->by_id, id);

	return lane ? lane->index : list->all.count;
}

static void list_free(struct lsk_lane_list *list)
{
	lsk_vec_free(&list->all);
	lsk_map_free_full(&list->by_id, free);
}

void lsk_lanes_free(struct lsk_lanes *lanes)
{
	list_free(&lanes->threads);
	list_free(&lanes->cpus);
	lsk_map_free(&lanes->left_out);
}
