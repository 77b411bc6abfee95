/* SPDX-License-Identifier: GPL-2.0 */
/* One run of the checks, and its results. */
#ifndef LSK_COMMANDS_SELFTEST_SELFTEST_H
#define LSK_COMMANDS_SELFTEST_SELFTEST_H

#include "commands/selftest/overhead.h"

struct lsk_check_run {
	const char *driver; /* NULL if it was not run. */
	enum lsk_outcome outcome;
	char *detail;
};

struct lsk_check_result {
	const char *name;
	int cpu;
	struct lsk_check_run own;
	struct lsk_check_run peer; /* Linux's driver, beside the module. */
};

typedef LSK_VEC(struct lsk_subject) lsk_subject_vec;

/* Zero it, then fill in the first part. */
struct lsk_selftest {
	int cpu;		       /* -1 for the last of each kind of core. */
	const char *const *names;      /* The checks to run, ending with NULL. None is all. */
	enum lsk_driver_choice driver; /* LSK_DRIVER_AUTO is both. */
	bool wants_overhead;
	void (*announce)(const char *what);

	lsk_subject_vec subjects;
	lsk_subject_vec peers; /* The same CPUs under Linux's driver, or none. */
	char *peers_absence;   /* Why Linux's driver could not be opened, or NULL. */
	uint32_t tsc_khz;
	uint32_t features;
	LSK_VEC(struct lsk_check_result) results;
	unsigned int outcomes[LSK_OUTCOMES];
	lsk_overhead_vec overheads;
};

/* Fails if no driver can be used. */
int lsk_selftest_prepare(struct lsk_selftest *test);
/* Fails if the overhead could not be measured. The results of the checks then still stand. */
int lsk_selftest_run(struct lsk_selftest *test);
/* What the two runs of a check say of the module, or NULL if there are not two. */
const char *lsk_check_compare(const struct lsk_check_result *result);
void lsk_selftest_free(struct lsk_selftest *test);

#endif
