/* SPDX-License-Identifier: GPL-2.0 */
/* From what a user asked to record to the module's settings, choosing whatever was left open. */
#ifndef LSK_CAPTURE_PLAN_H
#define LSK_CAPTURE_PLAN_H

#include "capture/flight/flight.h"
#include "capture/module/trace_plan.h"
#include "capture/stamps/counters.h"
#include "capture/target.h"
#include "pmu/schedule.h"

#define LSK_KEVENTS_DEFAULT (LSK_KEVENT_IRQ | LSK_KEVENT_SCHED | LSK_KEVENT_FAULT | LSK_KEVENT_IDLE)

enum lsk_stacks {
	LSK_STACKS_OPEN, /* The best if no event was named, else none. */
	LSK_STACKS_BEST,
	LSK_STACKS_NONE,
	LSK_STACKS_LBR,
	LSK_STACKS_FP,
	LSK_STACKS_DWARF,
};

/* Zero leaves a thing open. */
struct lsk_request {
	struct lsk_target target;
	const char *path;
	LSK_VEC(const char *) events;
	uint64_t period;
	uint64_t frequency;
	bool no_samples;
	bool stamps_only;
	const char *stamp_counters; /* NULL for none, and "" for the usual ones. */
	enum lsk_stacks stacks;
	bool kevents_named;
	bool needs_data; /* A run that captures nothing has failed. */
	bool keeps_binaries;
	struct lsk_flight_config flight;
	struct lsk_trace_request trace;
	/* Flags, branches, kernel events, quiet CPUs, sizes and limits. */
	struct lsk_config config;
};

struct lsk_plan {
	struct lsk_evlist events;
	struct lsk_schedule schedule;
	struct lsk_stamp_counters stamp_counters;
	struct lsk_config config; /* Its CPUs and tasks are left for lsk_run_prepare(). */
	bool batched;
	bool samples_kernel;
};

bool lsk_request_names_sampling(const struct lsk_request *request);
/* Whether it asks for anything that stamps alone cannot give. */
bool lsk_request_needs_module(const struct lsk_request *request);

int lsk_plan_make(struct lsk_plan *plan, const struct lsk_request *request,
		  const struct lsk_machine *machine);
void lsk_plan_free(struct lsk_plan *plan);
/* "lbr", "fp", "dwarf" or "none". */
const char *lsk_plan_call_graph(const struct lsk_plan *plan);

#endif
