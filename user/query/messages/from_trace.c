// SPDX-License-Identifier: GPL-2.0
#include "query/messages/from_trace.h"

#include "format/stamps/hits.h"
#include "pt/decoder.h"
#include "query/calls.h"

struct named_call {
	struct lsk_call call;
	struct lsk_probe_action action;
};

typedef LSK_VEC(struct named_call) named_call_vec;
typedef LSK_VEC(struct lsk_probe_action) action_vec;

struct conversion {
	struct lsk_reader *reader;
	struct lsk_hit_stamper stamper;
	struct lsk_map actions; /* An action_vec, by a symbol's id. */
	named_call_vec calls;
	struct lsk_map open; /* A named_call_vec, by thread. */
};

static const json_t *messages_of(const struct lsk_description *description)
{
	return json_object_get(description->json, "messages");
}

bool lsk_trace_has_messages(const struct lsk_description *description)
{
	return description->trace.flags && json_object_get(messages_of(description), "functions");
}

static void actions_find(action_vec *actions, const json_t *functions,
			 const struct lsk_symbol *symbol)
{
	json_t *function;
	size_t i;

	json_array_foreach(functions, i, function) {
		json_int_t address;
		const char *file;
		int role, stage;

		if (json_unpack(function, "{ss sI si si}", "file", &file, "address", &address,
				"role", &role, "stage", &stage) ||
		    (uint64_t)address != symbol->start || strcmp(file, symbol->object->name) != 0)
			continue;
		lsk_vec_push(actions,
			     (struct lsk_probe_action){ LSK_PROBE_ENTRY, role, .stage = stage });
	}
}

static void call_take(void *context, const struct lsk_call *call)
{
	struct conversion *conversion = context;
	action_vec *actions;

	if (!call->symbol)
		return;
	actions = lsk_map_pointer(&conversion->actions, call->symbol->id);
	if (!actions) {
		actions = lsk_map_object(&conversion->actions, call->symbol->id, sizeof(*actions));
		actions_find(actions, json_object_get(conversion->stamper.description, "functions"),
			     call->symbol);
	}
	lsk_vec_for_each(action, actions)
		lsk_vec_push(&conversion->calls, (struct named_call){ *call, *action });
}

static bool slice_take(void *context, const struct lsk_pt_slice *slice)
{
	lsk_calls_feed(context, slice);
	return true;
}

static int calls_read(struct conversion *conversion)
{
	struct lsk_reader *reader = conversion->reader;
	struct lsk_pt_decoder *decoder = lsk_pt_decoder_open(reader->stream, reader->symbols);
	struct lsk_calls calls = { call_take, .context = conversion };
	struct lsk_pt_totals totals = { 0 };

	if (!decoder)
		return LSK_ERR_UNSUPPORTED;
	lsk_pt_decoder_run(decoder, LSK_PT_ALL,
			   &(struct lsk_pt_visitor){ .visit = slice_take, .context = &calls },
			   &totals);
	lsk_calls_finish(&calls);
	lsk_pt_decoder_close(decoder);
	return 0;
}

static int call_compare(const void *left, const void *right)
{
	const struct named_call *a = left, *b = right;

	if (a->call.start != b->call.start)
		return LSK_COMPARE(a->call.start, b->call.start);
	if (a->call.order != b->call.order)
		return LSK_COMPARE(a->call.order, b->call.order);
	return LSK_COMPARE(a->call.depth, b->call.depth) ?:
		       LSK_COMPARE(a->action.role, b->action.role);
}

static void hit_add(struct conversion *conversion, const struct named_call *named,
		    enum lsk_probe_kind kind)
{
	const struct lsk_call *call = &named->call;
	struct lsk_probe_hit hit = { named->action,
				     kind == LSK_PROBE_ENTRY ? call->start : call->end,
				     call->pid,
				     call->tid,
				     .cpu = -1,
				     .depth = (uint64_t)call->depth + INT32_MAX,
				     .caller = call->order };

	hit.action.kind = kind;
	/* A gap or an end of the trace hides when it began or ended, which is as if it had been left. */
	hit.caller += kind == LSK_PROBE_EXIT && call->cut;
	if (!call->cut || named->action.role != LSK_PROBE_BEGIN)
		lsk_hit_stamper_add(&conversion->stamper, &hit);
}

/* Those that @next is not inside, or with NULL all. */
static void calls_close(struct conversion *conversion, named_call_vec *open,
			const struct lsk_call *next)
{
	for (; open->count; open->count--) {
		const struct named_call *top = &open->items[open->count - 1];

		if (next && next->end <= top->call.end &&
		    (next->depth > top->call.depth || next->order == top->call.order))
			return;
		hit_add(conversion, top, LSK_PROBE_EXIT);
	}
}

static void calls_stamp(struct conversion *conversion)
{
	lsk_vec_sort(&conversion->calls, call_compare);
	lsk_vec_for_each(named, &conversion->calls) {
		named_call_vec *open =
			lsk_map_object(&conversion->open, named->call.tid, sizeof(*open));

		calls_close(conversion, open, &named->call);
		hit_add(conversion, named, LSK_PROBE_ENTRY);
		if (named->action.role != LSK_PROBE_BEGIN)
			lsk_vec_push(open, *named);
	}
	lsk_map_for_each(entry, &conversion->open) {
		calls_close(conversion, entry->pointer, NULL);
		lsk_vec_free((named_call_vec *)entry->pointer);
	}
	lsk_stamp_encoder_add_mark(conversion->stamper.encoder, UINT64_MAX);
}

static int stamps_give(struct lsk_reader *reader, const struct lsk_stamp_encoder *encoder,
		       const struct lsk_tool *tool)
{
	struct lsk_stamp_decoder *decoder = lsk_stamp_decoder_new();
	struct lsk_event event = { .type = LSK_EVENT_STAMP };
	struct lsk_assembler assembler;
	int status = 0;

	lsk_assembler_init(&assembler);
	reader->status = 0;
	lsk_stamp_decoder_feed(decoder, encoder->bytes.items, encoder->bytes.count);
	while (!reader->status && (status = lsk_stamp_decoder_next(decoder, &event.stamp)) > 0) {
		const struct lsk_stamped_message *message =
			tool->message ? lsk_assembler_add(&assembler, event.stamp) : NULL;

		if (message && message->state == LSK_MESSAGE_ENDED)
			tool->message(tool->context, message);
		if (tool->events & LSK_EVENTS_STAMPS)
			tool->event(tool->context, &event);
	}
	lsk_assembler_free(&assembler);
	lsk_stamp_decoder_free(decoder);
	return reader->status ?: status;
}

static char *thread_name(void *context, uint32_t pid, uint32_t tid)
{
	(void)pid;
	return lsk_strdup(lsk_symbols_thread_name(context, tid));
}

int lsk_trace_read_stamps(struct lsk_reader *reader, const struct lsk_tool *tool)
{
	struct lsk_stamp_encoder encoder = { 0 };
	struct conversion conversion = { reader,
					 .stamper = { &encoder, messages_of(reader->description),
						      thread_name, .context = reader->symbols } };
	int err = calls_read(&conversion);

	if (!err) {
		calls_stamp(&conversion);
		err = stamps_give(reader, &encoder, tool);
	}
	lsk_map_for_each(entry, &conversion.actions)
		lsk_vec_free((action_vec *)entry->pointer);
	lsk_map_free_full(&conversion.actions, free);
	lsk_map_free_full(&conversion.open, free);
	lsk_vec_free(&conversion.calls);
	lsk_hit_stamper_free(&conversion.stamper);
	lsk_stamp_encoder_free(&encoder);
	return err;
}
