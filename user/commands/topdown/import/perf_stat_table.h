/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows that 'perf stat' printed for one run or interval, and which of them add up. Rows of
 * different CPUs, threads and cgroups do, but a cgroup's counts include those of the cgroups under
 * it, and an event that is in several groups is counted once for each.
 */
#ifndef LSK_COMMANDS_TOPDOWN_IMPORT_PERF_STAT_TABLE_H
#define LSK_COMMANDS_TOPDOWN_IMPORT_PERF_STAT_TABLE_H

#include "base/containers/intern.h"
#include "base/containers/vec.h"
#include "commands/topdown/import/perf_stat.h"

struct lsk_stat_row {
	const char *cgroup;
	const char *place;
	unsigned int kind;  /* Of core. */
	unsigned int event; /* The caller's number for it. */
	size_t order;
	double count;
	double share;
};

/* All zeroes is empty. */
struct lsk_stat_table {
	LSK_VEC(struct lsk_stat_row) rows;
	struct lsk_intern names;
	/* Otherwise it may be several: with -x and -j, nothing separates runs on standard error. */
	bool is_one_run;
};

struct lsk_stat_sum {
	double count;
	double shares;
	double difference; /* How far the event's other rows in the same run were from the count. */
	size_t rows;
};

/* For one kind of core. */
struct lsk_stat_sums {
	struct lsk_stat_sum *events;
	size_t places; /* How many rows an event has if it is missing nowhere. */
};

/* What was summed. */
struct lsk_stat_parts {
	size_t runs;
	size_t cgroups;
	size_t inner_cgroups; /* Left out, since another includes them. */
};

void lsk_stat_table_add(struct lsk_stat_table *table, const struct lsk_perf_stat_row *row,
			unsigned int kind, unsigned int event);
/* Adds the rows to @sums, which has one item for each kind of core, and empties the table. */
struct lsk_stat_parts lsk_stat_table_sum(struct lsk_stat_table *table, struct lsk_stat_sums *sums);
void lsk_stat_table_free(struct lsk_stat_table *table);

#endif
