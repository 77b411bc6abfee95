/* SPDX-License-Identifier: GPL-2.0 */
/* The page's timeline: what each thread and CPU did in each column of time. */
#ifndef LSK_COMMANDS_VIEW_PAGE_LANES_H
#define LSK_COMMANDS_VIEW_PAGE_LANES_H

#include "commands/view/content.h"

#define LSK_COLUMNS_MAX	     1024
#define LSK_THREAD_LANES_MAX 100

enum lsk_lane_state {
	LSK_LANE_RUNNING,
	LSK_LANE_INTERRUPTED,
	LSK_LANE_RUNNABLE,
	LSK_LANE_BLOCKED,
	LSK_LANE_STATES
};

struct lsk_lane {
	uint32_t id; /* Its thread or its CPU. */
	size_t index;
	const char *name;
	uint64_t ticks[LSK_LANE_STATES][LSK_COLUMNS_MAX];
};

struct lsk_lane_list {
	LSK_VEC(struct lsk_lane *) all;
	struct lsk_map by_id;
};

struct lsk_lanes {
	uint64_t start_ns;
	uint64_t column_ns; /* A round number. */
	size_t columns;
	uint64_t bounds[LSK_COLUMNS_MAX + 1]; /* Where each column begins, in ticks. */

	struct lsk_lane_list threads; /* Those with most samples first. */
	struct lsk_lane_list cpus;
	struct lsk_map left_out; /* The threads that have no lane. */
	bool has_states;	 /* Without the scheduler's events there are only samples. */
};

void lsk_lanes_read(struct lsk_lanes *lanes, const struct lsk_content *content);
void lsk_lanes_free(struct lsk_lanes *lanes);
/* The list's count if it has no such lane. */
size_t lsk_lane_index(const struct lsk_lane_list *list, uint32_t id);

#endif
