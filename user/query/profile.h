/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's samples, added up by event, thread and stack, and how far to trust them. */
#ifndef LSK_QUERY_PROFILE_H
#define LSK_QUERY_PROFILE_H

#include "query/reader.h"

struct lsk_tally {
	uint64_t samples;
	uint64_t period; /* The events that they stand for. */
};

struct lsk_profile_bucket {
	const struct lsk_stack *stack;
	const char *comm;
	uint32_t pid;
	uint32_t tid;
	unsigned int event; /* The first of its name: a hybrid CPU has one for each kind of core. */
	int cpu;	    /* These two are 0 unless the reader keeps them apart. */
	uint64_t time_ns;
	struct lsk_tally tally;
	double squares; /* The sum of its periods' squares, from which their noise follows. */
};

struct lsk_logged_sample {
	uint64_t time;
	uint32_t bucket;
	uint32_t period; /* UINT32_MAX if it is among the log's long periods. */
};

struct lsk_sample_log {
	LSK_VEC(struct lsk_logged_sample) samples; /* In time order. */
	struct lsk_map long_periods;		   /* By a sample's index. */
};

struct lsk_profile {
	const struct lsk_description *description;
	struct lsk_symbols *symbols;
	LSK_VEC(struct lsk_profile_bucket) buckets;
	struct lsk_sample_log log; /* Empty unless the reader asks for it. */
	struct lsk_tally events[LSK_MAX_COUNTERS];
	bool uneven[LSK_MAX_COUNTERS]; /* The event's samples differ in their periods. */

	/* Samples, of every event. */
	uint64_t samples;
	uint64_t unresolved;
	uint64_t inexact;
	uint64_t in_kernel;
	uint64_t by_state[LSK_STACK_STATES];
	uint64_t stitched; /* Of the whole ones. */

	uint64_t lost[LSK_LOST_KINDS];
	const char *damage;
	const struct lsk_filter *filter; /* NULL if all of the capture was read. */
};

/* One run of @reader, into which the profile points. */
void lsk_profile_read(struct lsk_profile *profile, struct lsk_reader *reader);
/* The same, and passes @visit each sample, and each sideband event once the symbols have it. */
void lsk_profile_visit(struct lsk_profile *profile, struct lsk_reader *reader,
		       lsk_event_sink *visit, void *context);
void lsk_profile_free(struct lsk_profile *profile);

static inline uint64_t lsk_sample_log_period(const struct lsk_sample_log *log, size_t index)
{
	uint32_t period = log->samples.items[index].period;

	return period < UINT32_MAX ? period : lsk_map_find(&log->long_periods, index)->number;
}

static inline void lsk_tally_add(struct lsk_tally *sum, const struct lsk_tally *tally)
{
	sum->samples += tally->samples;
	sum->period += tally->period;
}

#endif
