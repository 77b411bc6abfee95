/* SPDX-License-Identifier: GPL-2.0 */
/* A live capture. The calling thread records, and another one shows it, so that neither waits. */
#ifndef LSK_COMMANDS_TOP_RUN_H
#define LSK_COMMANDS_TOP_RUN_H

#include "commands/top/buckets.h"
#include "commands/top/window.h"

enum lsk_top_phase {
	LSK_TOP_RUNNING,
	LSK_TOP_ENDED,	 /* By itself: what was measured has exited. */
	LSK_TOP_STOPPED, /* By a signal, a key or an error. */
};

/* Fill in the first part, and leave the rest zero. */
struct lsk_top {
	struct lsk_request request;
	uint64_t interval_ns;
	uint64_t keep_ns;
	struct lsk_window_reader window; /* Only its @slow. */
	/* On its own thread. The capture stops when it returns. */
	int (*show)(struct lsk_top *top);
	void *context;

	/* These are that thread's, as of its last lsk_top_refresh(). */
	struct lsk_buckets buckets;
	struct lsk_cpu_reading reading;
	int64_t due_us;

	GMutex lock;
	GCond changed;
	GThread *thread;
	enum lsk_top_phase phase;
	struct lsk_cpu_reading latest;
	int64_t started_us;
	int64_t latest_us;
	bool is_shown;
	int failure;
	char *failure_message;
};

/* Returns the command's status, or an error. */
int lsk_top_run(struct lsk_top *top);

/* For @show. Waits until the next refresh is due or the capture is over, or with @peeks not at all. */
enum lsk_top_phase lsk_top_wait(struct lsk_top *top, bool peeks);
int lsk_top_refresh(struct lsk_top *top, enum lsk_top_phase phase);

#endif
