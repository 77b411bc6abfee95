// SPDX-License-Identifier: GPL-2.0
#include "commands/offcpu/offcpu.h"

#include "format/perf/layout.h"
#include "query/filter.h"
#include "query/span_names.h"

/* The scheduler is never further up than this. */
#define TRACING_FRAMES_MAX 8

struct switch_out {
	uint64_t time;
	const struct lsk_stack *stack;
};

struct thread {
	struct lsk_offcpu_thread totals;
	bool listed;
	const struct lsk_stack *leaving; /* Recorded before a switch that is yet to come. */
	/* Oldest first. Spans inside a page fault come late, so there can be several. */
	LSK_VEC(struct switch_out) switch_outs;
};

struct pass {
	struct lsk_offcpu *offcpu;
	struct lsk_symbols *symbols;
	struct lsk_filter *filter;
	bool all;
	bool named;	       /* The filter says which threads. */
	uint64_t gap_time;     /* The last. */
	struct lsk_map wanted; /* Process ids. */
	struct lsk_map threads;
	struct lsk_map cpu_ticks;
	/* Keys are arrays of words, which have no padding. */
	struct lsk_intern waits;
	struct lsk_intern by_ticks;
	struct lsk_intern interruptions;
	struct lsk_intern stacks;
	LSK_VEC(uint32_t) stack_key;
};

static void durations_add(struct lsk_durations *durations, uint64_t ticks, bool first)
{
	if (first || !durations->count) {
		durations->count++;
		durations->last = 0;
	}
	durations->last += ticks;
	durations->ticks += ticks;
	durations->longest = LSK_MAX(durations->longest, durations->last);
}

/* NULL for the idle task and hidden ones. */
static struct thread *thread_get(struct pass *pass, uint32_t pid, uint32_t tid)
{
	struct thread *thread;

	if (!tid || tid == LSK_ID_HIDDEN)
		return NULL;
	thread = lsk_map_object(&pass->threads, tid, sizeof(*thread));
	if (!thread->totals.tid)
		thread->totals = (struct lsk_offcpu_thread){ .pid = LSK_ID_HIDDEN, .tid = tid };
	if (pid != LSK_ID_HIDDEN)
		thread->totals.pid = pid;
	return thread;
}

static bool process_is_wanted(const struct pass *pass, uint32_t pid)
{
	return pass->all || pass->named || lsk_map_find(&pass->wanted, pid);
}

/* The stack with which the thread last left its CPU before @time. */
static struct switch_out *switch_out_find(struct thread *thread, uint64_t time)
{
	struct switch_out *all = thread->switch_outs.items;
	size_t over = 0;

	while (over + 1 < thread->switch_outs.count && all[over + 1].time <= time)
		over++;
	if (over) {
		thread->switch_outs.count -= over;
		memmove(all, all + over, thread->switch_outs.count * sizeof(*all));
	}
	return thread->switch_outs.count && all->time <= time ? all : NULL;
}

static const char *span_reason(const struct lsk_span *span, enum lsk_wait_state state)
{
	static const char *const reasons[] = {
		[LSK_SWITCH_SLEEP] = "sleep",
		[LSK_SWITCH_WAIT] = "kernel wait",
		[LSK_SWITCH_IO] = "I/O",
		[LSK_SWITCH_STOPPED] = "stopped",
	};

	if (span->kind == LSK_SPAN_LOST)
		return "events lost";
	if (state == LSK_WAIT_RUNNABLE)
		return span->flags & (LSK_SPAN_WOKEN | LSK_SPAN_UNWOKEN) ? "woken" : "preempted";
	if (span->flags & LSK_SPAN_IN_FAULT)
		return "page fault";
	if (span->arg < LSK_ARRAY_SIZE(reasons) && reasons[span->arg])
		return reasons[span->arg];
	return "began earlier";
}

static const char *span_other_name(struct pass *pass, const struct lsk_span *span)
{
	const char *name;

	if (span->flags & LSK_SPAN_BY_IRQ)
		return "[interrupt]";
	if (span->other == LSK_ID_HIDDEN || span->kind == LSK_SPAN_LOST)
		return NULL;
	if (!span->other)
		return "[idle]";
	name = lsk_symbols_thread_name(pass->symbols, span->other);
	if (strcmp(name, "[unknown]") == 0)
		return lsk_intern_take(&pass->offcpu->texts, lsk_format("thread %u", span->other));
	return name;
}

static void other_add(struct pass *pass, struct lsk_offcpu_wait *wait, const struct lsk_span *span)
{
	const char *name = span_other_name(pass, span);
	const uintptr_t key[] = { (uintptr_t)wait, (uintptr_t)name };
	struct lsk_interned *entry = lsk_intern(&pass->by_ticks, key, sizeof(key));
	uint64_t *ticks = entry->value ?: (entry->value = lsk_alloc(sizeof(*ticks)));

	*ticks += span->end - span->start;
	if (*ticks > wait->by_ticks) {
		wait->by_ticks = *ticks;
		wait->by = name;
	}
}

static struct lsk_offcpu_wait *wait_get(struct pass *pass, const struct lsk_offcpu_wait *wanted)
{
	const uintptr_t key[] = { (uintptr_t)wanted->thread, wanted->state,
				  (uintptr_t)wanted->reason, (uintptr_t)wanted->stack };
	struct lsk_interned *entry = lsk_intern(&pass->waits, key, sizeof(key));

	if (!entry->value) {
		entry->value = g_memdup2(wanted, sizeof(*wanted));
		lsk_vec_push(&pass->offcpu->waits, entry->value);
	}
	return entry->value;
}

static enum lsk_wait_state span_state(const struct pass *pass, const struct lsk_span *span)
{
	if (span->kind == LSK_SPAN_RUNNABLE)
		return LSK_WAIT_RUNNABLE;
	if (span->kind == LSK_SPAN_LOST)
		return LSK_WAIT_UNKNOWN;
	if (pass->offcpu->description->no_wakeups && !pass->offcpu->description->some_cpus)
		return LSK_WAIT_BLOCKED;
	/* perf records no wake-ups. */
	if (pass->offcpu->description->some_cpus || pass->offcpu->description->from_perf)
		return span->flags & (LSK_SPAN_UNWOKEN | LSK_SPAN_UNENDED) ? LSK_WAIT_UNKNOWN :
									     LSK_WAIT_BLOCKED;
	/* Every CPU was recorded, so an unseen wake-up came while the thread was switching out. */
	return span->flags & LSK_SPAN_UNWOKEN ? LSK_WAIT_RUNNABLE : LSK_WAIT_BLOCKED;
}

static void wait_add(struct pass *pass, struct thread *thread, const struct lsk_span *span,
		     const struct lsk_stack *stack)
{
	enum lsk_wait_state state = span_state(pass, span);
	const struct lsk_offcpu_wait wanted = { .thread = &thread->totals,
						.state = state,
						.reason = span_reason(span, state),
						.stack = stack };
	struct lsk_offcpu *offcpu = pass->offcpu;
	uint64_t ticks = span->end - span->start;
	enum lsk_verdict verdict = lsk_filter_judge_wait(pass->filter, stack);
	struct lsk_offcpu_wait *wait;

	if (verdict == LSK_HIDDEN)
		offcpu->hidden += ticks;
	if (verdict != LSK_KEPT)
		return;
	wait = wait_get(pass, &wanted);
	durations_add(&wait->time, ticks, span->flags & LSK_SPAN_FIRST);
	other_add(pass, wait, span);
	thread->totals.off_cpu[wait->state] += ticks;
	offcpu->off_cpu[wait->state] += ticks;
	if (wait->state == LSK_WAIT_UNKNOWN && span->kind != LSK_SPAN_LOST)
		offcpu->unwoken += ticks;
	if (stack)
		offcpu->with_stack += ticks;
	if (stack && lsk_stack_marker(stack))
		offcpu->with_cut_stack += ticks;
}

/* @name is interned. */
static struct lsk_interruption *interruption_get(struct pass *pass, int cpu,
						 enum lsk_cause_kind kind, const char *name)
{
	const uintptr_t key[] = { cpu, (uintptr_t)name };
	struct lsk_interned *entry = lsk_intern(&pass->interruptions, key, sizeof(key));

	if (!entry->value) {
		struct lsk_interruption *row = entry->value = lsk_alloc(sizeof(*row));

		*row = (struct lsk_interruption){ .cpu = cpu, .kind = kind, .name = name };
		lsk_vec_push(&pass->offcpu->interruptions, row);
	}
	return entry->value;
}

static void cpu_charge(struct pass *pass, const struct lsk_span *span)
{
	bool preempted =
		span->kind == LSK_SPAN_RUNNABLE && !(span->flags & LSK_SPAN_WOKEN) && span->other;
	struct lsk_interruption *row;
	enum lsk_cause_kind kind;
	char *name;

	if (!preempted && !lsk_span_is_on_cpu(span))
		return;
	/* With every thread wanted, the one that preempts has accounted for this time. */
	if (!preempted || !pass->all || pass->named)
		lsk_map_insert(&pass->cpu_ticks, span->cpu)->number += span->end - span->start;
	if (span->kind == LSK_SPAN_RUNNING || span->kind == LSK_SPAN_IDLE ||
	    span->kind == LSK_SPAN_SYSCALL)
		return;

	name = lsk_span_cause_name(span, pass->offcpu->description, pass->symbols, &kind);
	row = interruption_get(pass, span->cpu, kind, lsk_intern_take(&pass->offcpu->texts, name));
	row->timed = true;
	/* Each other task's time slice counts as one interruption. */
	durations_add(&row->time, span->end - span->start,
		      preempted || (span->flags & LSK_SPAN_FIRST));
}

static void span_take(void *context, const struct lsk_span *whole)
{
	struct pass *pass = context;
	struct thread *thread = thread_get(pass, whole->pid, whole->tid);
	struct switch_out *switch_out = thread ? switch_out_find(thread, whole->start) : NULL;
	struct lsk_span part = *whole, *span = &part;

	span->pid = thread ? thread->totals.pid : LSK_ID_HIDDEN;
	if (!process_is_wanted(pass, span->pid) || !lsk_span_filter(span, pass->filter))
		return;
	cpu_charge(pass, span);
	if (!thread)
		return;

	if (!thread->listed)
		lsk_vec_push(&pass->offcpu->threads, &thread->totals);
	thread->listed = true;
	thread->totals.name = lsk_symbols_thread_name(pass->symbols, span->tid);
	/* It may have run, and left from somewhere else. */
	if (switch_out && (span->kind == LSK_SPAN_LOST || switch_out->time < pass->gap_time))
		switch_out->stack = NULL;
	if (lsk_span_is_on_cpu(span))
		thread->totals.on_cpu += span->end - span->start;
	else
		wait_add(pass, thread, span, switch_out ? switch_out->stack : NULL);
}

/* The first stack that passed through the same functions, whichever of their calls it took. */
static const struct lsk_stack *stack_merge(struct pass *pass, const struct lsk_stack *stack)
{
	uint32_t *key = lsk_vec_reserve(&pass->stack_key, stack->depth + 1);
	struct lsk_interned *entry;

	for (size_t i = 0; i < stack->depth; i++)
		key[i] = stack->frames[i]->symbol->id;
	key[stack->depth] = stack->state;
	entry = lsk_intern(&pass->stacks, key, (stack->depth + 1) * sizeof(*key));
	if (!entry->value)
		entry->value = (void *)stack;
	return entry->value;
}

static void kernel_event_take(struct pass *pass, const struct lsk_event *event)
{
	uint64_t start = event->time, end = event->time;
	struct thread *thread;

	if (event->kernel.type == LSK_RECORD_SMI && lsk_filter_has_event(pass->filter, event))
		interruption_get(pass, event->cpu, LSK_CAUSE_INTERRUPT, "SMI")->time.count +=
			event->kernel.arg;
	if (event->kernel.type != LSK_RECORD_SWITCH)
		return;
	thread = thread_get(pass, event->pid, event->tid);
	if (!thread)
		return;
	lsk_vec_push(&thread->switch_outs, (struct switch_out){ event->time, thread->leaving });
	thread->leaving = NULL;
	if (event->kernel.flags != LSK_SWITCH_EXIT && lsk_filter_clip(pass->filter, &start, &end) &&
	    lsk_filter_has_thread(pass->filter, event->cpu, thread->totals.pid, event->tid))
		thread->totals.switches++;
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct pass *pass = context;
	struct thread *thread;

	switch (event->type) {
	case LSK_EVENT_KERNEL:
		kernel_event_take(pass, event);
		break;
	case LSK_EVENT_BLOCK:
		thread = thread_get(pass, event->pid, event->tid);
		/* The stacks of only some waits would give a wrong share to each. */
		if (thread && process_is_wanted(pass, event->pid) &&
		    (pass->offcpu->description->kernel_events & LSK_KEVENT_STACKS))
			thread->leaving =
				stack_merge(pass, lsk_symbols_stack(pass->symbols, event));
		break;
	case LSK_EVENT_LOST:
		if (event->lost.cause == LSK_LOSS_EVENTS)
			pass->offcpu->lost_events += event->lost.count;
		break;
	case LSK_EVENT_GAP:
		pass->gap_time = event->time;
		break;
	case LSK_EVENT_FORK:
		if (lsk_map_find(&pass->wanted, event->fork.parent_pid))
			lsk_map_insert(&pass->wanted, event->pid);
		thread_get(pass, event->pid, event->tid);
		break;
	case LSK_EVENT_COMM:
		thread_get(pass, event->pid, event->tid);
		break;
	default:
		break;
	}
}

static void wanted_choose(struct pass *pass, bool all)
{
	const json_t *capture = json_object_get(pass->offcpu->description->json, "capture");
	const json_t *recorded = json_object_get(capture, "pids");
	const struct lsk_filter *filter = pass->filter;

	for (size_t i = 0; i < json_array_size(recorded); i++)
		lsk_map_insert(&pass->wanted, json_integer_value(json_array_get(recorded, i)));
	pass->all = all || !pass->wanted.count;
	pass->named = filter && (filter->pids.count || filter->tids.count ||
				 filter->names[LSK_FILTER_COMMS].count);
}

static uint64_t thread_off_cpu(const struct lsk_offcpu_thread *thread)
{
	return thread->off_cpu[LSK_WAIT_BLOCKED] + thread->off_cpu[LSK_WAIT_RUNNABLE] +
	       thread->off_cpu[LSK_WAIT_UNKNOWN];
}

static int thread_compare(const void *a, const void *b)
{
	const struct lsk_offcpu_thread *first = *(struct lsk_offcpu_thread *const *)a;
	const struct lsk_offcpu_thread *second = *(struct lsk_offcpu_thread *const *)b;

	return LSK_COMPARE(thread_off_cpu(second), thread_off_cpu(first)) ?:
		       LSK_COMPARE(first->tid, second->tid);
}

static int wait_compare(const void *a, const void *b)
{
	const struct lsk_offcpu_wait *first = *(struct lsk_offcpu_wait *const *)a;
	const struct lsk_offcpu_wait *second = *(struct lsk_offcpu_wait *const *)b;

	return LSK_COMPARE(second->time.ticks, first->time.ticks) ?:
		       LSK_COMPARE(first->thread->tid, second->thread->tid);
}

static int interruption_compare(const void *a, const void *b)
{
	const struct lsk_interruption *first = *(struct lsk_interruption *const *)a;
	const struct lsk_interruption *second = *(struct lsk_interruption *const *)b;

	if (first->cpu != second->cpu)
		return LSK_COMPARE(first->cpu, second->cpu);
	return LSK_COMPARE(second->time.ticks, first->time.ticks) ?:
								    strcmp(first->name, second->name);
}

static void pass_finish(struct pass *pass)
{
	struct lsk_offcpu *offcpu = pass->offcpu;

	lsk_vec_for_each(row, &offcpu->interruptions)
		(*row)->percent = 100.0 * (double)(*row)->time.ticks /
				  (double)lsk_map_insert(&pass->cpu_ticks, (*row)->cpu)->number;
	lsk_vec_sort(&offcpu->threads, thread_compare);
	lsk_vec_sort(&offcpu->waits, wait_compare);
	lsk_vec_sort(&offcpu->interruptions, interruption_compare);
	offcpu->lost_events =
		LSK_MAX(offcpu->lost_events, offcpu->description->lost[LSK_LOSS_EVENTS]);

	lsk_map_for_each(entry, &pass->threads) {
		struct thread *thread = entry->pointer;

		lsk_vec_free(&thread->switch_outs);
		if (!thread->listed)
			free(thread);
	}
	lsk_map_free(&pass->wanted);
	lsk_map_free(&pass->threads);
	lsk_map_free(&pass->cpu_ticks);
	lsk_intern_free(&pass->waits);
	lsk_intern_free_full(&pass->by_ticks, free);
	lsk_intern_free(&pass->interruptions);
	lsk_intern_free(&pass->stacks);
	lsk_vec_free(&pass->stack_key);
}

static bool has_perf_off_cpu_event(const struct lsk_description *description)
{
	for (size_t i = 0; i < description->nr_events; i++) {
		if (strcmp(description->events[i].name, LSK_PERF_OFF_CPU_EVENT) == 0)
			return true;
	}
	return false;
}

int lsk_offcpu_read(struct lsk_offcpu *offcpu, struct lsk_reader *reader, bool all)
{
	struct pass pass = { .offcpu = offcpu,
			     .symbols = reader->symbols,
			     .filter = lsk_reader_filter(reader) };
	/* After the stop come only the interrupts that end the capture, which have no exits. */
	const struct lsk_tool tool = { &pass, LSK_EVENTS_DEFAULT & ~LSK_EVENT_BIT(LSK_EVENT_SAMPLE),
				       event_take, span_take,
				       .until = reader->description->stop_time };
	const struct lsk_stream *stream = reader->stream;

	*offcpu = (struct lsk_offcpu){ .description = lsk_stream_description(stream),
				       .ns_per_tick = lsk_stream_ns_per_tick(stream) };
	if (!offcpu->description->kernel_events && has_perf_off_cpu_event(offcpu->description))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has its waits as samples, and no switches; see 'lowskid report' and 'lowskid flame -e " LSK_PERF_OFF_CPU_EVENT
			"'",
			lsk_stream_name(stream));
	if (offcpu->description->from_perf && !offcpu->description->kernel_events)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s lacks switches with their CPUs; use 'perf record --switch-events --sample-cpu'",
			lsk_stream_name(stream));
	if (!(offcpu->description->kernel_events & LSK_KEVENT_SCHED))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s lacks the scheduler's events; use 'lowskid record --off-cpu', as root",
			lsk_stream_name(stream));

	wanted_choose(&pass, all);
	lsk_reader_run(reader, &tool);
	pass_finish(&pass);
	return 0;
}

void lsk_offcpu_free(struct lsk_offcpu *offcpu)
{
	lsk_vec_for_each(thread, &offcpu->threads)
		free(*thread);
	lsk_vec_for_each(wait, &offcpu->waits)
		free(*wait);
	lsk_vec_for_each(row, &offcpu->interruptions)
		free(*row);
	lsk_vec_free(&offcpu->threads);
	lsk_vec_free(&offcpu->waits);
	lsk_vec_free(&offcpu->interruptions);
	lsk_intern_free(&offcpu->texts);
}

const char *const lsk_wait_state_names[LSK_WAIT_STATES] = { "blocked", "runnable", "unknown" };

size_t lsk_wait_stack_tracing(const struct lsk_stack *stack)
{
	for (size_t i = 0; i < LSK_MIN(stack->depth, TRACING_FRAMES_MAX); i++) {
		const struct lsk_symbol *symbol = stack->frames[i]->symbol;

		/* The scheduler's section starts at its first function, so that has two names. */
		if (symbol->object->kernel && (strcmp(symbol->name, "__schedule") == 0 ||
					       strcmp(symbol->name, "__sched_text_start") == 0))
			return i;
	}
	return 0;
}

size_t lsk_wait_stack_place(const struct lsk_stack *stack)
{
	size_t user = 0, at;

	while (user < stack->depth && stack->frames[user]->symbol->object->kernel)
		user++;
	for (at = user; at < stack->depth; at++) {
		if (strncmp(stack->frames[at]->symbol->object->name, "libc.so", 7) != 0)
			return at - (at > user);
	}
	if (user < stack->depth)
		return user;
	at = lsk_wait_stack_tracing(stack);
	while (at + 1 < stack->depth && strstr(stack->frames[at]->symbol->name, "sched"))
		at++;
	return at;
}
