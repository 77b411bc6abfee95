/* SPDX-License-Identifier: GPL-2.0 */
/* The process that runs a snippet, in user mode, each time that it is told to. */
#ifndef LSK_COMMANDS_BENCH_CHILD_H
#define LSK_COMMANDS_BENCH_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "commands/bench/harness.h"

#define LSK_BENCH_CODE_MAX (64U << 20)

/* Each long one has twice the copies of the short one before it. */
enum lsk_variant {
	LSK_SNIPPET_SHORT,
	LSK_SNIPPET_LONG,
	LSK_CHAIN_SHORT, /* Of dependent instructions that take a cycle each. */
	LSK_CHAIN_LONG,
	LSK_VARIANTS
};

#define LSK_CHAIN_COPIES 200

struct lsk_experiment {
	struct lsk_snippet snippet;
	uint64_t unroll;
	uint64_t loop; /* 0 for as many iterations as take some tens of microseconds. */
	int cpu;
	int scratch_register;
	uint64_t scratch_bytes;
	bool has_small_pages;
	/* May be NULL. It runs in the child, before any of the snippet. */
	void (*fill)(void *scratch, long long value);
	long long value;
};

struct lsk_child {
	pid_t pid; /* 0 once it is gone. */
	int socket;
};

struct lsk_timing {
	uint64_t begin; /* The TSC. */
	uint64_t end;
};

/* It forks, so no thread may be running. Stop @child whether or not this fails. */
int lsk_child_start(struct lsk_child *child, const struct lsk_experiment *experiment);
/* With @warms, it first runs once more, untimed. A fault or an endless loop fails it. */
int lsk_child_run(struct lsk_child *child, enum lsk_variant variant, uint64_t iterations,
		  bool warms, struct lsk_timing *timing);
/* A run can return before the child is back in read(), which would count for the next run. */
void lsk_child_await_sleep(const struct lsk_child *child);
void lsk_child_stop(struct lsk_child *child);

#endif
