/* SPDX-License-Identifier: GPL-2.0 */
/* Where threads waited off their CPUs, and what interrupted them while they were on one. */
#ifndef LSK_COMMANDS_OFFCPU_OFFCPU_H
#define LSK_COMMANDS_OFFCPU_OFFCPU_H

#include "base/containers/intern.h"
#include "query/span_names.h"

enum lsk_wait_state {
	LSK_WAIT_BLOCKED,
	LSK_WAIT_RUNNABLE,
	/* The wake-up was not seen, or events were lost. */
	LSK_WAIT_UNKNOWN,
	LSK_WAIT_STATES
};

/* Times are in the file's ticks. */
struct lsk_durations {
	uint64_t count;
	uint64_t ticks;
	uint64_t longest;
	uint64_t last; /* The latest one so far, which may come in pieces. */
};

struct lsk_offcpu_thread {
	uint32_t pid;
	uint32_t tid;
	const char *name;
	uint64_t on_cpu;
	uint64_t off_cpu[LSK_WAIT_STATES];
	uint64_t switches;
};

struct lsk_offcpu_wait {
	const struct lsk_offcpu_thread *thread;
	enum lsk_wait_state state;
	const char *reason;
	const struct lsk_stack *stack; /* NULL if it has none. */
	struct lsk_durations time;
	/* Who ended most of a blocked wait's time, or had the CPU for most of a runnable one's. */
	const char *by;
	uint64_t by_ticks;
};

struct lsk_interruption {
	int cpu;
	enum lsk_cause_kind kind;
	const char *name;
	struct lsk_durations time;
	bool timed;	/* An SMI is not. */
	double percent; /* Of the time that the threads had this CPU or were preempted on it. */
};

struct lsk_offcpu {
	const struct lsk_description *description;
	double ns_per_tick;
	LSK_VEC(struct lsk_offcpu_thread *) threads;	  /* Longest off their CPUs first. */
	LSK_VEC(struct lsk_offcpu_wait *) waits;	  /* Longest first. */
	LSK_VEC(struct lsk_interruption *) interruptions; /* By CPU, then longest first. */

	uint64_t off_cpu[LSK_WAIT_STATES];
	uint64_t unwoken; /* The part of the unknown time that lacks only its wake-up. */
	uint64_t with_stack;
	uint64_t with_cut_stack;
	uint64_t hidden; /* By the stream's filter. */
	uint64_t lost_events;
	struct lsk_intern texts;
};

/*
 * Of the recorded processes and their descendants, unless @all is set or the stream's filter names
 * threads. The result points into @stream and @symbols. It fails without the scheduler's events.
 */
int lsk_offcpu_read(struct lsk_offcpu *offcpu, struct lsk_reader *reader, bool all);
void lsk_offcpu_free(struct lsk_offcpu *offcpu);

extern const char *const lsk_wait_state_names[LSK_WAIT_STATES];

/* How many of the innermost frames are only the tracing that took the stack. */
size_t lsk_wait_stack_tracing(const struct lsk_stack *stack);
/* The innermost frame worth naming: the program's call into libc, or the scheduler's caller. */
size_t lsk_wait_stack_place(const struct lsk_stack *stack);

#endif
