/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns kernel events into spans: what each thread, and each CPU, did from when to when.
 *
 * Only the innermost activity has a span, so nested events count once: an interrupt cuts the
 * fault that it lands in. A thread's spans never overlap and come in time order, but each comes
 * only after it has ended, and those of different threads in any order. The spans that are
 * lsk_span_is_on_cpu() also cover their CPU's time. Time that no event covers has no span.
 *
 * The capture needs LSK_KEVENT_SCHED, without which nothing says whose time it was.
 */
#ifndef LSK_QUERY_TIMELINE_H
#define LSK_QUERY_TIMELINE_H

#include "query/filter.h"

enum lsk_span_kind {
	/* On a CPU. For an interrupt, the thread is the one that it held up. */
	LSK_SPAN_RUNNING,
	LSK_SPAN_IDLE,	  /* Thread 0. arg: the idle state, or LSK_SPAN_NO_ARG. */
	LSK_SPAN_SYSCALL, /* arg: its number. */
	LSK_SPAN_FAULT,
	LSK_SPAN_IRQ,	  /* arg: its number. */
	LSK_SPAN_VECTOR,  /* arg: enum lsk_vector. other: who sent it, if that is known. */
	LSK_SPAN_SOFTIRQ, /* arg: its number. */
	LSK_SPAN_NMI,

	/* Waiting for @cpu. other: who has it. If that is 0, arg: the idle state being left. */
	LSK_SPAN_RUNNABLE,
	/* arg: enum lsk_switch_reason, or LSK_SPAN_NO_ARG. other: who ended it, if a thread did. */
	LSK_SPAN_BLOCKED,
	/* Events were lost, so this may have been anything. */
	LSK_SPAN_LOST,
};

#define LSK_SPAN_NO_ARG 0xffffffffU

#define LSK_SPAN_FIRST	   0x01 /* The first piece of its activity: count these. */
#define LSK_SPAN_OWN	   0x02 /* An interrupt that the capture caused. */
#define LSK_SPAN_SHOOTDOWN 0x04 /* An interrupt that flushed the TLB for another CPU. */
#define LSK_SPAN_IN_FAULT  0x08 /* Inside a page fault, which @address and @ip describe. */
#define LSK_SPAN_MAJOR	   0x10 /* That fault needed I/O. */
#define LSK_SPAN_WOKEN	   0x20 /* RUNNABLE after a wake-up, not after a preemption. */
#define LSK_SPAN_BY_IRQ	   0x40 /* BLOCKED until an interrupt woke it. */
/* BLOCKED, but no wake-up was seen, so for some of it the thread was runnable or ran elsewhere. */
#define LSK_SPAN_UNWOKEN 0x80
#define LSK_SPAN_UNENDED 0x100 /* Still off its CPU when the events ended. */

struct lsk_span {
	uint64_t start; /* In the file's ticks. */
	uint64_t end;
	enum lsk_span_kind kind;
	unsigned int flags;
	int cpu;
	uint32_t pid; /* Each id may be LSK_ID_HIDDEN. */
	uint32_t tid;
	uint32_t arg;
	uint32_t other;
	uint32_t other_pid; /* Only for RUNNABLE. */
	uint64_t address;
	uint64_t ip;
};

static inline bool lsk_span_is_on_cpu(const struct lsk_span *span)
{
	return span->kind <= LSK_SPAN_NMI;
}

/* Whether the thread waits for a CPU that one of lowskid's threads has. */
static inline bool lsk_span_waits_for_recorder(const struct lsk_span *span,
					       const struct lsk_description *description)
{
	return span->kind == LSK_SPAN_RUNNABLE && span->other && description->own_pid &&
	       span->other_pid == description->own_pid;
}

/* Cuts @span to the time that @filter keeps. Returns whether it keeps any. */
bool lsk_span_filter(struct lsk_span *span, struct lsk_filter *filter);

typedef void lsk_span_sink(void *context, const struct lsk_span *span);

struct lsk_timeline;

struct lsk_timeline *lsk_timeline_new(const struct lsk_description *description,
				      lsk_span_sink *sink, void *context);
void lsk_timeline_free(struct lsk_timeline *timeline);

#define LSK_TIMELINE_EVENTS                                                \
	(LSK_EVENT_BIT(LSK_EVENT_KERNEL) | LSK_EVENT_BIT(LSK_EVENT_LOST) | \
	 LSK_EVENT_BIT(LSK_EVENT_GAP))

/* Takes those events in time order, and ignores others. */
void lsk_timeline_feed(struct lsk_timeline *timeline, const struct lsk_event *event);
/* Ends the open spans at @time, or at the last event if that is later. */
void lsk_timeline_finish(struct lsk_timeline *timeline, uint64_t time);

/* Such as "timer" and "NET_RX", or NULL for a number that has no name. */
const char *lsk_vector_name(uint32_t vector);
const char *lsk_softirq_name(uint32_t softirq);

#endif
