// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/housekeeping.h"

/* Unless that would leave nothing. */
static void cpus_avoid(struct lsk_cpuset *cpus, const struct lsk_cpuset *avoided)
{
	struct lsk_cpuset rest = *cpus;

	lsk_cpuset_subtract(&rest, avoided);
	if (lsk_cpuset_count(&rest))
		*cpus = rest;
}

static void tasks_avoid(struct lsk_cpuset *cpus, const lsk_id_vec *ids)
{
	struct lsk_cpuset theirs;

	lsk_vec_for_each(id, ids) {
		if (!lsk_cpuset_get_affinity(&theirs, *id))
			cpus_avoid(cpus, &theirs);
	}
}

int lsk_housekeeping_enter(const struct lsk_target *target, const struct lsk_cpuset *quiet)
{
	struct lsk_cpuset cpus, set, pin = { 0 };
	int err = lsk_cpuset_get_affinity(&cpus, 0);

	if (err)
		return err;
	/* An earlier run of a function has left this thread pinned. */
	if (target->function)
		lsk_cpuset_of_system(&cpus, "online");
	lsk_cpuset_subtract(&cpus, quiet);
	/* Started as "taskset -c 3 lowskid record", the pin is meant for the command. */
	if (!lsk_cpuset_count(&cpus) || (target->command && lsk_cpuset_count(&cpus) == 1)) {
		if (!lsk_cpuset_count(quiet))
			pin = cpus;
		lsk_cpuset_of_system(&cpus, "online");
		lsk_cpuset_subtract(&cpus, quiet);
	}
	if (!lsk_cpuset_count(&cpus))
		return lsk_fail(LSK_ERR_USAGE,
				"--quiet-cores leaves lowskid no CPU to run on; name fewer");

	lsk_cpuset_of_system(&set, "isolated");
	cpus_avoid(&cpus, &set);
	lsk_cpuset_of_system(&set, "nohz_full");
	cpus_avoid(&cpus, &set);
	/* Only now: what looks like a pin may be the one CPU that is not isolated. */
	cpus_avoid(&cpus, &pin);
	cpus_avoid(&cpus, &target->cpus);
	tasks_avoid(&cpus, &target->pids);
	tasks_avoid(&cpus, &target->tids);

	/* A cpuset may forbid the move, which matters only if we were told to keep away. */
	err = lsk_cpuset_set_affinity(&cpus, 0);
	return lsk_cpuset_count(quiet) ? err : 0;
}
