/* SPDX-License-Identifier: GPL-2.0 */
/* How far an event's samples land from the instruction that caused them, in a known loop. */
#ifndef LSK_COMMANDS_SKID_SKID_H
#define LSK_COMMANDS_SKID_SKID_H

#include "pmu/pmu.h"

/* A longer skid wraps around. */
#define LSK_SKID_INSTRUCTIONS 1024

enum lsk_skid_loop {
	LSK_SKID_LOAD,
	LSK_SKID_MISS,
	LSK_SKID_BRANCH,
	LSK_SKID_LOOPS
};

struct lsk_skid {
	char *event;   /* With its modifiers. */
	char *refusal; /* Why there are no samples, or NULL. */
	uint64_t samples;
	uint64_t by_distance
		[LSK_SKID_INSTRUCTIONS]; /* In instructions, in the order that they ran. */
};

/* As --loop takes them. */
extern const char *const lsk_skid_loop_names[LSK_SKID_LOOPS];

/* The usual event for a loop on this CPU. */
const char *lsk_skid_event(enum lsk_skid_loop loop, const struct lsk_cpu_caps *caps);

/* Samples @skid's event. A failure becomes its refusal. */
void lsk_skid_measure(struct lsk_skid *skid, enum lsk_skid_loop loop, int cpu);

/* The distance that this share of the samples does not pass. There is at least one. */
unsigned int lsk_skid_quantile(const struct lsk_skid *skid, double share);

#endif
