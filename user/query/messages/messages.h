/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whole messages, from stamps or from a CSV file, kept small enough for tens of millions. Messages
 * that went the same way share a path, and each adds only its times and its tags' values.
 */
#ifndef LSK_QUERY_MESSAGES_MESSAGES_H
#define LSK_QUERY_MESSAGES_MESSAGES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/intern.h"
#include "format/stamps/assembler.h"

#define LSK_STAGES_MAX 128

/* One pass through a stage. */
struct lsk_step {
	uint8_t stage;
	uint8_t flags;
	int16_t cpu;	 /* Where it ended, or -1. */
	uint32_t thread; /* Which thread ended it: an index, if there are threads. */
};

struct lsk_path {
	uint32_t tags; /* A bit for each that it has. */
	uint32_t nr_steps;
	struct lsk_step steps[];
};

struct lsk_message {
	uint64_t id;
	uint64_t begin;
	uint64_t ticks;
	uint32_t path;
	uint32_t data;
};

/* Distinct strings, numbered from 0. All zeroes is empty. */
struct lsk_names {
	LSK_VEC(const char *) list;
	struct lsk_intern index;
};

enum lsk_tag_type {
	LSK_TAG_NUMBER,
	LSK_TAG_PACKED, /* Up to eight characters. */
	LSK_TAG_NAMED,	/* An index into @names. */
};

struct lsk_tag {
	char *name;
	enum lsk_tag_type type;
	struct lsk_names names;
	LSK_VEC(double) numbers; /* The value of each name, if the names are numbers. */
};

struct lsk_message_thread {
	uint32_t pid;
	uint32_t tid;
	char *name;
};

struct lsk_messages {
	LSK_VEC(struct lsk_message) list; /* In the order of their beginnings. */
	double ns_per_tick;
	bool timed; /* All share one clock, so that the time between two means something. */
	/* Of the whole run, if @list is only its slow messages and a sample of the rest. */
	struct lsk_flight_summary *flight;

	double probe_ns; /* What each stamp cost, if they come from probes. Else 0. */

	struct lsk_names stages;
	struct lsk_names counters;
	struct lsk_tag tags[LSK_TAGS_MAX];
	unsigned int nr_tags;
	LSK_VEC(struct lsk_message_thread) threads;
	LSK_VEC(char) id_text; /* If it is not empty, ids are offsets into it. */

	/* With any of these three, it is unknown how many messages are missing. */
	bool cut_short;	    /* The file is cut or damaged. */
	uint64_t unreached; /* Rings that the recorder could not read. */
	uint64_t invalid;   /* Places where a ring's stamps were corrupt. */

	uint64_t dropped;    /* Stamps. */
	uint64_t incomplete; /* Messages that are left out, for lack of a stamp. */
	uint64_t disordered; /* Times that lay before one that they must have followed. */
	uint64_t early;	     /* Arrival times that lay after the stamp that gave them. */
	uint64_t ambiguous;  /* Stamps that fitted several messages in flight. */

	LSK_VEC(const struct lsk_path *) paths;
	struct lsk_intern path_index;
	LSK_VEC(char) path_key;
	uint32_t last_path;
	LSK_VEC(uint32_t) data;
};

uint32_t lsk_names_add(struct lsk_names *names, const char *name);
/* -1 if it is not there. */
int64_t lsk_names_find(const struct lsk_names *names, const char *name);
void lsk_names_free(struct lsk_names *names);

/* Each gives the index for a name, new or not, or fails past the limit. */
int lsk_messages_add_stage(struct lsk_messages *messages, const char *name);
int lsk_messages_add_tag(struct lsk_messages *messages, const char *name, enum lsk_tag_type type);

/* A message that is being put together. */
struct lsk_draft {
	uint32_t tags;
	uint64_t tag_values[LSK_TAGS_MAX];
	LSK_VEC(struct lsk_step) steps;
	/* For each step its ticks and, if it is counted, what lsk_step_cursor has after them. */
	LSK_VEC(uint64_t) values;
};

int lsk_messages_fill(struct lsk_messages *messages, struct lsk_message *message,
		      const struct lsk_draft *draft);
/* Sets @timed, and sorts the list by the beginnings. */
void lsk_messages_order(struct lsk_messages *messages);
void lsk_draft_free(struct lsk_draft *draft);
void lsk_messages_free(struct lsk_messages *messages);

static inline const struct lsk_path *lsk_message_path(const struct lsk_messages *messages,
						      const struct lsk_message *message)
{
	return messages->paths.items[message->path];
}

/* A value is one word, or all ones and then two. */
static inline uint64_t lsk_message_value_take(const uint32_t **at)
{
	const uint32_t *words = *at;

	/* As a branch, the next value's load need not wait for this one. */
	if (G_LIKELY(words[0] != UINT32_MAX)) {
		*at += 1;
		return words[0];
	}
	*at += 3;
	return words[1] | (uint64_t)words[2] << 32;
}

static inline bool lsk_message_tag(const struct lsk_messages *messages,
				   const struct lsk_message *message, unsigned int tag,
				   uint64_t *value)
{
	uint32_t tags = lsk_message_path(messages, message)->tags;
	const uint32_t *at = messages->data.items + message->data;

	if (!(tags >> tag & 1))
		return false;
	for (tags &= (1U << tag) - 1; tags; tags &= tags - 1)
		lsk_message_value_take(&at);
	*value = lsk_message_value_take(&at);
	return true;
}

/* The values of its steps, which follow those of its tags. */
static inline const uint32_t *lsk_message_steps(const struct lsk_messages *messages,
						const struct lsk_message *message)
{
	const uint32_t *at = messages->data.items + message->data;

	for (uint32_t tags = lsk_message_path(messages, message)->tags; tags; tags &= tags - 1)
		lsk_message_value_take(&at);
	return at;
}

struct lsk_step_cursor {
	const struct lsk_step *step;
	uint64_t start;
	uint64_t ticks;
	/* With LSK_STEP_COUNTED: how long after its end the counters were read, and their growth. */
	uint64_t read_delay;
	uint64_t counts[LSK_COUNTERS_MAX];

	const struct lsk_step *next;
	const struct lsk_step *end;
	const uint32_t *at;
	size_t nr_counters;
};

static inline void lsk_step_cursor_init(struct lsk_step_cursor *cursor,
					const struct lsk_messages *messages,
					const struct lsk_message *message)
{
	const struct lsk_path *path = lsk_message_path(messages, message);

	cursor->start = message->begin;
	cursor->ticks = 0;
	cursor->next = path->steps;
	cursor->end = path->steps + path->nr_steps;
	cursor->at = lsk_message_steps(messages, message);
	cursor->nr_counters = messages->counters.list.count;
}

static inline bool lsk_step_cursor_next(struct lsk_step_cursor *cursor)
{
	if (cursor->next == cursor->end)
		return false;
	cursor->step = cursor->next++;
	cursor->start += cursor->ticks;
	cursor->ticks = lsk_message_value_take(&cursor->at);
	cursor->read_delay = 0;
	if (cursor->step->flags & LSK_STEP_COUNTED) {
		cursor->read_delay = lsk_message_value_take(&cursor->at);
		for (size_t i = 0; i < cursor->nr_counters; i++)
			cursor->counts[i] = lsk_message_value_take(&cursor->at);
	}
	return true;
}

#define LSK_STAGE_WHOLE (-1)

/* The sum of the message's passes through @stage. False, and 0, if it made none. */
static inline bool lsk_message_stage_ticks(const struct lsk_messages *messages,
					   const struct lsk_message *message, int stage,
					   uint64_t *ticks)
{
	struct lsk_step_cursor cursor;
	bool passed = false;

	*ticks = stage == LSK_STAGE_WHOLE ? message->ticks : 0;
	if (stage == LSK_STAGE_WHOLE)
		return true;
	for (lsk_step_cursor_init(&cursor, messages, message); lsk_step_cursor_next(&cursor);) {
		if (cursor.step->stage == stage) {
			*ticks += cursor.ticks;
			passed = true;
		}
	}
	return passed;
}

/* Fills @column, which has room for every message, from those faster than @below that passed @stage. */
size_t lsk_messages_column(const struct lsk_messages *messages, int stage, uint64_t below,
			   uint64_t *column);

/* Both newly allocated. */
char *lsk_message_id_format(const struct lsk_messages *messages, const struct lsk_message *message);
char *lsk_tag_value_format(const struct lsk_tag *tag, uint64_t value);
/* The slowest message that has this id, or NULL, and how many have it. Or "slowest" of all. */
const struct lsk_message *lsk_messages_find(const struct lsk_messages *messages, const char *id,
					    size_t *count);

#endif
