/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a program's time. */
#ifndef LSK_QUERY_ACCOUNT_ENTRIES_H
#define LSK_QUERY_ACCOUNT_ENTRIES_H

#include "query/reader.h"

enum lsk_time_kind {
	LSK_TIME_USER,
	LSK_TIME_SYSCALL,
	LSK_TIME_FAULT,
	LSK_TIME_KERNEL, /* Interrupts, exec and exit, or what no sample shows. */
	/* Off the CPU. */
	LSK_TIME_LOCK,
	LSK_TIME_BLOCKED,
	LSK_TIME_RUNNABLE,
	LSK_TIME_KINDS
};

struct lsk_account_entry {
	enum lsk_time_kind kind;
	const struct lsk_stack *stack; /* NULL if it is not known. */
	double seconds;		       /* Of all threads together. */
	double percent;		       /* Of the wall time. */
	uint64_t samples;	       /* If not 0, @seconds is an estimate from so many. */
};

/* All zeroes is empty. */
struct lsk_account {
	struct lsk_symbols *symbols;
	double seconds;
	double cpu_seconds;
	double percents[LSK_TIME_KINDS];
	LSK_VEC(struct lsk_account_entry *) entries;
	double seconds_per_event;
	uint64_t faults;
	bool has_kernel_samples;
	struct lsk_map index;
};

/* Finds it, or adds it. */
struct lsk_account_entry *lsk_account_entry(struct lsk_account *account, enum lsk_time_kind kind,
					    const struct lsk_stack *stack);
void lsk_account_free(struct lsk_account *account);

static inline double lsk_account_kernel_percent(const struct lsk_account *account)
{
	const double *percents = account->percents;

	return percents[LSK_TIME_SYSCALL] + percents[LSK_TIME_FAULT] + percents[LSK_TIME_KERNEL];
}

static inline double lsk_account_waiting_percent(const struct lsk_account *account)
{
	const double *percents = account->percents;

	return percents[LSK_TIME_LOCK] + percents[LSK_TIME_BLOCKED] + percents[LSK_TIME_RUNNABLE];
}

#endif
