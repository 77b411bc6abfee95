// SPDX-License-Identifier: GPL-2.0
#include "format/stamps/assembler.h"

#include <string.h>

/* Past this, the oldest message in flight is taken to have no end. */
#define IN_FLIGHT_MAX (1U << 18)
/* More messages of one id than this were left behind by threads that have exited. */
#define SAME_ID_MAX 256

void lsk_assembler_init(struct lsk_assembler *assembler)
{
	*assembler = (struct lsk_assembler){ 0 };
	TAILQ_INIT(&assembler->by_age);
	TAILQ_INIT(&assembler->spare);
}

void lsk_assembler_free(struct lsk_assembler *assembler)
{
	struct lsk_stamped_message *message, *next;

	TAILQ_CONCAT(&assembler->spare, &assembler->by_age, link);
	for (message = TAILQ_FIRST(&assembler->spare); message; message = next) {
		next = TAILQ_NEXT(message, link);
		lsk_vec_free(&message->steps);
		lsk_vec_free(&message->tags);
		lsk_vec_free(&message->counts);
		free(message);
	}
	lsk_map_free(&assembler->by_id);
}

/* Workers that each count from 0 share ids, so prefer the stamp's own thread, then its process. */
static struct lsk_stamped_message *message_find(struct lsk_assembler *assembler,
						const struct lsk_stamp_event *stamp)
{
	struct lsk_stamped_message *oldest, *near = NULL;
	unsigned int nr_near = 0;

	if (!assembler->recent || assembler->recent->id != stamp->id)
		assembler->recent = lsk_map_pointer(&assembler->by_id, stamp->id);
	oldest = assembler->recent;
	if (!oldest || !oldest->same_id)
		return oldest;
	for (struct lsk_stamped_message *message = oldest; message; message = message->same_id) {
		if (message->last_thread == stamp->thread)
			return message;
		if (message->last_thread->pid == stamp->thread->pid && !nr_near++)
			near = message;
	}
	assembler->ambiguous += nr_near != 1;
	return near ?: oldest;
}

static void message_remove(struct lsk_assembler *assembler, struct lsk_stamped_message *message)
{
	struct lsk_map_entry *entry = lsk_map_find(&assembler->by_id, message->id);
	struct lsk_stamped_message *older = entry->pointer;

	if (older != message) {
		while (older->same_id != message)
			older = older->same_id;
		older->same_id = message->same_id;
	} else if (message->same_id) {
		entry->pointer = message->same_id;
	} else {
		lsk_map_remove(&assembler->by_id, message->id);
	}
	TAILQ_REMOVE(&assembler->by_age, message, link);
	TAILQ_INSERT_HEAD(&assembler->spare, message, link);
	assembler->recent = NULL;
	assembler->count--;
}

/* A thread that begins an id again has given up the earlier message. */
static void room_make(struct lsk_assembler *assembler, const struct lsk_stamp_event *stamp)
{
	struct lsk_stamped_message *message = lsk_map_pointer(&assembler->by_id, stamp->id);
	unsigned int count = 0;

	while (message && message->first_thread != stamp->thread && ++count < SAME_ID_MAX)
		message = message->same_id;
	if (!message && assembler->count == IN_FLIGHT_MAX)
		message = TAILQ_FIRST(&assembler->by_age);
	if (!message)
		return;
	if (assembler->evict)
		assembler->evict(assembler->context, message);
	message_remove(assembler, message);
}

static struct lsk_stamped_message *message_insert(struct lsk_assembler *assembler, uint64_t id)
{
	struct lsk_map_entry *entry = lsk_map_insert(&assembler->by_id, id);
	struct lsk_stamped_message *message = TAILQ_FIRST(&assembler->spare);
	struct lsk_stamped_message *older = entry->pointer;

	if (message)
		TAILQ_REMOVE(&assembler->spare, message, link);
	else
		message = lsk_alloc(sizeof(*message));
	TAILQ_INSERT_TAIL(&assembler->by_age, message, link);
	assembler->count++;
	message->id = id;
	message->same_id = NULL;

	while (older && older->same_id)
		older = older->same_id;
	if (older)
		older->same_id = message;
	else
		entry->pointer = message;
	assembler->recent = entry->pointer;
	return message;
}

static bool stamp_has_reading(const struct lsk_stamp_event *stamp)
{
	return stamp->nr_reading > 1 && stamp->nr_reading == stamp->thread->nr_counters + 1;
}

static inline void reading_keep(struct lsk_stamped_message *message,
				const struct lsk_stamp_event *stamp)
{
	message->last_thread = stamp->thread;
	message->last_cpu = stamp->cpu;
	message->has_reading = stamp_has_reading(stamp);
	if (message->has_reading)
		memcpy(message->reading, stamp->reading + 1,
		       stamp->thread->nr_counters * sizeof(*message->reading));
}

/* Returns whether the step that ends at @stamp was counted. */
static bool counts_add(struct lsk_stamped_message *message, const struct lsk_stamp_event *stamp)
{
	const struct lsk_stamp_thread *thread = stamp->thread;
	const uint64_t *reading = stamp->reading + 1;

	if (!stamp_has_reading(stamp) || stamp->cpu != message->last_cpu)
		return false;
	/* Counters stand still for a thread that the module does not follow. */
	if (memcmp(message->reading, reading, thread->nr_counters * sizeof(*reading)) == 0)
		return false;
	lsk_vec_push(&message->counts, LSK_MIN(stamp->reading[0], LSK_STEP_TICKS_MAX));
	for (size_t i = 0; i < thread->nr_counters; i++)
		lsk_vec_push(&message->counts,
			     (reading[i] - message->reading[i]) & thread->counter_mask);
	return true;
}

static inline void step_add(struct lsk_assembler *assembler, struct lsk_stamped_message *message,
			    const struct lsk_stamp_event *stamp, unsigned int stage)
{
	uint8_t flags = 0;

	assembler->disordered += stamp->tsc < message->end && message->steps.count;
	message->end = LSK_MAX(message->end, stamp->tsc);
	if (!assembler->times_only) {
		if (stage == LSK_STAGE_ARRIVAL || stamp->thread != message->last_thread)
			flags = LSK_STEP_QUEUED;
		else if (message->has_reading && counts_add(message, stamp))
			flags = LSK_STEP_COUNTED;
		lsk_vec_push(&message->steps,
			     (struct lsk_stamped_step){ stamp->thread, message->end, stamp->cpu,
							stage, flags });
	}
	reading_keep(message, stamp);
}

static struct lsk_stamped_message *message_begin(struct lsk_assembler *assembler,
						 const struct lsk_stamp_event *stamp)
{
	bool arrived = stamp->kind == LSK_ENTRY_ARRIVAL;
	struct lsk_stamped_message *message;

	room_make(assembler, stamp);
	message = message_insert(assembler, stamp->id);
	message->state = LSK_MESSAGE_IN_FLIGHT;
	message->number = assembler->begun++;
	message->begin = arrived ? LSK_MIN(stamp->values[0], stamp->tsc) : stamp->tsc;
	message->end = message->begin;
	message->steps.count = message->tags.count = message->counts.count = 0;
	message->first_thread = stamp->thread;
	if (arrived)
		step_add(assembler, message, stamp, LSK_STAGE_ARRIVAL);
	else
		reading_keep(message, stamp);
	return message;
}

static void tag_set(struct lsk_stamped_message *message, const struct lsk_stamp_event *stamp)
{
	const struct lsk_stamped_tag tag = { stamp->thread, stamp->index, stamp->values[0] };

	if (tag.index >= tag.thread->nr_tags)
		return;
	lsk_vec_for_each(known, &message->tags) {
		if (known->thread->tags[known->index].name == tag.thread->tags[tag.index].name) {
			known->value = tag.value;
			return;
		}
	}
	if (message->tags.count < LSK_TAGS_MAX)
		lsk_vec_push(&message->tags, tag);
}

static bool step_is_valid(const struct lsk_stamped_message *message,
			  const struct lsk_stamp_event *stamp)
{
	return stamp->index < stamp->thread->nr_stages && message->steps.count < LSK_STEPS_MAX &&
	       LSK_MAX(stamp->tsc, message->end) - message->begin <= LSK_STEP_TICKS_MAX;
}

struct lsk_stamped_message *lsk_assembler_add(struct lsk_assembler *assembler,
					      const struct lsk_stamp_event *stamp)
{
	struct lsk_stamped_message *message;

	if (stamp->kind == LSK_ENTRY_RING || stamp->kind == LSK_ENTRY_GAP)
		return NULL;
	if (lsk_stamp_begins_message(stamp))
		return message_begin(assembler, stamp);
	message = message_find(assembler, stamp);
	if (!message)
		return NULL;

	if (stamp->kind == LSK_ENTRY_TAG) {
		if (!assembler->times_only)
			tag_set(message, stamp);
	} else if (stamp->kind == LSK_ENTRY_CANCEL) {
		message->state = LSK_MESSAGE_CANCELLED;
	} else if (!step_is_valid(message, stamp)) {
		message->state = LSK_MESSAGE_INVALID;
	} else {
		step_add(assembler, message, stamp, stamp->index);
		if (stamp->kind == LSK_ENTRY_END)
			message->state = LSK_MESSAGE_ENDED;
	}
	if (message->state != LSK_MESSAGE_IN_FLIGHT)
		message_remove(assembler, message);
	return message;
}
