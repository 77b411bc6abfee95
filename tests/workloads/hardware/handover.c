// SPDX-License-Identifier: GPL-2.0
/* Changes the same lines on CPUs 0 and 1 in turn, so that each load finds its line modified. */
#include <err.h>
#include <sched.h>

#include "../workload.h"

#define LINES 2048

static _Alignas(64) volatile uint64_t lines[LINES][8];

static LSK_NAMED void lines_change(void)
{
	for (int i = 0; i < LINES; i++)
		lines[i][0]++;
}

int main(int argc, char **argv)
{
	uint64_t rounds = lsk_amount_get(argc, argv, "ROUNDS");
	cpu_set_t cpus;

	for (uint64_t round = 0; round < rounds; round++) {
		CPU_ZERO(&cpus);
		CPU_SET(round % 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "cannot move to another CPU");
		lines_change();
	}
	return 0;
}
