// SPDX-License-Identifier: GPL-2.0
/*
 * A child inherits its parent's name and mappings, so a task's results may need some of another
 * task's records. Only those are kept, and not the rest of that task's.
 */
#include "query/redact.h"

#include "format/segments.h"

/* Counted from 1. An address space is its newest, and shares the older ones with its parent's. */
struct mapping {
	struct lsk_interned *record;
	size_t older;
	bool kept; /* And so are all the older ones. */
};

struct thread {
	struct lsk_interned *name;
	uint32_t pid;
	bool named; /* A result has used its name, and may ask again after a change. */
};

struct finder {
	struct lsk_redaction *redaction;
	bool whole_cpus;
	struct lsk_map targets; /* Process ids. */
	struct lsk_map threads;
	struct lsk_map spaces;
	LSK_VEC(struct mapping) mappings;
};

static struct thread *thread_get(struct finder *finder, uint32_t tid)
{
	struct lsk_map_entry *entry = lsk_map_insert(&finder->threads, tid);
	struct thread *thread = entry->pointer;

	if (!thread) {
		entry->pointer = thread = lsk_alloc(sizeof(*thread));
		thread->pid = LSK_ID_HIDDEN;
	}
	return thread;
}

static void name_use(struct finder *finder, uint32_t tid)
{
	struct thread *thread = thread_get(finder, tid);

	thread->named = true;
	lsk_redaction_keep(finder->redaction, thread->name);
}

static void space_use(struct finder *finder, uint32_t pid)
{
	size_t number = lsk_map_insert(&finder->spaces, pid)->number;

	lsk_map_insert(&finder->redaction->processes, pid);
	while (number && !finder->mappings.items[number - 1].kept) {
		struct mapping *mapping = &finder->mappings.items[number - 1];

		mapping->kept = true;
		lsk_redaction_keep(finder->redaction, mapping->record);
		number = mapping->older;
	}
}

/* A process goes by the name of its first thread. */
static void task_use(struct finder *finder, uint32_t pid, uint32_t tid)
{
	name_use(finder, tid);
	name_use(finder, pid);
	space_use(finder, pid);
}

static bool is_target(const struct finder *finder, uint32_t pid)
{
	return pid != LSK_ID_HIDDEN && lsk_map_find(&finder->targets, pid);
}

static void fork_take(struct finder *finder, const struct lsk_event *event)
{
	struct lsk_interned *name = thread_get(finder, event->fork.parent_tid)->name;
	size_t space = lsk_map_insert(&finder->spaces, event->fork.parent_pid)->number;

	*thread_get(finder, event->tid) = (struct thread){ .name = name, .pid = event->pid };
	lsk_map_insert(&finder->spaces, event->pid)->number = space;
	if (is_target(finder, event->fork.parent_pid))
		lsk_map_insert(&finder->targets, event->pid);
}

static void comm_take(struct finder *finder, const struct lsk_event *event)
{
	struct thread *thread = thread_get(finder, event->tid);

	thread->name = lsk_redaction_record(finder->redaction, event);
	thread->pid = event->pid;
	if (thread->named)
		name_use(finder, event->tid);
	if (event->comm.exec)
		lsk_map_remove(&finder->spaces, event->pid);
}

static void mmap_take(struct finder *finder, const struct lsk_event *event)
{
	struct lsk_map_entry *space = lsk_map_insert(&finder->spaces, event->pid);

	lsk_vec_push(&finder->mappings,
		     (struct mapping){ .record = lsk_redaction_record(finder->redaction, event),
				       .older = space->number });
	space->number = finder->mappings.count;
}

static void kernel_event_take(struct finder *finder, const struct lsk_event *event)
{
	enum lsk_record_type type = event->kernel.type;

	if (!finder->whole_cpus)
		return;
	name_use(finder, event->tid);
	if (type == LSK_RECORD_WAKEUP || type == LSK_RECORD_MIGRATE)
		name_use(finder, event->kernel.arg);
	if (type == LSK_RECORD_FAULT_ENTRY)
		space_use(finder, event->pid);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct finder *finder = context;

	switch (event->type) {
	case LSK_EVENT_SAMPLE:
	case LSK_EVENT_BLOCK:
		task_use(finder, event->pid, event->tid);
		return;
	case LSK_EVENT_KERNEL:
		kernel_event_take(finder, event);
		return;
	case LSK_EVENT_FORK:
		fork_take(finder, event);
		break;
	case LSK_EVENT_COMM:
		comm_take(finder, event);
		break;
	case LSK_EVENT_MMAP:
		mmap_take(finder, event);
		break;
	default:
		return;
	}
	if (is_target(finder, event->pid))
		task_use(finder, event->pid, event->tid);
}

static void span_take(void *context, const struct lsk_span *span)
{
	struct finder *finder = context;
	uint32_t pid = span->pid == LSK_ID_HIDDEN ? thread_get(finder, span->tid)->pid : span->pid;

	if (!finder->whole_cpus && !is_target(finder, pid))
		return;
	name_use(finder, span->tid);
	name_use(finder, pid);
	name_use(finder, span->other);
}

static void stamp_take(void *context, const struct lsk_event *event)
{
	struct finder *finder = context;

	if (event->stamp->kind == LSK_ENTRY_RING)
		lsk_map_insert(&finder->targets, event->pid);
}

static void traced_add(struct finder *finder, struct lsk_stream *stream)
{
	struct lsk_segments segments;
	struct lsk_segment segment;

	lsk_segments_open(&segments, stream);
	lsk_segments_select(&segments, 0, UINT64_MAX);
	while (lsk_segments_next(&segments, &segment)) {
		lsk_map_insert(&finder->targets, segment.head.pid);
		for (size_t i = 0; i < segment.nr_owners; i++)
			lsk_map_insert(&finder->targets, segment.owners[i].pid);
		free(segment.bytes);
	}
	lsk_segments_close(&segments);
}

static void targets_find(struct finder *finder, struct lsk_reader *reader)
{
	const struct lsk_description *description = reader->description;
	const json_t *pids = json_object_get(json_object_get(description->json, "capture"), "pids");

	for (size_t i = 0; i < json_array_size(pids); i++)
		lsk_map_insert(&finder->targets, json_integer_value(json_array_get(pids, i)));
	finder->whole_cpus = !finder->targets.count;
	/* Where stamps cannot be read, there are no results from them either. */
	lsk_reader_run(reader, &(struct lsk_tool){ finder, LSK_EVENTS_STAMPS, stamp_take,
						   .without_symbols = true });
	if (description->trace.flags)
		traced_add(finder, reader->stream);
}

void lsk_reader_redact(struct lsk_reader *reader, struct lsk_redaction *redaction,
		       enum lsk_relevance relevance)
{
	struct finder finder = { .redaction = redaction };
	struct lsk_tool tool = { &finder, LSK_EVENTS_SIDEBAND | LSK_EVENT_BIT(LSK_EVENT_SAMPLE),
				 event_take, .without_symbols = true };

	if (relevance == LSK_RELEVANT_TO_ALL) {
		targets_find(&finder, reader);
		tool.events = LSK_EVENTS_DEFAULT;
		tool.span = span_take;
	}
	lsk_reader_run(reader, &tool);

	lsk_map_free(&finder.targets);
	lsk_map_free_full(&finder.threads, free);
	lsk_map_free(&finder.spaces);
	lsk_vec_free(&finder.mappings);
	lsk_stream_set_redaction(reader->stream, redaction);
}
