/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What happened inside the slow messages, and inside enough typical ones to compare them with.
 * Each step of such a message is a time window, which collects one thread's spans and samples.
 */
#ifndef LSK_COMMANDS_TAIL_CAUSES_EVIDENCE_H
#define LSK_COMMANDS_TAIL_CAUSES_EVIDENCE_H

#include "commands/tail/result.h"

#define LSK_WINDOW_LEFT_CPU  0x01 /* Before its counters were read. */
#define LSK_WINDOW_LOST	     0x02
#define LSK_WINDOW_THROTTLED 0x04 /* Which stops the counters too. */

enum lsk_window_role {
	LSK_WINDOW_STEP,
	LSK_WINDOW_STALL,  /* A culprit's time. */
	LSK_WINDOW_HOLDER, /* A culprit's wait for a lock, on the thread that had that. */
};

struct lsk_window {
	const struct lsk_step *step;
	uint64_t start;
	uint64_t end;
	uint64_t read_end;   /* When its counters had been read. */
	uint64_t seen;	     /* Ticks that spans cover. */
	uint64_t seen_until; /* How far spans reach from its start without a break. */
	uint32_t owner;	     /* The index of its examined message, or of its stall. */
	uint32_t shares;     /* The first of its list, plus 1. */
	uint32_t hits;	     /* The same. */
	uint32_t spots;
	uint32_t focus_spans;
	uint16_t flags;
	uint16_t role;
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
	const struct lsk_cause
		*cause; /* A kernel event or a system call that they are in, or NULL. */
	uint64_t samples;
	uint64_t events; /* The sum of their periods. */
	uint64_t longest_period;
	uint32_t event;
	uint32_t next;
	bool exact;
	bool in_rest; /* In the time that no kernel event took. */
};

/* The waits or faults of one cause and stack in one window. A fault's stack has one frame. */
struct lsk_spot {
	const struct lsk_stack *stack;
	const struct lsk_cause *cause;
	uint64_t ticks;
	uint32_t next;
};

/* A message that is examined. Its windows lie together, in the order of its steps. */
struct lsk_examined {
	const struct lsk_message *message;
	struct lsk_slow_message *slow; /* NULL for a typical one. */
	struct lsk_window *windows;
	struct lsk_focus *focus; /* Or NULL. */
};

struct lsk_stall {
	struct lsk_culprit *culprit;
	struct lsk_window window;
	/* The longest wait in it that has a stack, and who had the lock if it was for one. */
	struct lsk_window wait;
	uint32_t holder;
};

/* One span in a message that has a focus. A window's list has the latest first. */
struct lsk_focus_span {
	const struct lsk_stack *stack; /* Or NULL. */
	struct lsk_timeline_part part;
	uint32_t next;
};

struct lsk_evidence {
	struct lsk_tail *tail;
	struct lsk_reader *reader;		      /* NULL without a capture. */
	LSK_VEC(const struct lsk_event_cost *) costs; /* By event. Each may be NULL. */
	LSK_VEC(struct lsk_examined) examined;
	LSK_VEC(struct lsk_window) windows;
	LSK_VEC(struct lsk_stall) stalls;
	LSK_VEC(struct lsk_share) shares;
	LSK_VEC(struct lsk_hit) hits;
	LSK_VEC(struct lsk_spot) spots;
	LSK_VEC(struct lsk_focus_span) focus_spans;
	struct lsk_names cause_names;
};

/* Chooses the messages to examine, and of those the ones that get a focus. */
void lsk_evidence_pick(struct lsk_evidence *evidence, struct lsk_tail *tail);
/* Once the culprits are known. */
void lsk_evidence_gather(struct lsk_evidence *evidence, struct lsk_reader *reader);
void lsk_evidence_free(struct lsk_evidence *evidence);

/* Each fills in its part of the result. Call them in this order. */
void lsk_evidence_average_counters(struct lsk_evidence *evidence);
void lsk_evidence_rank_causes(struct lsk_evidence *evidence);
void lsk_evidence_form_groups(struct lsk_evidence *evidence);
void lsk_evidence_pool_samples(struct lsk_evidence *evidence);

/* Each reads the capture once. The second is for the stalls that still have a holder. */
void lsk_evidence_fill_windows(struct lsk_evidence *evidence);
void lsk_evidence_fill_holders(struct lsk_evidence *evidence);

/* The one cause of this name. */
struct lsk_cause *lsk_evidence_cause(struct lsk_evidence *evidence, enum lsk_cause_kind kind,
				     const char *name);
/* Whether its counters counted its thread alone and without a pause, until they were read. */
bool lsk_window_is_counted(const struct lsk_window *window);
/* Its ticks that no kernel event took. */
uint64_t lsk_window_rest(const struct lsk_evidence *evidence, const struct lsk_window *window);

/* Then its thread works on other messages. */
static inline bool lsk_window_is_queued(const struct lsk_window *window)
{
	return window->role == LSK_WINDOW_STEP && (window->step->flags & LSK_STEP_QUEUED);
}

#define lsk_window_for_each(item, evidence, window, list)                                 \
	for (typeof(*(evidence)->list.items) *item =                                      \
		     (window)->list ? &(evidence)->list.items[(window)->list - 1] : NULL; \
	     item; item = item->next ? &(evidence)->list.items[item->next - 1] : NULL)

#endif
