/* SPDX-License-Identifier: GPL-2.0 */
/* One run of the checks, and its results. */
#ifndef LSK_COMMANDS_SELFTEST_SELFTEST_H
#define LSK_COMMANDS_SELFTEST_SELFTEST_H

#include "commands/selftest/overhead.h"

struct lsk_check_result {
	const char *name;
	int cpu;
	enum lsk_outcome outcome;
	char *detail;
};

/* Zero it, then fill in the first part. */
struct lsk_selftest {
	int cpu;		  /* -1 for the last of each kind of core. */
	const char *const *names; /* The checks to run, ending with NULL. None is all. */
	bool wants_overhead;
	void (*announce)(const char *what);

	LSK_VEC(struct lsk_cpu_caps) cpus;
	uint32_t tsc_khz;
	uint32_t features;
	LSK_VEC(struct lsk_check_result) results;
	unsigned int outcomes[LSK_OUTCOMES];
	lsk_overhead_vec overheads;
};

/* Fails if the module cannot be used. */
int lsk_selftest_prepare(struct lsk_selftest *test);
/* Fails if the overhead could not be measured. The results of the checks then still stand. */
int lsk_selftest_run(struct lsk_selftest *test);
void lsk_selftest_free(struct lsk_selftest *test);

#endif
