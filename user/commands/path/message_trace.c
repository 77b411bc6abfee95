// SPDX-License-Identifier: GPL-2.0
#include "commands/path/message_trace.h"

/* This many messages next to the median are tried, for one whose trace has no gaps. */
#define TYPICAL_TRIES 32
/* With fewer that have the slow one's stages, their median would mean little. */
#define ALIKE_LEAST 5

uint64_t lsk_message_decode(struct lsk_pt_decoder *decoder, const struct lsk_messages *messages,
			    const struct lsk_message *message, const struct lsk_pt_visitor *visitor,
			    void (*stage_end)(void *context), struct lsk_pt_totals *totals)
{
	struct lsk_pt_span span = { 0 };
	struct lsk_step_cursor cursor;
	uint64_t queued = 0;

	for (lsk_step_cursor_init(&cursor, messages, message); lsk_step_cursor_next(&cursor);) {
		if (cursor.step->flags & LSK_STEP_QUEUED) {
			queued += cursor.ticks;
			continue;
		}
		span.from = span.from ?: cursor.start;
		if (cursor.next < cursor.end && !(cursor.next->flags & LSK_STEP_QUEUED))
			continue;
		span.until = cursor.start + cursor.ticks;
		span.tid = messages->threads.items[cursor.step->thread].tid ?: LSK_PT_ANY_THREAD;
		lsk_pt_decoder_run(decoder, span, visitor, totals);
		stage_end(visitor->context);
		span.from = 0;
	}
	return queued;
}

struct reader {
	struct lsk_message_trace *trace;
	struct lsk_calls calls;
};

static void call_take(void *context, const struct lsk_call *call)
{
	struct lsk_message_trace *trace = context;
	struct lsk_traced_function *function =
		lsk_map_object(&trace->functions, (uintptr_t)call->name, sizeof(*function));

	function->name = call->name;
	function->calls++;
	function->ticks += call->end - call->start - call->inner;
}

static bool slice_take(void *context, const struct lsk_pt_slice *slice)
{
	struct reader *reader = context;
	struct lsk_pt_slice one = *slice;

	for (one.count = 1; one.steps < slice->steps + slice->count; one.steps++, one.flags = 0) {
		lsk_calls_feed(&reader->calls, &one);
		lsk_vec_push(&reader->trace->steps,
			     (struct lsk_traced_step){ *one.steps,
						       lsk_calls_depth(&reader->calls, one.tid) });
	}
	return reader->trace->steps.count <= LSK_MESSAGE_TRACE_MAX_STEPS;
}

static void stage_end(void *context)
{
	lsk_calls_finish(&((struct reader *)context)->calls);
}

int lsk_message_trace_read(struct lsk_message_trace *trace, struct lsk_pt_decoder *decoder,
			   const struct lsk_messages *messages, const struct lsk_message *message)
{
	struct reader reader = { trace, { call_take, .context = trace } };
	const struct lsk_pt_visitor visitor = { .visit = slice_take, .context = &reader };

	*trace = (struct lsk_message_trace){ .message = message };
	trace->queued =
		lsk_message_decode(decoder, messages, message, &visitor, stage_end, &trace->totals);
	if (trace->steps.count > LSK_MESSAGE_TRACE_MAX_STEPS)
		return lsk_fail(LSK_ERR_DATA,
				"a message of over %u branches is not compared; use --show calls",
				LSK_MESSAGE_TRACE_MAX_STEPS);
	return 0;
}

void lsk_message_trace_free(struct lsk_message_trace *trace)
{
	lsk_map_free_full(&trace->functions, free);
	lsk_vec_free(&trace->steps);
}

static bool stages_are_same(const struct lsk_messages *messages, const struct lsk_message *a,
			    const struct lsk_message *b)
{
	const struct lsk_path *left = lsk_message_path(messages, a),
			      *right = lsk_message_path(messages, b);

	if (left->nr_steps != right->nr_steps)
		return false;
	for (size_t i = 0; i < left->nr_steps; i++) {
		if (left->steps[i].stage != right->steps[i].stage)
			return false;
	}
	return true;
}

static int ticks_compare(const void *left, const void *right)
{
	const struct lsk_message *const *a = left, *const *b = right;

	return LSK_COMPARE((*a)->ticks, (*b)->ticks) ?: LSK_COMPARE((*a)->begin, (*b)->begin);
}

int lsk_message_trace_read_typical(struct lsk_message_trace *trace, struct lsk_pt_decoder *decoder,
				   const struct lsk_messages *messages,
				   const struct lsk_message *slow)
{
	LSK_VEC(const struct lsk_message *) others = { 0 };
	int err = 0;

	for (int alike = 1; alike >= 0 && others.count < ALIKE_LEAST; alike--) {
		others.count = 0;
		lsk_vec_for_each(message, &messages->list) {
			if (message != slow && (!alike || stages_are_same(messages, message, slow)))
				lsk_vec_push(&others, message);
		}
	}
	lsk_vec_sort(&others, ticks_compare);

	*trace = (struct lsk_message_trace){ 0 };
	for (size_t try = 0; !err && try < LSK_MIN(others.count, TYPICAL_TRIES); try++) {
		size_t middle = (others.count - 1) / 2;

		err = lsk_message_trace_read(
			trace, decoder, messages,
			others.items[try % 2 ? middle + (try + 1) / 2 : middle - try / 2]);
		if (err || (trace->steps.count && !lsk_pt_totals_gaps(&trace->totals))) {
			lsk_vec_free(&others);
			return err;
		}
		lsk_message_trace_free(trace);
	}
	lsk_vec_free(&others);
	return lsk_fail(
		LSK_ERR_DATA,
		"no typical message has a whole trace; name one with --against, or use --show calls");
}
