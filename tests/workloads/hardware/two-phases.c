// SPDX-License-Identifier: GPL-2.0
/* Takes turns between a core-bound function and one that mispredicts, for STEPS steps each time. */

#include "../workload.h"

#define ARGUMENTS "TURNS STEPS"

static LSK_NAMED uint64_t phase_divide(uint64_t value, uint64_t steps, uint64_t divisor)
{
	while (steps--)
		value = ~(value / divisor);
	return value;
}

static LSK_NAMED uint64_t phase_branch(uint64_t state, uint64_t steps)
{
	while (steps--)
		state = lsk_random_branch_take(state);
	return state;
}

int main(int argc, char **argv)
{
	uint64_t turns, steps, state = 1;

	if (argc != 3)
		lsk_usage_exit(ARGUMENTS);
	turns = lsk_amount_parse(argv[1], ARGUMENTS);
	steps = lsk_amount_parse(argv[2], ARGUMENTS);
	while (turns--)
		state = phase_branch(state + phase_divide(state, steps, 7), steps);
	return 0;
}
