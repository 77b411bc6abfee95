/* SPDX-License-Identifier: GPL-2.0 */
/* Assembles messages from stamps that come in time order. It holds only those in flight. */
#ifndef LSK_FORMAT_STAMPS_ASSEMBLER_H
#define LSK_FORMAT_STAMPS_ASSEMBLER_H

#include <sys/queue.h>

#include "base/containers/map.h"
#include "format/stamps/decoder.h"

#define LSK_TAGS_MAX  16
#define LSK_STEPS_MAX 1024
/* Years at any clock rate, and so small that sums over a message cannot wrap. */
#define LSK_STEP_TICKS_MAX (1ULL << 53)

/* The stage from a message's arrival time to its first stamp. No ring declares it. */
#define LSK_STAGE_ARRIVAL      UINT8_MAX
#define LSK_STAGE_ARRIVAL_NAME "arrival"

#define LSK_STEP_QUEUED	 0x01 /* It began in another thread, or before the message was seen. */
#define LSK_STEP_COUNTED 0x02 /* Counters were read at both its ends, on one CPU. */

/* One pass through a stage. It begins where the one before it ends. */
struct lsk_stamped_step {
	const struct lsk_stamp_thread *thread; /* That ended it. */
	uint64_t end;
	int cpu;
	uint8_t stage; /* Among the thread's, or LSK_STAGE_ARRIVAL. */
	uint8_t flags;
};

struct lsk_stamped_tag {
	const struct lsk_stamp_thread *thread; /* That set it. */
	unsigned int index;		       /* Among the thread's. */
	uint64_t value;
};

enum lsk_message_state {
	LSK_MESSAGE_IN_FLIGHT,
	LSK_MESSAGE_ENDED,
	LSK_MESSAGE_CANCELLED,
	LSK_MESSAGE_INVALID, /* It has an undeclared stage, or is past a limit. */
};

struct lsk_stamped_message {
	enum lsk_message_state state;
	uint64_t id;
	uint64_t number; /* How many began before it. */
	uint64_t begin;
	uint64_t end; /* So far. */
	LSK_VEC(struct lsk_stamped_step) steps;
	LSK_VEC(struct lsk_stamped_tag) tags;
	/* For each counted step: the ticks from its end to the reading, then each counter's growth. */
	LSK_VEC(uint64_t) counts;
	uint64_t user[2]; /* The caller's. */

	/* The rest is the assembler's. */
	const struct lsk_stamp_thread *first_thread;
	const struct lsk_stamp_thread *last_thread;
	int last_cpu;
	bool has_reading;
	uint64_t reading[LSK_COUNTERS_MAX];
	struct lsk_stamped_message *same_id; /* The next younger one. */
	TAILQ_ENTRY(lsk_stamped_message) link;
};

struct lsk_assembler {
	/* The caller may set these three after lsk_assembler_init(). */
	bool times_only; /* Messages get no steps and no tags. */
	/* Told of a message that is dropped without an end, because another takes its place. */
	void (*evict)(void *context, const struct lsk_stamped_message *message);
	void *context;

	uint64_t begun;
	uint64_t ambiguous;  /* Stamps that fitted several messages. */
	uint64_t disordered; /* Stamps with a time before their message's previous one. */

	struct lsk_map by_id; /* The oldest of each. */
	struct lsk_stamped_message
		*recent; /* One of those, since the next stamp is often its too. */
	TAILQ_HEAD(lsk_stamped_messages, lsk_stamped_message) by_age;
	struct lsk_stamped_messages spare;
	size_t count;
};

void lsk_assembler_init(struct lsk_assembler *assembler);
void lsk_assembler_free(struct lsk_assembler *assembler);
/*
 * Adds @stamp to its message and returns that, or NULL if it belongs to none. A message that is no
 * longer in flight is valid until the next call.
 */
struct lsk_stamped_message *lsk_assembler_add(struct lsk_assembler *assembler,
					      const struct lsk_stamp_event *stamp);

static inline bool lsk_stamp_begins_message(const struct lsk_stamp_event *stamp)
{
	return stamp->kind == LSK_ENTRY_BEGIN || stamp->kind == LSK_ENTRY_ARRIVAL;
}

static inline const char *lsk_stamped_step_name(const struct lsk_stamped_step *step)
{
	if (step->stage == LSK_STAGE_ARRIVAL)
		return LSK_STAGE_ARRIVAL_NAME;
	return step->thread->stages[step->stage];
}

#endif
