// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/causes/evidence.h"

#include <string.h>

#include "base/containers/search.h"
#include "query/span_names.h"

/* These bound the memory. Past them, messages are picked at random. */
#define TYPICAL_WINDOWS_MAX 600000
#define SLOW_WINDOWS_MAX    1200000

/* Goes along one thread's windows in time. Those of queued or batched messages overlap. */
struct sweep {
	size_t next;
	LSK_VEC(struct lsk_window *) open;
};

struct track {
	LSK_VEC(struct lsk_window *) windows; /* By their starts. */
	struct sweep spans;
	struct sweep samples;
	const struct lsk_frame *blocked_at;
	uint64_t blocked_time;
	const struct lsk_frame *left_at; /* @blocked_at, once the thread has left its CPU. */
};

/* Something that happened on a CPU at an unknown time within an interval. */
enum marker_kind {
	MARKER_LOSS,
	MARKER_SMI,
	MARKER_FREQUENCY,
};

struct marker {
	enum marker_kind kind;
	int cpu;
	uint64_t from;
	uint64_t until;
};

struct pass {
	struct lsk_evidence *evidence;
	struct lsk_symbols *symbols;
	struct lsk_map tracks;	       /* By thread id. */
	struct lsk_intern span_causes; /* By what a cause's name depends on. */
	struct lsk_map places;	       /* By cause and frame: the slow messages' ticks. */
	struct lsk_map best_places;    /* By cause: the most of those. */
	LSK_VEC(struct marker) markers;
};

struct lsk_cause *lsk_evidence_cause(struct lsk_evidence *evidence, enum lsk_cause_kind kind,
				     const char *name)
{
	uint32_t index = lsk_names_add(&evidence->cause_names, name);
	struct lsk_tail *tail = evidence->tail;

	if (index == tail->all_causes.count) {
		struct lsk_cause *cause = lsk_alloc(sizeof(*cause));

		*cause = (struct lsk_cause){ .kind = kind,
					     .name = lsk_strdup(name),
					     .index = index };
		lsk_vec_push(&tail->all_causes, cause);
	}
	return tail->all_causes.items[index];
}

bool lsk_window_is_counted(const struct lsk_window *window)
{
	return (window->step->flags & LSK_STEP_COUNTED) && !window->flags &&
	       window->seen_until >= window->read_end;
}

uint64_t lsk_window_rest(const struct lsk_evidence *evidence, const struct lsk_window *window)
{
	uint64_t rest = window->end - window->start;

	lsk_window_for_each(share, evidence, window, shares)
		rest -= share->ticks;
	return rest;
}

static void examined_pick(struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;
	const struct lsk_messages *messages = tail->messages;
	const double most[2] = { TYPICAL_WINDOWS_MAX, SLOW_WINDOWS_MAX };
	struct lsk_slow_message *next_slow = tail->slow.items;
	uint64_t steps[2] = { 1, 1 }, cutoffs[2];
	size_t nr_windows = 0;

	lsk_vec_for_each(message, &messages->list)
		steps[lsk_tail_is_slow(tail, message)] +=
			lsk_message_path(messages, message)->nr_steps;
	for (int slow = 0; slow < 2; slow++)
		cutoffs[slow] = (uint64_t)(LSK_MIN(most[slow] / (double)steps[slow], 1) * 0x1p32);

	lsk_vec_for_each(message, &messages->list) {
		bool slow = lsk_tail_is_slow(tail, message);
		struct lsk_examined examined = { message, slow ? next_slow++ : NULL, NULL };

		/* Not every n-th, which could alias with the messages' own pattern. */
		if (lsk_hash_u64(lsk_hash_u64(message - messages->list.items)) >> 32 >=
			    cutoffs[slow] &&
		    message != tail->options.focus)
			continue;
		lsk_vec_push(&evidence->examined, examined);
		nr_windows += lsk_message_path(messages, message)->nr_steps;
		tail->examined[slow]++;
	}

	lsk_vec_reserve(&evidence->windows, nr_windows);
	lsk_vec_for_each(examined, &evidence->examined) {
		struct lsk_step_cursor cursor;

		examined->windows = evidence->windows.items + evidence->windows.count;
		lsk_step_cursor_init(&cursor, messages, examined->message);
		while (lsk_step_cursor_next(&cursor)) {
			uint64_t end = cursor.start + cursor.ticks;

			lsk_vec_push(&evidence->windows,
				     (struct lsk_window){ .step = cursor.step,
							  .start = cursor.start,
							  .end = end,
							  .read_end = end + cursor.read_delay,
							  .examined = examined -
								      evidence->examined.items });
		}
	}
}

static int window_compare(const void *a, const void *b)
{
	const struct lsk_window *first = *(struct lsk_window *const *)a;
	const struct lsk_window *second = *(struct lsk_window *const *)b;

	return LSK_COMPARE(first->start, second->start) ?: LSK_COMPARE(first, second);
}

static void tracks_build(struct pass *pass)
{
	const struct lsk_messages *messages = pass->evidence->tail->messages;

	lsk_vec_for_each(window, &pass->evidence->windows) {
		uint32_t tid = messages->threads.items[window->step->thread].tid;
		struct track *track;

		if (!tid || tid == LSK_ID_HIDDEN)
			continue;
		track = lsk_map_object(&pass->tracks, tid, sizeof(*track));
		lsk_vec_push(&track->windows, window);
	}
	lsk_map_for_each(entry, &pass->tracks)
		lsk_vec_sort(&((struct track *)entry->pointer)->windows, window_compare);
}

static void track_free(void *pointer)
{
	struct track *track = pointer;

	lsk_vec_free(&track->windows);
	lsk_vec_free(&track->spans.open);
	lsk_vec_free(&track->samples.open);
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

static void place_add(struct pass *pass, struct lsk_cause *cause, const struct lsk_frame *frame,
		      uint64_t ticks)
{
	uint64_t key = (uint64_t)cause->index << 32 | frame->id;
	uint64_t total = lsk_map_insert(&pass->places, key)->number += ticks;
	struct lsk_map_entry *best = lsk_map_insert(&pass->best_places, cause->index);

	if (total > best->number) {
		best->number = total;
		cause->where = frame;
	}
}

static void window_charge(struct pass *pass, const struct track *track, struct lsk_window *window,
			  const struct lsk_span *span)
{
	struct lsk_evidence *evidence = pass->evidence;
	const struct lsk_examined *examined = &evidence->examined.items[window->examined];
	double ns_per_tick = evidence->tail->messages->ns_per_tick;
	bool in_focus = examined->message == evidence->tail->options.focus;
	uint64_t start = LSK_MAX(span->start, window->start);
	uint64_t end = LSK_MIN(span->end, window->end);
	const struct lsk_frame *where = NULL;
	struct lsk_cause *cause;

	if (!lsk_span_is_on_cpu(span))
		window->flags |=
			span->kind == LSK_SPAN_LOST ? LSK_WINDOW_LOST : LSK_WINDOW_LEFT_CPU;
	if (span->start <= LSK_MAX(window->seen_until, window->start))
		window->seen_until = LSK_MAX(window->seen_until, span->end);
	if (end <= start || span->kind == LSK_SPAN_LOST)
		return;
	/* The thread stamped, so it ran: on a CPU outside the capture, or by another TSC. */
	if (!lsk_span_is_on_cpu(span) &&
	    (span->end > window->end ||
	     (span->start < window->start && !(window->step->flags & LSK_STEP_QUEUED)))) {
		evidence->tail->contradicted++;
		return;
	}
	window->seen += end - start;
	if (span->kind == LSK_SPAN_RUNNING)
		return;

	cause = span_cause(pass, span);
	share_add(evidence, window, cause->index, end - start);
	if (!examined->slow && !in_focus)
		return;
	if (cause->kind == LSK_CAUSE_FAULT)
		where = lsk_symbols_frame(pass->symbols, span->pid, span->ip);
	else if (cause->kind == LSK_CAUSE_BLOCKED)
		where = track->left_at;
	if (where && examined->slow)
		place_add(pass, cause, where, end - start);
	if (in_focus)
		lsk_vec_push(
			&evidence->focus,
			(struct lsk_focus_span){
				window,
				{ .cpu = span->cpu,
				  .cause = cause,
				  .at_ns = (double)(start - examined->message->begin) * ns_per_tick,
				  .ns = (double)(end - start) * ns_per_tick,
				  .address = cause->kind == LSK_CAUSE_FAULT ? span->address : 0,
				  .where = where } });
}

static void span_take(void *context, const struct lsk_span *span)
{
	struct pass *pass = context;
	struct track *track = lsk_map_pointer(&pass->tracks, span->tid);

	if (span->kind == LSK_SPAN_LOST && (span->flags & LSK_SPAN_FIRST))
		lsk_vec_push(&pass->markers,
			     (struct marker){ MARKER_LOSS, span->cpu, span->start, span->end });
	if (!track)
		return;
	if (span->kind == LSK_SPAN_BLOCKED) {
		track->left_at = track->blocked_time <= span->start ? track->blocked_at : NULL;
		track->blocked_at = NULL;
	}
	sweep_advance(&track->spans, track, span->start, span->end);
	lsk_vec_for_each(window, &track->spans.open)
		window_charge(pass, track, *window, span);
}

/* The innermost frame in the program, rather than in the kernel or libc. */
static void block_take(struct pass *pass, const struct lsk_event *event)
{
	struct track *track = lsk_map_pointer(&pass->tracks, event->tid);
	const struct lsk_stack *stack;

	if (!track)
		return;
	stack = lsk_symbols_stack(pass->symbols, event);
	track->blocked_at = NULL;
	track->blocked_time = event->time;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct lsk_object *object = stack->frames[i]->symbol->object;

		if (object->kernel)
			continue;
		track->blocked_at = stack->frames[i];
		if (strncmp(object->name, "libc.so", strlen("libc.so")) != 0)
			break;
	}
}

static void hit_add(struct lsk_evidence *evidence, struct lsk_window *window,
		    const struct lsk_sample *sample, const struct lsk_stack *stack)
{
	struct lsk_hit *hit = NULL;
	unsigned int looked = 0;

	/* Search only the head of the list. A duplicate costs memory, but changes no sum. */
	lsk_window_for_each(known, evidence, window, hits) {
		if (known->stack == stack && known->event == sample->event)
			hit = known;
		if (hit || ++looked == 16)
			break;
	}
	if (!hit) {
		hit = lsk_vec_push(&evidence->hits, (struct lsk_hit){ .stack = stack,
								      .event = sample->event,
								      .next = window->hits,
								      .exact = true });
		window->hits = evidence->hits.count;
	}
	hit->samples++;
	hit->events += sample->period;
	hit->longest_period = LSK_MAX(hit->longest_period, sample->period);
	hit->exact &= sample->exact;
}

static void sample_take(struct pass *pass, const struct lsk_event *event)
{
	struct track *track = lsk_map_pointer(&pass->tracks, event->tid);
	const struct lsk_stack *stack = NULL;

	if (!track || event->sample.guest)
		return;
	sweep_advance(&track->samples, track, event->time, event->time + 1);
	lsk_vec_for_each(window, &track->samples.open) {
		/* While a message waits in a queue, the thread works on others. */
		if (((*window)->step->flags & LSK_STEP_QUEUED) || event->time >= (*window)->end)
			continue;
		if (!stack)
			stack = lsk_symbols_stack(pass->symbols, event);
		hit_add(pass->evidence, *window, &event->sample, stack);
	}
}

static void marker_take(struct pass *pass, const struct lsk_event *event)
{
	const struct lsk_record_frequency *frequency = (const void *)event->kernel.record;
	const struct lsk_record_smi *smi = (const void *)event->kernel.record;

	if (event->kernel.type == LSK_RECORD_SMI)
		lsk_vec_push(&pass->markers,
			     (struct marker){ MARKER_SMI, event->cpu, smi->since, event->time });
	else if (event->kernel.type == LSK_RECORD_FREQUENCY)
		lsk_vec_push(&pass->markers, (struct marker){ MARKER_FREQUENCY, (int)frequency->cpu,
							      event->time, event->time });
}

static int marker_compare(const void *a, const void *b)
{
	const struct marker *first = a, *second = b;

	if (first->kind != second->kind)
		return LSK_COMPARE(first->kind, second->kind);
	return LSK_COMPARE(first->cpu, second->cpu) ?: LSK_COMPARE(first->until, second->until);
}

static bool window_has_marker(const struct pass *pass, const struct lsk_window *window,
			      enum marker_kind kind)
{
	const struct marker wanted = { kind, window->step->cpu, 0, window->start };
	const struct marker *markers = pass->markers.items;
	size_t low =
		lsk_count_before(i, pass->markers.count, marker_compare(&markers[i], &wanted) <= 0);

	return low < pass->markers.count && markers[low].kind == kind &&
	       markers[low].cpu == wanted.cpu && markers[low].from < window->end;
}

static void caveats_count(struct pass *pass)
{
	struct lsk_tail *tail = pass->evidence->tail;

	lsk_vec_sort(&pass->markers, marker_compare);
	lsk_vec_for_each(examined, &pass->evidence->examined) {
		uint32_t nr_steps = lsk_message_path(tail->messages, examined->message)->nr_steps;
		bool lost = false, unseen = false, smi = false, frequency = false;

		for (uint32_t i = 0; i < nr_steps; i++) {
			const struct lsk_window *window = &examined->windows[i];

			lost |= (window->flags & LSK_WINDOW_LOST) ||
				window_has_marker(pass, window, MARKER_LOSS);
			unseen |= !(window->step->flags & LSK_STEP_QUEUED) &&
				  window->seen < window->end - window->start;
			smi |= window_has_marker(pass, window, MARKER_SMI);
			frequency |= window_has_marker(pass, window, MARKER_FREQUENCY);
		}
		if (examined->message == tail->options.focus)
			tail->focus_lost_events = lost;
		if (!examined->slow)
			continue;
		tail->with_lost_events += lost;
		tail->with_unseen_time += unseen && !lost;
		tail->with_smi += smi;
		tail->with_frequency_change += frequency;
	}
}

static void event_take(void *context, const struct lsk_event *event)
{
	if (event->type == LSK_EVENT_SAMPLE)
		sample_take(context, event);
	else if (event->type == LSK_EVENT_BLOCK)
		block_take(context, event);
	else if (event->type == LSK_EVENT_KERNEL)
		marker_take(context, event);
}

void lsk_evidence_gather(struct lsk_evidence *evidence, struct lsk_tail *tail,
			 struct lsk_reader *reader)
{
	struct pass pass = { .evidence = evidence };

	*evidence = (struct lsk_evidence){ .tail = tail };
	examined_pick(evidence);
	if (!reader)
		return;

	pass.symbols = reader->symbols;
	tail->has_kernel_events = tail->description->kernel_events & LSK_KEVENT_SCHED;
	tracks_build(&pass);
	lsk_reader_run(reader, &(struct lsk_tool){ &pass, LSK_EVENTS_DEFAULT, event_take,
						   .span = span_take });
	if (tail->has_kernel_events)
		caveats_count(&pass);

	lsk_map_free_full(&pass.tracks, track_free);
	lsk_intern_free(&pass.span_causes);
	lsk_map_free(&pass.places);
	lsk_map_free(&pass.best_places);
	lsk_vec_free(&pass.markers);
}

void lsk_evidence_free(struct lsk_evidence *evidence)
{
	lsk_vec_free(&evidence->examined);
	lsk_vec_free(&evidence->windows);
	lsk_vec_free(&evidence->shares);
	lsk_vec_free(&evidence->hits);
	lsk_vec_free(&evidence->focus);
	lsk_names_free(&evidence->cause_names);
}
