/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured: a command, running tasks, whole CPUs, or a function of this program. */
#ifndef LSK_CAPTURE_TARGET_H
#define LSK_CAPTURE_TARGET_H

#include "capture/config.h"
#include "capture/workload/rerun.h"

enum lsk_driver_choice {
	LSK_DRIVER_AUTO, /* The module where it can be used, and else perf_event. */
	LSK_DRIVER_MODULE,
	LSK_DRIVER_PERF,
	LSK_DRIVER_CHOICES
};

struct lsk_target {
	enum lsk_driver_choice driver;
	/* NULL for none. Beside tasks or CPUs it is not measured, and only sets the duration. */
	char *const *command;
	/* Instead: the calling thread runs this, and is left pinned to @cpus. */
	void (*function)(void *context);
	void *context;
	lsk_id_vec pids;
	lsk_id_vec tids;
	struct lsk_cpuset cpus; /* Empty for all. */
	bool all_tasks;		/* Whole CPUs. */
	bool no_inherit;
	bool as_root;	       /* Under sudo, the command keeps root. */
	bool output_to_stderr; /* Our standard output is not for the command to write to. */
	unsigned int delay_ms;
	bool starts_disabled; /* The delay lasts until @control says "enable". */
	const char *control;  /* As perf's --control takes it, or NULL. */
	uint64_t duration_ns; /* After the delay. A command then gets SIGTERM. 0 for no limit. */
	/* May be NULL. It is told when each run's measurement begins and ends, and of an end again. */
	void (*on_switch)(void *context, bool is_on);
	void *switch_context;
	struct lsk_reruns *reruns; /* NULL for a single run. Copies of the target share it. */
};

static inline bool lsk_target_is_delayed(const struct lsk_target *target)
{
	return target->delay_ms || target->starts_disabled;
}

bool lsk_target_measures_command(const struct lsk_target *target);
/* For a command that will run more than once. The first call decides on @must_agree. */
void lsk_target_allow_reruns(struct lsk_target *target, bool must_agree);
/* Sets @config's CPUs, running tasks and flags. */
int lsk_target_apply(const struct lsk_target *target, struct lsk_config *config);
void lsk_target_free(struct lsk_target *target);

#endif
