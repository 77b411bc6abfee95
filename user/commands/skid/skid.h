/* SPDX-License-Identifier: GPL-2.0 */
/* How far an event's samples land from the instruction that caused them, in a known loop. */
#ifndef LSK_COMMANDS_SKID_SKID_H
#define LSK_COMMANDS_SKID_SKID_H

#include "capture/target.h"

/* A longer skid wraps around. */
#define LSK_SKID_INSTRUCTIONS 1024
/* Plain, :p, :pp and :ppp. */
#define LSK_SKID_LEVELS 4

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
	/* By how many instructions after the cause. */
	uint64_t by_distance[LSK_SKID_INSTRUCTIONS];
};

/* As --loop takes them. */
extern const char *const lsk_skid_loop_names[LSK_SKID_LOOPS];

/*
 * Samples @event, or for NULL the loop's usual one, on @cpu, or for -1 the first that is allowed.
 * It fails only if plain sampling does; a precise level that fails gets a refusal.
 */
int lsk_skids_measure(struct lsk_skid skids[LSK_SKID_LEVELS], enum lsk_skid_loop loop,
		      const char *event, int cpu, enum lsk_driver_choice driver);
void lsk_skids_free(struct lsk_skid skids[LSK_SKID_LEVELS]);

/* The distance within which this share of the samples lie. There must be a sample. */
unsigned int lsk_skid_quantile(const struct lsk_skid *skid, double share);

#endif
