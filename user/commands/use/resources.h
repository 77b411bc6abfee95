/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's running totals for each resource, from /proc and /sys. */
#ifndef LSK_COMMANDS_USE_RESOURCES_H
#define LSK_COMMANDS_USE_RESOURCES_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/containers/vec.h"

enum lsk_resource {
	LSK_RESOURCE_MEMORY,
	LSK_RESOURCE_GROUP_MEMORY,
	LSK_RESOURCE_GROUP_CPU,
	LSK_RESOURCE_GROUP_TASKS,
	LSK_RESOURCE_DISK,
	LSK_RESOURCE_NETWORK,
	LSK_RESOURCE_CPUS,
	LSK_RESOURCE_ONE_CPU,
	LSK_RESOURCES
};

/* Each figure is NAN where its source is missing. */
struct lsk_gauge {
	enum lsk_resource resource;
	char name[48];
	/*
	 * Utilization is @level for memory and tasks. For the others it is the growth of @work over that of
	 * @capacity, and for a link that of its busier direction.
	 */
	double level;
	double work[2];
	double capacity;
	double waiting; /* Its growth in a second is the saturation. */
	double errors;
};

struct lsk_gauges {
	double seconds;
	LSK_VEC(struct lsk_gauge) all;
};

struct lsk_resource_source {
	const char *root; /* What /proc and /sys are under: "" for this machine's. */
	pid_t pid;	  /* Whose cgroup to read, or 0 for our own. */
};

/* Replaces what @gauges held. A cgroup has a gauge for each limit that is set, or might be. */
void lsk_resources_read(struct lsk_gauges *gauges, const struct lsk_resource_source *source);

#endif
