/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What happened inside the slow messages, and inside enough typical ones to compare them with.
 * Each step of such a message is a time window, which collects one thread's spans and samples.
 */
#ifndef LSK_COMMANDS_TAIL_CAUSES_EVIDENCE_H
#define LSK_COMMANDS_TAIL_CAUSES_EVIDENCE_H

#include "commands/tail/result.h"

#define LSK_WINDOW_LEFT_CPU 0x01 /* Before its counters were read. */
#define LSK_WINDOW_LOST	    0x02

struct lsk_window {
	const struct lsk_step *step;
	uint64_t start;
	uint64_t end;
	uint64_t read_end;   /* When its counters had been read. */
	uint64_t seen;	     /* Ticks that spans cover. */
	uint64_t seen_until; /* How far spans reach from its start without a break. */
	uint32_t examined;   /* The index of its message. */
	uint32_t shares;     /* The first of its list, plus 1. */
	uint32_t hits;	     /* The same. */
	uint32_t flags;
};

/* All the time that one cause took of one window. */
struct lsk_share {
	uint64_t ticks;
	uint32_t cause;
	uint32_t next;
};

/* The samples of one event and stack in one window. */
struct lsk_hit {
	const struct lsk_stack *stack;
	uint64_t samples;
	uint64_t events; /* The sum of their periods. */
	uint64_t longest_period;
	uint32_t event;
	uint32_t next;
	bool exact;
};

/* A message that is examined. Its windows lie together, in the order of its steps. */
struct lsk_examined {
	const struct lsk_message *message;
	struct lsk_slow_message *slow; /* NULL for a typical one. */
	struct lsk_window *windows;
};

/* One span in the message whose timeline is wanted. */
struct lsk_focus_span {
	const struct lsk_window *window;
	struct lsk_timeline_part part;
};

struct lsk_evidence {
	struct lsk_tail *tail;
	LSK_VEC(struct lsk_examined) examined;
	LSK_VEC(struct lsk_window) windows;
	LSK_VEC(struct lsk_share) shares;
	LSK_VEC(struct lsk_hit) hits;
	LSK_VEC(struct lsk_focus_span) focus;
	struct lsk_names cause_names;
};

void lsk_evidence_gather(struct lsk_evidence *evidence, struct lsk_tail *tail,
			 struct lsk_reader *reader);
void lsk_evidence_free(struct lsk_evidence *evidence);

/* Each fills in its part of the result. Call them in this order. */
void lsk_evidence_average_counters(struct lsk_evidence *evidence);
void lsk_evidence_rank_causes(struct lsk_evidence *evidence);
void lsk_evidence_pool_samples(struct lsk_evidence *evidence);

/* The one cause of this name. */
struct lsk_cause *lsk_evidence_cause(struct lsk_evidence *evidence, enum lsk_cause_kind kind,
				     const char *name);
/* Whether its counters counted its thread alone, from its start until they were read. */
bool lsk_window_is_counted(const struct lsk_window *window);
/* Its ticks that no kernel event took. */
uint64_t lsk_window_rest(const struct lsk_evidence *evidence, const struct lsk_window *window);

#define lsk_window_for_each(item, evidence, window, list)                                 \
	for (typeof(*(evidence)->list.items) *item =                                      \
		     (window)->list ? &(evidence)->list.items[(window)->list - 1] : NULL; \
	     item; item = item->next ? &(evidence)->list.items[item->next - 1] : NULL)

#endif
