// SPDX-License-Identifier: GPL-2.0
#include "query/messages/weave.h"

#include <string.h>

#include <lowskid/stamp.h>

#include "format/stamps/match.h"
#include "query/messages/from_stamps.h"

struct ring {
	json_t *description;
	const char *thread;
	const json_t *stages;
	struct lsk_tag tags[LSK_STAMP_MAX_TAGS]; /* Those that it lacks have no name. */
};

struct open_message {
	struct lsk_match match;
	struct lsk_woven_message message;
};

struct weave {
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
	const struct lsk_weave_handlers *handlers;
	void *context;
	struct lsk_timeline *timeline; /* NULL without the scheduler's events. */
	const struct lsk_event *next;
	struct lsk_matcher matcher;
	LSK_VEC(struct ring *) rings;
};

static void events_take(struct weave *weave, uint64_t until)
{
	while (weave->next && weave->next->time <= until) {
		lsk_symbols_feed(weave->symbols, weave->next);
		if (weave->timeline)
			lsk_timeline_feed(weave->timeline, weave->next);
		weave->handlers->event(weave->context, weave->next);
		weave->next = lsk_stream_next(weave->stream);
	}
}

static int ring_take(void *context, uint32_t number, json_t *description)
{
	const json_t *tags = json_object_get(description, "tags");
	struct ring *ring = lsk_alloc(sizeof(*ring));
	struct weave *weave = context;

	(void)number;
	ring->description = json_incref(description);
	ring->thread = json_string_value(json_object_get(description, "thread")) ?: "";
	ring->stages = json_object_get(description, "stages");
	for (size_t i = 0; i < LSK_MIN(json_array_size(tags), LSK_STAMP_MAX_TAGS); i++)
		ring->tags[i].name = lsk_tag_declaration_parse(
			json_string_value(json_array_get(tags, i)) ?: "", &ring->tags[i].type);
	lsk_vec_push(&weave->rings, ring);
	lsk_matcher_add_ring(&weave->matcher, description);
	return 0;
}

static void step_add(struct lsk_woven_message *message, const struct ring *ring, const char *stage,
		     const struct lsk_stamp_event *stamp)
{
	size_t count = message->steps.count;
	uint64_t start = count ? message->steps.items[count - 1].end : message->begin;

	lsk_vec_push(&message->steps, (struct lsk_woven_step){ stage, ring->thread, stamp->cpu,
							       LSK_MAX(start, stamp->tsc) });
}

static void message_begin(struct weave *weave, const struct ring *ring,
			  const struct lsk_stamp_event *stamp)
{
	struct open_message *open =
		(struct open_message *)lsk_matcher_begin(&weave->matcher, stamp);
	struct lsk_woven_message *message = &open->message;

	message->id = stamp->id;
	message->begin = stamp->tsc;
	message->steps.count = message->tags.count = 0;
	if (stamp->kind == LSK_ENTRY_ARRIVAL) {
		message->begin = LSK_MIN(stamp->values[0], stamp->tsc);
		step_add(message, ring, LSK_STAGE_ARRIVAL, stamp);
	}
}

static void tag_set(struct lsk_woven_message *message, const struct lsk_tag *tag, uint64_t value)
{
	lsk_vec_for_each(known, &message->tags) {
		if (strcmp(known->tag->name, tag->name) == 0) {
			known->value = value;
			return;
		}
	}
	if (message->tags.count < LSK_TAGS_MAX)
		lsk_vec_push(&message->tags, (struct lsk_woven_tag){ tag, value });
}

/* Returns whether the message is over. */
static bool message_advance(struct weave *weave, struct open_message *open, const struct ring *ring,
			    const struct lsk_stamp_event *stamp)
{
	const char *stage = json_string_value(json_array_get(ring->stages, stamp->index));

	if (stamp->kind == LSK_ENTRY_TAG) {
		if (stamp->index < LSK_STAMP_MAX_TAGS && ring->tags[stamp->index].name)
			tag_set(&open->message, &ring->tags[stamp->index], stamp->values[0]);
		return false;
	}
	if (stamp->kind == LSK_ENTRY_CANCEL || !stage || open->message.steps.count == LSK_STEPS_MAX)
		return true;

	open->match.last_ring = stamp->ring;
	step_add(&open->message, ring, stage, stamp);
	if (stamp->kind == LSK_ENTRY_END)
		weave->handlers->message(weave->context, &open->message);
	return stamp->kind == LSK_ENTRY_END;
}

static int stamp_take(void *context, const struct lsk_stamp_event *stamp)
{
	struct weave *weave = context;
	const struct ring *ring = weave->rings.items[stamp->ring];
	struct lsk_match *match;

	events_take(weave, stamp->tsc);
	if (stamp->kind == LSK_ENTRY_BEGIN || stamp->kind == LSK_ENTRY_ARRIVAL) {
		message_begin(weave, ring, stamp);
	} else if (stamp->kind == LSK_ENTRY_GAP) {
		weave->handlers->gap(weave->context, ring->thread,
				     LSK_MIN(stamp->values[0], stamp->tsc), stamp->tsc);
	} else {
		match = lsk_matcher_find(&weave->matcher, stamp);
		if (match && message_advance(weave, (struct open_message *)match, ring, stamp))
			lsk_matcher_end(&weave->matcher, match);
	}
	return 0;
}

static void message_release(struct lsk_match *match)
{
	struct open_message *open = (struct open_message *)match;

	lsk_vec_free(&open->message.steps);
	lsk_vec_free(&open->message.tags);
}

static void weave_free(struct weave *weave)
{
	if (weave->timeline)
		lsk_timeline_free(weave->timeline);
	lsk_matcher_free(&weave->matcher, message_release);
	lsk_vec_for_each(ring, &weave->rings) {
		for (size_t i = 0; i < LSK_STAMP_MAX_TAGS; i++)
			free((*ring)->tags[i].name);
		json_decref((*ring)->description);
		free(*ring);
	}
	lsk_vec_free(&weave->rings);
}

int lsk_weave(struct lsk_stream *stream, struct lsk_symbols *symbols,
	      const struct lsk_weave_handlers *handlers, void *context)
{
	static const struct lsk_stamp_handlers stamp_handlers = { ring_take, stamp_take };
	const struct lsk_description *description = lsk_stream_description(stream);
	struct weave weave = {
		.stream = stream, .symbols = symbols, .handlers = handlers, .context = context
	};
	int err;

	if (description->kernel_events & LSK_KEVENT_SCHED) {
		weave.timeline = lsk_timeline_new(handlers->span, context);
		lsk_timeline_describe(weave.timeline, description);
	}
	lsk_matcher_init(&weave.matcher, sizeof(struct open_message), NULL, NULL);
	lsk_symbols_rewind(symbols);
	lsk_stream_select(stream, LSK_EVENTS_ALL);
	weave.next = lsk_stream_next(stream);

	err = lsk_stream_read_stamps(stream, &stamp_handlers, &weave);
	events_take(&weave, UINT64_MAX);
	if (weave.timeline)
		lsk_timeline_finish(weave.timeline, description->stop_time);
	weave_free(&weave);
	return err;
}
