// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/limits.h"

#include <stdbool.h>

static struct {
	bool is_raised;
	struct rlimit limit;
} originals[RLIM_NLIMITS];

rlim_t lsk_limit_raise(int resource, rlim_t wanted)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	if (!originals[resource].is_raised)
		originals[resource].limit = limit;
	originals[resource].is_raised = true;

	if (wanted > limit.rlim_max && !setrlimit(resource, &(struct rlimit){ wanted, wanted }))
		return wanted;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
	return limit.rlim_cur;
}

void lsk_limits_restore(void)
{
	for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
		if (originals[resource].is_raised)
			setrlimit(resource, &originals[resource].limit);
	}
}
