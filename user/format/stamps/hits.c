// SPDX-License-Identifier: GPL-2.0
#include "format/stamps/hits.h"

#include "base/json.h"
#include "format/stamps/assembler.h"

#define DEPTH_MAX 65536
/* A message that passes a stage which its ring has not declared is left out, and counted. */
#define STAGE_INVALID (LSK_STAMP_MAX_STAGES + 1)

struct ring {
	uint32_t number;
	int cpu;
};

struct message {
	uint64_t id;
	uint32_t steps;
	bool is_open;
};

/* An open call. */
struct frame {
	struct lsk_probe_action action;
	uint64_t depth;
	uint64_t caller;
	uint64_t id;   /* Of the message that it is in. */
	uint8_t stage; /* That the time in it goes to. */
	size_t owner;  /* The innermost frame that is a message, counted from 1. */
	struct message message;
};

struct stack {
	LSK_VEC(struct frame) frames;
	struct message begun; /* The last that was begun, and is not a call. */
};

struct hit_context {
	struct lsk_hit_stamper *stamper;
	const struct lsk_probe_hit *hit;
	struct ring *ring;
	struct stack *stack;
};

static const json_t *field_of(const struct lsk_hit_stamper *stamper, const char *key)
{
	return json_object_get(stamper->description, key);
}

static uint8_t rest_stage(const struct lsk_hit_stamper *stamper)
{
	return LSK_MIN(json_array_size(field_of(stamper, "stages")), LSK_PROBE_STAGES_MAX);
}

static json_t *ring_describe(const struct lsk_hit_stamper *stamper, uint32_t pid, uint32_t tid)
{
	g_autofree char *name = stamper->thread_name(stamper->context, pid, tid);
	json_t *stages = json_array();

	json_array_extend(stages, (json_t *)field_of(stamper, "stages"));
	if (json_array_size(stages))
		json_array_append_new(stages, json_string("(rest)"));
	else
		json_array_append(stages, (json_t *)field_of(stamper, "name"));
	json_array_append_new(stages, json_string("(too many passes)"));
	return json_pack("{sI sI so so sO*}", "pid", (json_int_t)pid, "tid", (json_int_t)tid,
			 "thread", lsk_json_text(name ?: ""), "stages", stages, "tags",
			 field_of(stamper, "tags"));
}

/* NULL if a file can hold no more. */
static struct ring *ring_get(struct lsk_hit_stamper *stamper, const struct lsk_probe_hit *hit)
{
	uint64_t key = (uint64_t)hit->pid << 32 | hit->tid;
	struct ring *ring = lsk_map_pointer(&stamper->rings, key);
	json_t *description;

	if (ring || stamper->nr_rings == LSK_STAMP_RINGS_MAX)
		return ring;
	ring = lsk_map_object(&stamper->rings, key, sizeof(*ring));
	*ring = (struct ring){ stamper->nr_rings++, .cpu = -1 };
	description = ring_describe(stamper, hit->pid, hit->tid);
	lsk_stamp_encoder_add_ring(stamper->encoder, ring->number, description);
	json_decref(description);
	return ring;
}

static void entry_write(const struct hit_context *context, struct lsk_stamp_entry entry)
{
	const uint64_t cpu = context->hit->cpu;

	entry.tsc = context->hit->tsc;
	if (context->ring->cpu != context->hit->cpu)
		lsk_stamp_encoder_add(context->stamper->encoder, context->ring->number,
				      &(struct lsk_stamp_entry){ LSK_ENTRY_CPU, .nr_values = 1,
								 .tsc = entry.tsc,
								 .values = &cpu });
	context->ring->cpu = context->hit->cpu;
	lsk_stamp_encoder_add(context->stamper->encoder, context->ring->number, &entry);
	context->stamper->stamps++;
}

static bool has_ids(const struct hit_context *context)
{
	return json_is_true(field_of(context->stamper, "has_ids"));
}

static struct message message_begin(const struct hit_context *context)
{
	struct lsk_hit_stamper *stamper = context->stamper;
	uint64_t id = has_ids(context) ? context->hit->id : ++stamper->last_id;
	size_t tags = LSK_MIN(json_array_size(field_of(stamper, "tags")), LSK_STAMP_MAX_TAGS);

	entry_write(context, (struct lsk_stamp_entry){ LSK_ENTRY_BEGIN, .id = id });
	for (size_t i = 0; i < tags; i++)
		entry_write(context, (struct lsk_stamp_entry){ LSK_ENTRY_TAG, i, 1, .id = id,
							       .values = &context->hit->tags[i] });
	return (struct message){ id, .is_open = true };
}

/* @message may be NULL. A long one is what is looked for, so it is kept even if it passes too often. */
static void message_stamp(const struct hit_context *context, struct message *message,
			  enum lsk_stamp_entry_kind kind, uint8_t stage)
{
	bool is_full = message && message->steps == LSK_STEPS_MAX - 1;

	if (!message || !message->is_open || (is_full && kind != LSK_ENTRY_END))
		return;
	if (is_full && stage != STAGE_INVALID)
		stage = rest_stage(context->stamper) + 1;
	entry_write(context, (struct lsk_stamp_entry){ kind, stage, .id = message->id });
	message->steps++;
	message->is_open = kind != LSK_ENTRY_END;
	context->stamper->messages += kind == LSK_ENTRY_END && stage != STAGE_INVALID;
}

static void message_abandon(const struct hit_context *context, struct message *message)
{
	message_stamp(context, message, LSK_ENTRY_END, STAGE_INVALID);
}

static struct frame *stack_top(const struct stack *stack)
{
	return stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : NULL;
}

static bool begins_apart(const struct hit_context *context)
{
	return json_is_true(field_of(context->stamper, "has_end"));
}

/* With ids, a message may have begun in another thread, so any probe that names it stamps it. */
static struct message *message_of(const struct hit_context *context, const struct frame *frame)
{
	struct stack *stack = context->stack;

	if (frame->owner)
		return &stack->frames.items[frame->owner - 1].message;
	if (!begins_apart(context))
		return NULL;
	if (has_ids(context) && (stack->begun.id != frame->id || !stack->begun.is_open))
		stack->begun = (struct message){ frame->id, .is_open = true };
	return stack->begun.id == frame->id ? &stack->begun : NULL;
}

static uint8_t stage_of(const struct hit_context *context, const struct frame *outer, uint64_t id)
{
	return outer && outer->id == id ? outer->stage : rest_stage(context->stamper);
}

/* A frame for the hit, in the message and the stage that its stack is in. */
static struct frame frame_make(const struct hit_context *context)
{
	const struct frame *top = stack_top(context->stack);
	const struct lsk_probe_hit *hit = context->hit;
	struct frame frame = { hit->action, hit->depth, hit->caller,
			       .owner = top ? top->owner : 0 };

	if (frame.owner)
		frame.id = top->id;
	else
		frame.id = has_ids(context) ? hit->id : context->stack->begun.id;
	frame.stage = stage_of(context, top, frame.id);
	return frame;
}

static void frame_abandon(const struct hit_context *context)
{
	struct frame *frame = stack_top(context->stack);
	/* Its stages since it was left were those of the message around it. */
	bool has_taken_stages = frame->message.steps && context->stack->frames.count > 1;

	message_abandon(context, message_of(context, frame));
	if (has_taken_stages)
		message_abandon(context, message_of(context, frame - 1));
	context->stack->frames.count--;
}

static void frame_return(const struct hit_context *context)
{
	struct stack *stack = context->stack;
	struct frame *frame = stack_top(stack);
	uint8_t outer = stage_of(context, stack->frames.count > 1 ? frame - 1 : NULL, frame->id);

	if (frame->action.role != LSK_PROBE_STAGE)
		message_stamp(context, message_of(context, frame), LSK_ENTRY_END, frame->stage);
	else if (frame->stage != outer)
		message_stamp(context, message_of(context, frame), LSK_ENTRY_STAGE, frame->stage);
	stack->frames.count--;
}

static void exit_take(const struct hit_context *context)
{
	const struct frame *top;

	while ((top = stack_top(context->stack)) && top->depth == context->hit->depth) {
		if (top->caller == context->hit->caller)
			frame_return(context);
		else
			frame_abandon(context);
	}
}

static bool actions_are_same(const struct lsk_probe_action *a, const struct lsk_probe_action *b)
{
	return a->role == b->role && a->stage == b->stage;
}

/* The calls at its depth have jumped to it, or were left. Returns whether it is a new call at all. */
static bool entry_make_room(const struct hit_context *context)
{
	const struct lsk_probe_hit *hit = context->hit;
	struct stack *stack = context->stack;

	for (size_t i = stack->frames.count; i && stack->frames.items[i - 1].depth == hit->depth;
	     i--) {
		const struct frame *frame = &stack->frames.items[i - 1];
		bool is_same = actions_are_same(&frame->action, &hit->action);

		if (frame->caller == hit->caller && is_same && hit->action.loops)
			return false;
		if (frame->caller == hit->caller && !is_same)
			continue;
		while (stack->frames.count >= i)
			frame_abandon(context);
	}
	return true;
}

static void entry_take(const struct hit_context *context)
{
	const struct lsk_probe_action *action = &context->hit->action;
	struct frame frame;

	if (!entry_make_room(context))
		return;
	if (context->stack->frames.count == DEPTH_MAX) {
		lsk_hit_stamper_lose(context->stamper, context->hit->tsc - 1, context->hit->tsc, 1);
		return;
	}
	frame = frame_make(context);
	if (action->role == LSK_PROBE_MESSAGE) {
		frame.message = message_begin(context);
		frame.id = frame.message.id;
		frame.stage = rest_stage(context->stamper);
		frame.owner = context->stack->frames.count + 1;
	} else if (action->role == LSK_PROBE_STAGE && action->stage != frame.stage) {
		message_stamp(context, message_of(context, &frame), LSK_ENTRY_STAGE, frame.stage);
		frame.stage = action->stage;
	}
	lsk_vec_push(&context->stack->frames, frame);
}

static void point_take(const struct hit_context *context)
{
	const struct lsk_probe_action *action = &context->hit->action;
	struct frame frame = frame_make(context);

	if (action->role == LSK_PROBE_END)
		message_stamp(context, message_of(context, &frame), LSK_ENTRY_END, frame.stage);
	else
		message_stamp(context, message_of(context, &frame), LSK_ENTRY_STAGE, action->stage);
}

static void begin_take(const struct hit_context *context)
{
	if (!has_ids(context))
		message_abandon(context, &context->stack->begun);
	context->stack->begun = message_begin(context);
}

void lsk_hit_stamper_add(struct lsk_hit_stamper *stamper, const struct lsk_probe_hit *hit)
{
	uint64_t key = hit->goroutine ? hit->goroutine ^ lsk_hash_u64(hit->pid) : hit->tid;
	const struct hit_context context = { stamper, hit, ring_get(stamper, hit),
					     lsk_map_object(&stamper->stacks, key,
							    sizeof(struct stack)) };

	if (!context.ring) {
		stamper->dropped++;
		return;
	}
	while (context.stack->frames.count && stack_top(context.stack)->depth > hit->depth)
		frame_abandon(&context);
	if (hit->action.kind == LSK_PROBE_EXIT)
		exit_take(&context);
	else if (hit->action.role == LSK_PROBE_BEGIN)
		begin_take(&context);
	else if (hit->action.kind == LSK_PROBE_ENTRY)
		entry_take(&context);
	else
		point_take(&context);
}

void lsk_hit_stamper_lose(struct lsk_hit_stamper *stamper, uint64_t from, uint64_t until,
			  uint64_t count)
{
	uint64_t values[] = { from, count };
	const struct lsk_stamp_entry gap = { LSK_ENTRY_GAP, .nr_values = 2, .tsc = until,
					     .values = values };

	stamper->dropped += count;
	for (uint32_t ring = 0; ring < stamper->nr_rings; ring++) {
		lsk_stamp_encoder_add(stamper->encoder, ring, &gap);
		values[1] = 0;
	}
}

static void stack_free(void *pointer)
{
	lsk_vec_free(&((struct stack *)pointer)->frames);
	free(pointer);
}

void lsk_hit_stamper_free(struct lsk_hit_stamper *stamper)
{
	lsk_map_free_full(&stamper->rings, free);
	lsk_map_free_full(&stamper->stacks, stack_free);
}
