// SPDX-License-Identifier: GPL-2.0
/* Core bound: each division needs the result of the one before. */

#include "../workload.h"

static LSK_NAMED uint64_t divide(uint64_t divisions, uint64_t divisor)
{
	uint64_t value = UINT64_MAX;

	while (divisions--)
		value = ~(value / divisor);
	return value;
}

int main(int argc, char **argv)
{
	return !divide(lsk_amount_get(argc, argv, "DIVISIONS"), 7);
}
