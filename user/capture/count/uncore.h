/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts of the whole machine from Linux's uncore, power and msr PMUs. They share no register with
 * the core's PMU, so they go beside either driver.
 */
#ifndef LSK_CAPTURE_COUNT_UNCORE_H
#define LSK_CAPTURE_COUNT_UNCORE_H

#include "capture/count/sysfs_event.h"
#include "capture/target.h"

#define LSK_UNCORE_READ	     "memory-read"
#define LSK_UNCORE_WRITE     "memory-write"
#define LSK_UNCORE_ENERGY    "package-energy"
#define LSK_UNCORE_FREQUENCY "effective-frequency"

/* All three are 0 until it has counted. */
struct lsk_uncore_count {
	double value;	/* In the event's unit, and scaled if it was multiplexed. */
	double seconds; /* For which it was enabled, as a mean over its counters. */
	double running; /* For which it counted, the same. */
};

struct lsk_uncore_event {
	char *name;
	struct lsk_sysfs_event source;
	LSK_VEC(int) fds;
	bool is_hidden; /* It only serves the frequency. */
	struct lsk_uncore_count total;
	struct lsk_uncore_count last; /* Since the reading before. */
};

/* All zeroes is empty. */
struct lsk_uncore {
	LSK_VEC(struct lsk_uncore_event) events;
};

int lsk_uncore_add(struct lsk_uncore *uncore, const char *root, const char *text);
/* Each adds what the machine has of it. The first is in MiB. */
void lsk_uncore_add_memory(struct lsk_uncore *uncore, const char *root);
void lsk_uncore_add_energy_and_frequency(struct lsk_uncore *uncore, const char *root);
/* From then on they count while @target runs. */
int lsk_uncore_open(struct lsk_uncore *uncore, struct lsk_target *target);
void lsk_uncore_read(struct lsk_uncore *uncore);
/* NULL if there is none. */
const struct lsk_uncore_event *lsk_uncore_find(const struct lsk_uncore *uncore, const char *name);
/* The mean over the time in which CPUs were not idle, or NAN. */
double lsk_uncore_ghz(const struct lsk_uncore *uncore, bool of_last);
void lsk_uncore_free(struct lsk_uncore *uncore);

#endif
