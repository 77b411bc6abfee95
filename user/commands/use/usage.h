/* SPDX-License-Identifier: GPL-2.0 */
/* Utilization, saturation and errors of each resource, over a run of short samples. */
#ifndef LSK_COMMANDS_USE_USAGE_H
#define LSK_COMMANDS_USE_USAGE_H

#include "commands/use/resources.h"

/* A period in which a resource was saturated, in seconds from the start. */
struct lsk_burst {
	double begin;
	double end;
};

/* Each figure is NAN where it is not known. */
struct lsk_usage {
	struct lsk_gauge first;
	struct lsk_gauge last;
	double first_seconds;
	double last_seconds;
	double level_seconds; /* The integral of the level over time. */

	double utilization; /* In percent, as is @peak, the most in one sample. */
	double peak;
	double saturation; /* In the resource's unit. */
	double errors;
	double saturated_seconds; /* In @bursts. */
	LSK_VEC(struct lsk_burst) bursts;
};

/* All zeroes to begin with. */
struct lsk_use {
	LSK_VEC(struct lsk_usage) usages;
	size_t samples;
	double start;
	double seconds;
	const struct lsk_usage *bottleneck; /* The one that saturates first, or NULL. */
};

struct lsk_resource_kind {
	const char *name;
	const char *unit; /* Of its saturation. */
	/* At either of these it is saturated. */
	double full_percent;
	double saturation;
};

extern const struct lsk_resource_kind lsk_resource_kinds[LSK_RESOURCES];

void lsk_use_add(struct lsk_use *use, const struct lsk_gauges *gauges);
void lsk_use_finish(struct lsk_use *use);
void lsk_use_free(struct lsk_use *use);

#endif
