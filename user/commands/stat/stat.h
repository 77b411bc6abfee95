/* SPDX-License-Identifier: GPL-2.0 */
/* Counts as 'stat' reports them: scaled, averaged over runs, and with the rates that they imply. */
#ifndef LSK_COMMANDS_STAT_STAT_H
#define LSK_COMMANDS_STAT_STAT_H

#include "pmu/readout.h"

/* A mean and its spread, by Welford's method. All zeroes is empty. */
struct lsk_mean {
	unsigned int count;
	double value;
	double squares;
};

struct lsk_stat_row {
	const struct lsk_evsel *evsel;
	const struct lsk_core *core; /* The first kind for a software event, which is of all. */
	int cpu;		     /* -1 for the sum of all. */
	struct lsk_counted_thread thread; /* All zeroes for the sum of all. */
	double time;			  /* The end of the interval, in seconds. */
	struct lsk_mean count;		  /* Scaled. Empty if it was never scheduled. */
	struct lsk_mean raw;
	struct lsk_mean share;
	struct lsk_mean seconds; /* For which the target was on this kind of core. */
	double rate;
	const char *rate_unit; /* NULL if there is no rate. */
};

/* All zeroes is empty. */
struct lsk_stat {
	const struct lsk_evlist *list;
	LSK_VEC(struct lsk_stat_row) rows;
	struct lsk_mean seconds;
	struct lsk_mean user_seconds; /* These two are empty unless a command was measured. */
	struct lsk_mean system_seconds;
	size_t next_row;
};

/* Appends rows in the first run. Later runs must add the same CPUs in the same order. */
void lsk_stat_add(struct lsk_stat *stat, const struct lsk_readouts *readouts);
/* Ends the run that @last is of, and works out the rates. */
void lsk_stat_end_run(struct lsk_stat *stat, const struct lsk_readouts *last);
void lsk_stat_add_times(struct lsk_stat *stat, double cpu_seconds, double system_seconds);
void lsk_stat_free(struct lsk_stat *stat);

/* The standard error of the mean, as a percentage of it. NAN for fewer than two values. */
double lsk_mean_spread_percent(const struct lsk_mean *mean);

#endif
