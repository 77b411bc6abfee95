// SPDX-License-Identifier: GPL-2.0
/*
 * The format knows only processes and threads, and slices on one thread must nest. So the CPUs are
 * the threads of a made-up process, and messages are spread over the threads of another, so that
 * none overlap.
 */
#include "commands/export/render_perfetto.h"

#include <inttypes.h>

#include "base/json.h"
#include "query/calls.h"
#include "query/messages/from_trace.h"
#include "query/span_names.h"
#include "render/pt_trust.h"

/* Above every id that Linux gives out. */
#define MESSAGES_PID 5000000
#define CPUS_PID     6000000
/* A thread's calls have a track of their own, whose id is so much higher. */
#define CALLS_TID	   7000000
#define MESSAGE_TRACKS_MAX 64
#define NS_PER_S	   1000000000

struct track {
	uint32_t pid;
	uint32_t tid;
	uint64_t overflow; /* If not 0, an async id, for which the viewer picks a track. */
};

struct perfetto {
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
	const struct lsk_description *description;
	FILE *out;
	const char *separator;
	uint64_t origin_ns;
	const struct lsk_perfetto_cut *cut;
	uint64_t flows;

	struct lsk_map pids;  /* Of each thread that the capture names. */
	struct lsk_map shown; /* The same for those that have a track. */
	struct lsk_map cpus;
	struct lsk_map callers;		  /* And for those that have calls. */
	LSK_VEC(uint64_t) message_tracks; /* When each is free again. */
	uint64_t overflows;
};

static uint64_t time_ns(const struct perfetto *perfetto, uint64_t ticks)
{
	uint64_t ns = lsk_stream_time_to_ns(perfetto->stream, ticks);

	return ns - LSK_MIN(ns, perfetto->origin_ns);
}

static bool time_is_kept(const struct perfetto *perfetto, uint64_t start, uint64_t end)
{
	return start <= perfetto->cut->until && end >= perfetto->cut->from;
}

static void microseconds_print(FILE *out, const char *key, uint64_t ns)
{
	fprintf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

/* Takes @value, which may be NULL. */
static void field_print(FILE *out, const char *key, json_t *value)
{
	if (!value)
		return;
	fprintf(out, ",\"%s\":", key);
	json_dumpf(value, out, JSON_ENCODE_ANY | JSON_COMPACT);
	json_decref(value);
}

static void entry_begin(struct perfetto *perfetto, char phase, struct track track, const char *name)
{
	fprintf(perfetto->out, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u", perfetto->separator, phase,
		track.pid, track.tid);
	perfetto->separator = ",\n";
	field_print(perfetto->out, "name", lsk_json_text(name));
	if (track.overflow)
		fprintf(perfetto->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", track.overflow);
}

/* Takes @args, which may be NULL, as do the functions that call it. */
static void entry_end(struct perfetto *perfetto, const char *category, uint64_t ns, json_t *args)
{
	fprintf(perfetto->out, ",\"cat\":\"%s\"", category);
	microseconds_print(perfetto->out, "ts", ns);
	field_print(perfetto->out, "args", args);
	fputc('}', perfetto->out);
}

static void slice_print(struct perfetto *perfetto, struct track track, const char *category,
			const char *name, uint64_t start, uint64_t end, json_t *args)
{
	uint64_t start_ns = time_ns(perfetto, start);

	entry_begin(perfetto, 'X', track, name);
	microseconds_print(perfetto->out, "dur", time_ns(perfetto, end) - start_ns);
	entry_end(perfetto, category, start_ns, args);
}

static void point_print(struct perfetto *perfetto, char phase, struct track track,
			const char *category, const char *name, uint64_t time, json_t *args)
{
	entry_begin(perfetto, phase, track, name);
	entry_end(perfetto, category, time_ns(perfetto, time), args);
}

/* Takes @name. */
static void track_name(struct perfetto *perfetto, struct track track, const char *what, char *name)
{
	entry_begin(perfetto, 'M', track, what);
	entry_end(perfetto, "__metadata", 0, json_pack("{so}", "name", lsk_json_text(name)));
	free(name);
}

static struct track cpu_track(struct perfetto *perfetto, int cpu)
{
	lsk_map_insert(&perfetto->cpus, cpu);
	return (struct track){ .pid = CPUS_PID, .tid = CPUS_PID + 1 + cpu };
}

/* False for the idle task, a hidden one, and one whose process is not known yet. */
static bool thread_track(struct perfetto *perfetto, uint32_t pid, uint32_t tid, struct track *track)
{
	const struct lsk_map_entry *named = lsk_map_find(&perfetto->pids, tid);

	if (pid == LSK_ID_HIDDEN && named)
		pid = named->number;
	if (!tid || tid == LSK_ID_HIDDEN || pid == LSK_ID_HIDDEN)
		return false;
	lsk_map_insert(&perfetto->shown, tid)->number = pid;
	*track = (struct track){ .pid = pid, .tid = tid };
	return true;
}

static json_t *span_args(struct perfetto *perfetto, const struct lsk_span *span)
{
	json_t *args = json_pack("{si si}", "cpu", span->cpu, "tid", (int)span->tid);
	g_autofree char *place = NULL;

	if (!(span->flags & LSK_SPAN_IN_FAULT))
		return args;
	place = lsk_frame_format(lsk_symbols_frame(perfetto->symbols, span->pid, span->ip));
	json_object_set_new(args, "fault_address", lsk_json_address(span->address));
	json_object_set_new(args, "fault_at", lsk_json_text(place));
	return args;
}

static void span_print(struct perfetto *perfetto, const struct lsk_span *span)
{
	const char *category = "lost";
	enum lsk_cause_kind kind;
	struct track track;
	g_autofree char *name = NULL;

	if (span->kind == LSK_SPAN_LOST) {
		name = lsk_strdup("unknown: events were lost");
	} else if (span->kind == LSK_SPAN_IDLE) {
		category = "idle";
		name = span->arg == LSK_SPAN_NO_ARG ? lsk_strdup("idle") :
						      lsk_format("idle state %u", span->arg);
	} else if (span->flags & LSK_SPAN_UNWOKEN) {
		category = "blocked";
		name = lsk_strdup("blocked or runnable: no wake-up seen");
	} else {
		name = lsk_span_cause_name(span, perfetto->description, perfetto->symbols, &kind);
		category = lsk_cause_kind_name(kind);
	}

	if (thread_track(perfetto, span->pid, span->tid, &track))
		slice_print(perfetto, track, category, name, span->start, span->end,
			    span_args(perfetto, span));
	if (lsk_span_is_on_cpu(span))
		slice_print(perfetto, cpu_track(perfetto, span->cpu), category,
			    span->kind == LSK_SPAN_RUNNING ?
				    lsk_symbols_thread_name(perfetto->symbols, span->tid) :
				    name,
			    span->start, span->end, span_args(perfetto, span));
}

static void span_take(void *context, const struct lsk_span *span)
{
	struct perfetto *perfetto = context;
	struct lsk_span clipped = *span;

	clipped.start = LSK_MAX(span->start, perfetto->cut->from);
	clipped.end = LSK_MIN(span->end, perfetto->cut->until);
	if (clipped.start < clipped.end)
		span_print(perfetto, &clipped);
}

static void sample_print(struct perfetto *perfetto, const struct lsk_event *event)
{
	const struct lsk_stack *stack = lsk_symbols_stack(perfetto->symbols, event);
	json_t *frames = json_array(),
	       *args = json_pack("{si so}", "cpu", event->cpu, "stack", frames);
	bool sampled = event->type == LSK_EVENT_SAMPLE;
	struct track track;

	for (size_t i = 0; i < stack->depth; i++) {
		g_autofree char *place = lsk_frame_format(stack->frames[i]);

		json_array_append_new(frames, lsk_json_text(place));
	}
	if (lsk_stack_marker(stack))
		json_array_append_new(frames, json_string(lsk_stack_marker(stack)));
	if (sampled) {
		json_object_set_new(
			args, "event",
			lsk_json_text(perfetto->description->events[event->sample.event].name));
		json_object_set_new(args, "precise", json_boolean(event->sample.exact));
	}
	if (!thread_track(perfetto, event->pid, event->tid, &track))
		track = cpu_track(perfetto, event->cpu);
	point_print(perfetto, 'i', track, sampled ? "sample" : "stack",
		    sampled ? lsk_symbol_label(stack->frames[0]->symbol) : "leaves its CPU",
		    event->time, args);
}

/* Those that are not part of a span. */
static void kernel_event_print(struct perfetto *perfetto, const struct lsk_event *event)
{
	const struct lsk_record_frequency *frequency = (const void *)event->kernel.record;
	const struct lsk_record_migrate *migrate = (const void *)event->kernel.record;
	uint32_t arg = event->kernel.arg;
	g_autofree char *name = NULL;

	switch (event->kernel.type) {
	case LSK_RECORD_WAKEUP:
		name = lsk_format("wakes %s %d", lsk_symbols_thread_name(perfetto->symbols, arg),
				  (int)arg);
		break;
	case LSK_RECORD_MIGRATE:
		name = lsk_format("moves %s %d to CPU %u",
				  lsk_symbols_thread_name(perfetto->symbols, arg), (int)arg,
				  migrate->to_cpu);
		break;
	case LSK_RECORD_SMI:
		name = lsk_format("%u SMIs before here", arg);
		break;
	case LSK_RECORD_FREQUENCY:
		name = lsk_format("CPU %u goes to %u kHz", frequency->cpu, arg);
		break;
	case LSK_RECORD_THROTTLE:
		name = lsk_strdup(arg ? "sampling is throttled" : "sampling goes on");
		break;
	default:
		return;
	}
	point_print(perfetto, 'i', cpu_track(perfetto, event->cpu), "kernel", name, event->time,
		    NULL);
}

static void gap_print(struct perfetto *perfetto, const struct lsk_stamp_event *gap)
{
	slice_print(perfetto, (struct track){ .pid = MESSAGES_PID, .tid = MESSAGES_PID }, "lost",
		    "stamps dropped", LSK_MIN(gap->values[0], gap->tsc), gap->tsc,
		    json_pack("{so}", "thread", lsk_json_text(gap->thread->name ?: "")));
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct perfetto *perfetto = context;

	if (event->type == LSK_EVENT_COMM || event->type == LSK_EVENT_FORK)
		lsk_map_insert(&perfetto->pids, event->tid)->number = event->pid;
	if (!time_is_kept(perfetto, event->time, event->time))
		return;
	if (event->type == LSK_EVENT_SAMPLE || event->type == LSK_EVENT_BLOCK)
		sample_print(perfetto, event);
	else if (event->type == LSK_EVENT_KERNEL)
		kernel_event_print(perfetto, event);
	else if (event->type == LSK_EVENT_STAMP && event->stamp->kind == LSK_ENTRY_GAP)
		gap_print(perfetto, event->stamp);
	else if (event->type == LSK_EVENT_GAP)
		point_print(perfetto, 'i', cpu_track(perfetto, LSK_MAX(event->cpu, 0)), "window",
			    "end of a kept window", event->time, NULL);
	else if (event->type == LSK_EVENT_LOST)
		point_print(perfetto, 'i', cpu_track(perfetto, LSK_MAX(event->cpu, 0)), "lost",
			    "lost before here", event->time,
			    json_pack("{ss so}", "cause", lsk_loss_name(event->lost.cause), "count",
				      lsk_json_count(event->lost.count)));
}

/* Messages come in the order of their ends. */
static struct track message_track(struct perfetto *perfetto, uint64_t begin, uint64_t end)
{
	size_t index = 0;

	while (index < perfetto->message_tracks.count &&
	       perfetto->message_tracks.items[index] > begin)
		index++;
	if (index == MESSAGE_TRACKS_MAX)
		return (struct track){ MESSAGES_PID, MESSAGES_PID, ++perfetto->overflows };
	if (index == perfetto->message_tracks.count)
		lsk_vec_push(&perfetto->message_tracks, end);
	perfetto->message_tracks.items[index] = end;
	return (struct track){ .pid = MESSAGES_PID, .tid = MESSAGES_PID + 1 + index };
}

/* The id is text, because JSON's numbers would lose its low bits. */
static json_t *message_args(const struct lsk_stamped_message *message)
{
	json_t *args = json_pack("{so}", "id", json_sprintf("%" PRIu64, message->id));

	lsk_vec_for_each(tag, &message->tags) {
		const struct lsk_stamp_tag *declared = &tag->thread->tags[tag->index];
		g_autofree char *value = lsk_stamp_tag_format(declared->is_text, tag->value);
		g_autofree char *key = lsk_format("tag_%s", declared->name);

		json_object_set_new(args, key, lsk_json_text(value));
	}
	return args;
}

static void message_print(struct perfetto *perfetto, const struct lsk_stamped_message *message)
{
	uint64_t start = message->begin, end = message->end;
	struct track track = message_track(perfetto, start, end);

	if (track.overflow)
		point_print(perfetto, 'b', track, "message", "message", start,
			    message_args(message));
	else
		slice_print(perfetto, track, "message", "message", start, end,
			    message_args(message));
	lsk_vec_for_each(step, &message->steps) {
		const char *stage = lsk_stamped_step_name(step);
		json_t *args = json_pack("{so si}", "thread",
					 lsk_json_text(step->thread->name ?: ""), "cpu", step->cpu);

		if (track.overflow) {
			point_print(perfetto, 'b', track, "message", stage, start, args);
			point_print(perfetto, 'e', track, "message", stage, step->end, NULL);
		} else {
			slice_print(perfetto, track, "message", stage, start, step->end, args);
		}
		start = step->end;
	}
	if (track.overflow)
		point_print(perfetto, 'e', track, "message", "message", end, NULL);
}

/* An arrow joins two slices. Those of no length nest in whatever else their threads have. */
static void flow_end_print(struct perfetto *perfetto, const struct lsk_stamp_thread *thread,
			   const char *direction, const char *name, uint64_t time)
{
	struct track track;

	if (!thread_track(perfetto, thread->pid, thread->tid, &track))
		return;
	entry_begin(perfetto, 'X', track, name);
	fprintf(perfetto->out, ",\"dur\":0,\"bind_id\":\"0x%" PRIx64 "\",\"%s\":true",
		perfetto->flows, direction);
	entry_end(perfetto, "flow", time_ns(perfetto, time), NULL);
}

static void flows_print(struct perfetto *perfetto, const struct lsk_stamped_message *message)
{
	const struct lsk_stamp_thread *thread = message->first_thread;
	uint64_t start = message->begin;

	lsk_vec_for_each(step, &message->steps) {
		if (step->thread != thread) {
			perfetto->flows++;
			flow_end_print(perfetto, thread, "flow_out", lsk_stamped_step_name(step),
				       start);
			flow_end_print(perfetto, step->thread, "flow_in",
				       lsk_stamped_step_name(step), step->end);
		}
		thread = step->thread;
		start = step->end;
	}
}

static void message_take(void *context, const struct lsk_stamped_message *message)
{
	struct perfetto *perfetto = context;
	const struct lsk_message *only = perfetto->cut->message;

	if (only ? message->id != only->id || message->begin != only->begin :
		   !time_is_kept(perfetto, message->begin, message->end))
		return;
	message_print(perfetto, message);
	if (only)
		flows_print(perfetto, message);
}

static void call_take(void *context, const struct lsk_call *call)
{
	struct perfetto *perfetto = context;
	struct track track;

	if (!time_is_kept(perfetto, call->start, call->end) ||
	    !thread_track(perfetto, call->pid, call->tid, &track))
		return;
	lsk_map_insert(&perfetto->callers, track.tid)->number = track.pid;
	track.tid += CALLS_TID;
	slice_print(perfetto, track, "call", call->name, LSK_MAX(call->start, perfetto->cut->from),
		    LSK_MIN(call->end, perfetto->cut->until),
		    json_pack("{so}", "instructions", lsk_json_count(call->instructions)));
}

static bool slice_take(void *context, const struct lsk_pt_slice *slice)
{
	struct lsk_calls *calls = context;

	lsk_calls_feed(calls, slice);
	return !ferror(((struct perfetto *)calls->context)->out);
}

static int calls_print(struct perfetto *perfetto)
{
	struct lsk_pt_decoder *decoder = lsk_pt_decoder_open(perfetto->stream, perfetto->symbols);
	struct lsk_calls calls = { call_take, .context = perfetto };
	const struct lsk_pt_visitor visitor = { .visit = slice_take, .context = &calls };
	struct lsk_pt_totals totals = { 0 };

	if (!decoder)
		return LSK_ERR_UNSUPPORTED;
	lsk_pt_decoder_run(decoder, LSK_PT_ALL, &visitor, &totals);
	lsk_calls_finish(&calls);
	lsk_pt_decoder_close(decoder);
	lsk_pt_trust_warn(&totals);
	return 0;
}

/* Last, so that each thread has the name that it ended with. */
static void tracks_name(struct perfetto *perfetto)
{
	const char *emulated = perfetto->description->emulated ? " (emulated)" : "";
	struct lsk_map processes = { 0 };

	if (perfetto->message_tracks.count)
		track_name(perfetto, (struct track){ MESSAGES_PID, MESSAGES_PID, 0 },
			   "process_name", lsk_format("Messages%s", emulated));
	for (size_t index = 0; index < perfetto->message_tracks.count; index++)
		track_name(perfetto, (struct track){ MESSAGES_PID, MESSAGES_PID + 1 + index, 0 },
			   "thread_name", lsk_strdup("lane"));
	if (perfetto->cpus.count)
		track_name(perfetto, (struct track){ CPUS_PID, CPUS_PID, 0 }, "process_name",
			   lsk_format("CPUs%s", emulated));
	lsk_map_for_each(entry, &perfetto->cpus)
		track_name(perfetto, (struct track){ CPUS_PID, CPUS_PID + 1 + entry->key, 0 },
			   "thread_name", lsk_format("CPU %d", (int)entry->key));

	lsk_map_for_each(entry, &perfetto->shown) {
		struct track track = { .pid = entry->number, .tid = entry->key };

		track_name(perfetto, track, "thread_name",
			   lsk_strdup(lsk_symbols_thread_name(perfetto->symbols, track.tid)));
		if (!lsk_map_insert(&processes, track.pid)->number++)
			track_name(
				perfetto, track, "process_name",
				lsk_strdup(lsk_symbols_thread_name(perfetto->symbols, track.pid)));
	}
	lsk_map_for_each(entry, &perfetto->callers)
		track_name(perfetto, (struct track){ entry->number, CALLS_TID + entry->key, 0 },
			   "thread_name", lsk_format("calls of %d", (int)entry->key));
	lsk_map_free(&processes);
}

int lsk_perfetto_print(struct lsk_reader *reader, const struct lsk_perfetto_cut *cut, FILE *out)
{
	struct perfetto perfetto = { .stream = reader->stream,
				     .symbols = reader->symbols,
				     .description = reader->description,
				     .out = out,
				     .cut = cut,
				     .separator = "\n" };
	const struct lsk_tool tool = { &perfetto, LSK_EVENTS_DEFAULT | LSK_EVENTS_STAMPS,
				       event_take, .span = span_take, .message = message_take };
	int err;

	/* Viewers read times as doubles, which would lose nanoseconds after weeks of uptime. */
	if (perfetto.description->start_time)
		perfetto.origin_ns =
			time_ns(&perfetto, perfetto.description->start_time) / NS_PER_S * NS_PER_S;

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	err = lsk_reader_run(reader, &tool);
	if (!err && lsk_trace_has_messages(perfetto.description))
		err = lsk_trace_read_stamps(
			reader, &(struct lsk_tool){ &perfetto, .message = message_take });
	if (!err && perfetto.description->trace.flags)
		err = calls_print(&perfetto);
	tracks_name(&perfetto);
	fputs("\n]", out);
	field_print(out, "otherData",
		    json_pack("{so sb}", "origin_ns", lsk_json_count(perfetto.origin_ns),
			      "emulated", perfetto.description->emulated));
	fputs("}\n", out);

	lsk_map_free(&perfetto.pids);
	lsk_map_free(&perfetto.shown);
	lsk_map_free(&perfetto.cpus);
	lsk_map_free(&perfetto.callers);
	lsk_vec_free(&perfetto.message_tracks);
	return err;
}
