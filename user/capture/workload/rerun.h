/* SPDX-License-Identifier: GPL-2.0 */
/* What the runs of one command share: their input, and the check that they do the same work. */
#ifndef LSK_CAPTURE_WORKLOAD_RERUN_H
#define LSK_CAPTURE_WORKLOAD_RERUN_H

#include "capture/workload/rerun_input.h"
#include "pmu/pmu.h"

/* How much one run did. */
struct lsk_work {
	double instructions; /* 0 if they were not counted. */
	double cpu_seconds;
	bool under_driver;
	bool is_slowed; /* By sampling that has no bound but the interrupt limit. */
};

struct lsk_reruns {
	struct lsk_rerun_input *input;
	bool must_agree; /* Their results are joined as if they came from one run. */
	unsigned int count;
	/* In which every run counts instructions: LSK_COUNT_*, or 0 before the first. */
	uint32_t modes;
	struct lsk_work first;
	char *refusal; /* Why there can be no further run, or NULL. */
};

struct lsk_reruns *lsk_reruns_new(bool must_agree);
void lsk_reruns_free(struct lsk_reruns *reruns);

/* Sees to it that @counters count instructions, if a slot is free for that. */
void lsk_reruns_add_counter(struct lsk_reruns *reruns, lsk_counter_vec *counters,
			    const struct lsk_machine *machine);
/* What they counted, from their @values. 0 if they could not. */
double lsk_reruns_instructions(const struct lsk_reruns *reruns, const lsk_counter_vec *counters,
			       const struct lsk_counter_value *values);
/* No further run will start. */
void lsk_reruns_interrupt(struct lsk_reruns *reruns);
/* Fails if this run clearly did other work than the first, and so does each later one. */
int lsk_reruns_add(struct lsk_reruns *reruns, const struct lsk_work *work, bool interrupted);

#endif
