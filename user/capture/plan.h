/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture will do: a request with every choice made. Its driver fills it in. */
#ifndef LSK_CAPTURE_PLAN_H
#define LSK_CAPTURE_PLAN_H

#include <lowskid/stamp.h>

#include "capture/count/carried.h"
#include "capture/request.h"
#include "capture/stamps/stamps.h"
#include "pmu/schedule.h"

/* The counters that each stamp reads. */
struct lsk_stamp_counters {
	char *text; /* The list that asks for just these. */
	struct lsk_evlist events;
	struct lsk_stamp_counter counters[LSK_STAMP_MAX_COUNTERS];
	size_t count;
	unsigned int width;
};

/* All zeroes records stamps alone. */
struct lsk_plan {
	LSK_VEC(char *) event_texts; /* As -e takes them. */
	uint64_t frequency;	     /* 0 for the default. */
	struct lsk_evlist events;
	struct lsk_schedule schedule;
	struct lsk_carried carried;
	struct lsk_stamp_counters stamp_counters;
	struct lsk_config config; /* Its CPUs and tasks are left for lsk_run_prepare(). */
	bool batched;
	bool is_locked_down;
	bool samples_kernel;
	bool polls_waits; /* The driver leaves LSK_KEVENT_WAITS to the recorder. */
	bool no_wakeups;  /* Its switches come without them. */
};

/* The choices that are the same for every driver. First the events, their periods and kernel events, */
int lsk_plan_choose_events(struct lsk_plan *plan, const struct lsk_request *request,
			   const struct lsk_machine *machine);
/* then their counters, */
int lsk_plan_place_counters(struct lsk_plan *plan, const struct lsk_request *request);
/*
 * and once the driver has settled the trace, the stacks, what else a sample holds, and the rings.
 * @driver_obstacle is NULL, or the driver's reason against LBR call stacks.
 */
int lsk_plan_choose_stacks(struct lsk_plan *plan, const struct lsk_request *request,
			   const char *driver_obstacle);
/* Once the driver has made its plan, the samples carry the usual counters on any that are left. */
void lsk_plan_carry_counters(struct lsk_plan *plan, const struct lsk_request *request);

/* "lbr", "fp", "dwarf" or "none". */
const char *lsk_plan_call_graph(const struct lsk_plan *plan);
void lsk_plan_free(struct lsk_plan *plan);

#endif
