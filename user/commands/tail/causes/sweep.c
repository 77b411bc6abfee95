// SPDX-License-Identifier: GPL-2.0
/* One pass over a capture, which gives each window its thread's spans and samples. */
#include "commands/tail/causes/markers.h"
#include "query/syscalls.h"

/* A list is searched only this far. A duplicate costs memory, but changes no sum. */
#define SEARCH_MAX 16

/* Goes along one thread's windows in time. Those of queued or batched messages overlap. */
struct sweep {
	size_t next;
	LSK_VEC(struct lsk_window *) open;
};

/* A sample in the kernel, which waits for the span that it is in. */
struct pending {
	struct lsk_window *window;
	struct lsk_hit hit;
	uint64_t time;
};

struct track {
	LSK_VEC(struct lsk_window *) windows; /* By their starts. */
	struct sweep spans;
	struct sweep samples;
	LSK_VEC(struct pending) pending;
	/* The last spans that an NMI, and that a maskable interrupt, can have cut. */
	struct lsk_span under_nmi;
	struct lsk_span under_interrupt;

	/* Of the wait that it is in, or is about to begin. The stack is NULL if none was taken. */
	const struct lsk_stack *wait_stack;
	uint64_t wait_time;
	uint32_t holder;
};

struct pass {
	struct lsk_evidence *evidence;
	struct lsk_symbols *symbols;
	struct lsk_map tracks;	       /* By thread id. */
	struct lsk_intern span_causes; /* By what a cause's name depends on. */
	struct lsk_map syscalls;       /* By a stack: its cause, or NULL. */
	struct lsk_map plain_frames;   /* Those that make no system call. */
	lsk_marker_vec markers;
};

static int window_compare(const void *a, const void *b)
{
	const struct lsk_window *first = *(struct lsk_window *const *)a;
	const struct lsk_window *second = *(struct lsk_window *const *)b;

	return LSK_COMPARE(first->start, second->start) ?: LSK_COMPARE(first, second);
}

static void track_add(struct pass *pass, uint32_t tid, struct lsk_window *window)
{
	struct track *track;

	if (!tid || tid == LSK_ID_HIDDEN)
		return;
	track = lsk_map_object(&pass->tracks, tid, sizeof(*track));
	lsk_vec_push(&track->windows, window);
}

static void track_free(void *pointer)
{
	struct track *track = pointer;

	lsk_vec_free(&track->windows);
	lsk_vec_free(&track->spans.open);
	lsk_vec_free(&track->samples.open);
	lsk_vec_free(&track->pending);
	free(track);
}

/* Keeps open the windows that overlap the time from @start to @end. */
static void sweep_advance(struct sweep *sweep, const struct track *track, uint64_t start,
			  uint64_t end)
{
	size_t kept = 0;

	while (sweep->next < track->windows.count && track->windows.items[sweep->next]->start < end)
		lsk_vec_push(&sweep->open, track->windows.items[sweep->next++]);
	lsk_vec_for_each(window, &sweep->open) {
		if ((*window)->read_end > start)
			sweep->open.items[kept++] = *window;
	}
	sweep->open.count = kept;
}

static struct lsk_cause *span_cause(struct pass *pass, const struct lsk_span *span)
{
	/* A task may be renamed, and its id used again. Names are interned. */
	const char *other =
		span->other ? lsk_symbols_thread_name(pass->symbols, span->other) : NULL;
	const uint64_t key[] = { span->kind,	  span->flags & ~LSK_SPAN_FIRST,
				 span->arg,	  span->other,
				 span->other_pid, (uintptr_t)other };
	struct lsk_interned *entry = lsk_intern(&pass->span_causes, key, sizeof(key));

	if (!entry->value) {
		enum lsk_cause_kind kind;
		g_autofree char *name = lsk_span_cause_name(span, pass->evidence->tail->description,
							    pass->symbols, &kind);

		entry->value = lsk_evidence_cause(pass->evidence, kind, name);
	}
	return entry->value;
}

static void share_add(struct lsk_evidence *evidence, struct lsk_window *window, uint32_t cause,
		      uint64_t ticks)
{
	lsk_window_for_each(share, evidence, window, shares) {
		if (share->cause == cause) {
			share->ticks += ticks;
			return;
		}
	}
	lsk_vec_push(&evidence->shares, (struct lsk_share){ ticks, cause, window->shares });
	window->shares = evidence->shares.count;
}

static void spot_add(struct lsk_evidence *evidence, struct lsk_window *window, struct lsk_spot spot)
{
	unsigned int looked = 0;

	lsk_window_for_each(known, evidence, window, spots) {
		if (known->stack == spot.stack && known->cause == spot.cause) {
			known->ticks += spot.ticks;
			return;
		}
		if (++looked == SEARCH_MAX)
			break;
	}
	spot.next = window->spots;
	lsk_vec_push(&evidence->spots, spot);
	window->spots = evidence->spots.count;
}

static void hit_add(struct lsk_evidence *evidence, struct lsk_window *window, struct lsk_hit hit)
{
	unsigned int looked = 0;

	lsk_window_for_each(known, evidence, window, hits) {
		if (known->stack == hit.stack && known->event == hit.event &&
		    known->cause == hit.cause && known->in_rest == hit.in_rest) {
			known->samples++;
			known->events += hit.events;
			known->longest_period = LSK_MAX(known->longest_period, hit.events);
			known->exact &= hit.exact;
			return;
		}
		if (++looked == SEARCH_MAX)
			break;
	}
	hit.next = window->hits;
	lsk_vec_push(&evidence->hits, hit);
	window->hits = evidence->hits.count;
}

/* The system call that a sample in the kernel is in, or NULL. */
static const struct lsk_cause *syscall_find(struct pass *pass, const struct lsk_stack *stack)
{
	const struct lsk_frame *frame = lsk_stack_user_frame(stack);
	const struct lsk_map_entry *known = lsk_map_find(&pass->syscalls, stack->id);
	g_autofree char *name = NULL;
	const char *call;

	if (known)
		return known->pointer;
	if (!frame || lsk_map_find(&pass->plain_frames, frame->id))
		return NULL;
	call = lsk_stack_syscall(stack);
	if (!call) {
		lsk_map_insert(&pass->plain_frames, frame->id);
		return NULL;
	}
	name = lsk_format("system call %s", call);
	return lsk_map_insert(&pass->syscalls, stack->id)->pointer =
		       lsk_evidence_cause(pass->evidence, LSK_CAUSE_SYSCALL, name);
}

/* Of those before @until. @cause is that of their span, or NULL if they are in no kernel event. */
static void pending_settle(struct pass *pass, struct track *track, uint64_t until,
			   const struct lsk_cause *cause)
{
	size_t kept = 0;

	lsk_vec_for_each(pending, &track->pending) {
		if (pending->time >= until) {
			track->pending.items[kept++] = *pending;
			continue;
		}
		pending->hit.in_rest = !cause;
		pending->hit.cause = cause ?: syscall_find(pass, pending->hit.stack);
		hit_add(pass->evidence, pending->window, pending->hit);
	}
	track->pending.count = kept;
}

/* The thread stamped, so it ran: on a CPU outside the capture, or by another TSC. */
static bool span_contradicts(const struct lsk_span *span, const struct lsk_window *window)
{
	if (lsk_span_is_on_cpu(span) || window->role == LSK_WINDOW_HOLDER)
		return false;
	return span->end > window->end ||
	       (span->start < window->start && !(window->step->flags & LSK_STEP_QUEUED));
}

static const struct lsk_stack *span_stack(struct pass *pass, const struct track *track,
					  const struct lsk_span *span, enum lsk_cause_kind kind)
{
	if (span->kind == LSK_SPAN_BLOCKED && track->wait_stack && track->wait_time <= span->end)
		return track->wait_stack;
	if (kind != LSK_CAUSE_FAULT)
		return NULL;
	return lsk_symbols_stack_of_frame(pass->symbols,
					  lsk_symbols_frame(pass->symbols, span->pid, span->ip));
}

static void stall_see_wait(struct lsk_stall *stall, uint64_t start, uint64_t end, uint32_t holder)
{
	if (end - start <= stall->wait.end - stall->wait.start)
		return;
	stall->wait = (struct lsk_window){
		stall->window.step,	  start, end, .read_end = end, .owner = stall->window.owner,
		.role = LSK_WINDOW_HOLDER
	};
	stall->holder = holder == LSK_ID_HIDDEN ? 0 : holder;
}

static void focus_add(struct lsk_evidence *evidence, struct lsk_window *window,
		      const struct lsk_span *span, struct lsk_spot spot)
{
	const struct lsk_tail *tail = evidence->tail;
	uint64_t begin = evidence->examined.items[window->owner].message->begin;
	uint64_t at = LSK_MAX(span->start, window->start) - begin;
	const struct lsk_timeline_part part = {
		.cpu = span->cpu,
		.cause = spot.cause,
		.at_ns = (double)at * tail->messages->ns_per_tick,
		.ns = (double)spot.ticks * tail->messages->ns_per_tick,
		.address = spot.cause->kind == LSK_CAUSE_FAULT ? span->address : 0,
	};

	lsk_vec_push(&evidence->focus_spans,
		     (struct lsk_focus_span){ spot.stack, part, window->focus_spans });
	window->focus_spans = evidence->focus_spans.count;
}

static void window_charge(struct pass *pass, const struct track *track, struct lsk_window *window,
			  const struct lsk_span *span)
{
	struct lsk_evidence *evidence = pass->evidence;
	const struct lsk_examined *examined =
		window->role == LSK_WINDOW_STEP ? &evidence->examined.items[window->owner] : NULL;
	bool in_focus = examined && examined->focus;
	uint64_t start = LSK_MAX(span->start, window->start);
	uint64_t end = LSK_MIN(span->end, window->end);
	struct lsk_spot spot = { .ticks = end - start };

	if (!lsk_span_is_on_cpu(span))
		window->flags |=
			span->kind == LSK_SPAN_LOST ? LSK_WINDOW_LOST : LSK_WINDOW_LEFT_CPU;
	if (span->start <= LSK_MAX(window->seen_until, window->start))
		window->seen_until = LSK_MAX(window->seen_until, span->end);
	if (end <= start || span->kind == LSK_SPAN_LOST)
		return;
	if (span_contradicts(span, window)) {
		evidence->tail->contradicted += !!examined;
		return;
	}
	window->seen += spot.ticks;
	if (span->kind == LSK_SPAN_RUNNING)
		return;

	spot.cause = span_cause(pass, span);
	share_add(evidence, window, spot.cause->index, spot.ticks);
	if (examined && !examined->slow && !in_focus)
		return;
	spot.stack = span_stack(pass, track, span, spot.cause->kind);
	if (spot.stack)
		spot_add(evidence, window, spot);
	if (spot.stack && window->role == LSK_WINDOW_STALL && spot.cause->kind == LSK_CAUSE_BLOCKED)
		stall_see_wait(&evidence->stalls.items[window->owner], start, end,
			       track->holder ?: span->other);
	if (in_focus)
		focus_add(evidence, window, span, spot);
}

/* What the samples in @span found. For the capture's own interrupt, that is the span which it cut. */
static const struct lsk_span *span_sampled(struct track *track, const struct lsk_span *span)
{
	if (span->flags & LSK_SPAN_OWN)
		return span->kind == LSK_SPAN_NMI ? &track->under_nmi : &track->under_interrupt;
	track->under_nmi = *span;
	if (span->kind != LSK_SPAN_IRQ && span->kind != LSK_SPAN_VECTOR &&
	    span->kind != LSK_SPAN_NMI)
		track->under_interrupt = *span;
	return span;
}

static void span_take(void *context, const struct lsk_span *span)
{
	struct pass *pass = context;
	struct track *track = lsk_map_pointer(&pass->tracks, span->tid);
	const struct lsk_span *sampled;

	if (span->kind == LSK_SPAN_LOST && (span->flags & LSK_SPAN_FIRST))
		lsk_vec_push(&pass->markers,
			     (struct lsk_marker){ LSK_MARKER_LOSS, span->cpu, span->start,
						  .until = span->end });
	if (!track)
		return;
	sampled = pass->evidence->tail->description->nr_events ? span_sampled(track, span) : span;
	if (track->pending.count) {
		bool is_event = lsk_span_is_on_cpu(sampled) && sampled->kind != LSK_SPAN_RUNNING;

		pending_settle(pass, track, span->end, is_event ? span_cause(pass, sampled) : NULL);
	}
	sweep_advance(&track->spans, track, span->start, span->end);
	lsk_vec_for_each(window, &track->spans.open)
		window_charge(pass, track, *window, span);
	/* A stack is of one wait. */
	if (track->wait_time <= (lsk_span_is_on_cpu(span) ? span->start : span->end))
		track->wait_stack = NULL;
}

static void block_take(struct pass *pass, const struct lsk_event *event)
{
	struct track *track = lsk_map_pointer(&pass->tracks, event->tid);

	if (!track)
		return;
	track->wait_stack = lsk_symbols_stack(pass->symbols, event);
	track->wait_time = event->time;
	track->holder = event->sample.holder;
}

static void sample_take(struct pass *pass, const struct lsk_event *event)
{
	struct track *track = lsk_map_pointer(&pass->tracks, event->tid);
	const struct lsk_sample *sample = &event->sample;
	struct lsk_hit hit = { .samples = 1,
			       .events = sample->period,
			       .longest_period = sample->period,
			       .event = sample->event,
			       .exact = sample->exact,
			       .in_rest = true };

	if (!track || sample->guest)
		return;
	sweep_advance(&track->samples, track, event->time, event->time + 1);
	lsk_vec_for_each(window, &track->samples.open) {
		if (lsk_window_is_queued(*window) || event->time >= (*window)->end)
			continue;
		hit.stack = hit.stack ?: lsk_symbols_stack(pass->symbols, event);
		if (lsk_address_is_kernel(sample->ip))
			lsk_vec_push(&track->pending,
				     (struct pending){ *window, hit, event->time });
		else
			hit_add(pass->evidence, *window, hit);
	}
	if (!pass->evidence->tail->has_kernel_events)
		pending_settle(pass, track, UINT64_MAX, NULL);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct pass *pass = context;

	if (event->type == LSK_EVENT_SAMPLE)
		sample_take(pass, event);
	else if (event->type == LSK_EVENT_BLOCK)
		block_take(pass, event);
	else if (event->type == LSK_EVENT_KERNEL)
		lsk_markers_add_event(&pass->markers, event);
}

static void pass_run(struct pass *pass)
{
	const struct lsk_tool tool = { pass, LSK_EVENTS_DEFAULT, event_take, .span = span_take };

	lsk_map_for_each(entry, &pass->tracks)
		lsk_vec_sort(&((struct track *)entry->pointer)->windows, window_compare);
	lsk_reader_run(pass->evidence->reader, &tool);
	lsk_map_for_each(entry, &pass->tracks)
		pending_settle(pass, entry->pointer, UINT64_MAX, NULL);
}

static void pass_free(struct pass *pass)
{
	lsk_map_free_full(&pass->tracks, track_free);
	lsk_intern_free(&pass->span_causes);
	lsk_map_free(&pass->syscalls);
	lsk_map_free(&pass->plain_frames);
	lsk_vec_free(&pass->markers);
}

void lsk_evidence_fill_windows(struct lsk_evidence *evidence)
{
	const struct lsk_message_thread *threads = evidence->tail->messages->threads.items;
	struct pass pass = { evidence, .symbols = evidence->reader->symbols };

	lsk_vec_for_each(window, &evidence->windows)
		track_add(&pass, threads[window->step->thread].tid, window);
	lsk_vec_for_each(stall, &evidence->stalls)
		track_add(&pass, threads[stall->window.step->thread].tid, &stall->window);
	pass_run(&pass);
	if (evidence->tail->has_kernel_events)
		lsk_markers_apply(&pass.markers, evidence);
	pass_free(&pass);
}

void lsk_evidence_fill_holders(struct lsk_evidence *evidence)
{
	struct pass pass = { evidence, .symbols = evidence->reader->symbols };

	lsk_vec_for_each(stall, &evidence->stalls)
		track_add(&pass, stall->holder, &stall->wait);
	if (pass.tracks.count)
		pass_run(&pass);
	pass_free(&pass);
}
