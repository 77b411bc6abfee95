// SPDX-License-Identifier: GPL-2.0
/*
 * Every way for control to move that a trace has to follow: indirect calls, a shared library, deep
 * recursion, a signal, longjmp, system calls, sleeps, and a move to another CPU.
 */
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

/* Deeper than the hardware remembers calls. */
#define DEPTH 80

static volatile uint64_t sink;
static jmp_buf landing;

LSK_NAMED static void twice(uint64_t value)
{
	sink += 2 * value;
}

LSK_NAMED static void measure(uint64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%lu", value);
	sink += strlen(text);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
LSK_NAMED static void descend(uint64_t depth)
{
	if (depth)
		descend(depth - 1);
	sink++;
}

LSK_NAMED static void dive(uint64_t value)
{
	descend(value % DEPTH);
	sink++;
}

LSK_NAMED static void escape(uint64_t value)
{
	sink += value;
	longjmp(landing, 1);
}

LSK_NAMED static void on_signal(int number)
{
	twice(number);
	sink++;
}

LSK_NAMED static void cpu_change(void)
{
	cpu_set_t other;

	CPU_ZERO(&other);
	CPU_SET(!sched_getcpu(), &other);
	sched_setaffinity(0, sizeof(other), &other);
}

LSK_NAMED static void round_run(uint64_t state)
{
	static void (*const ways[])(uint64_t) = { twice, measure, dive, escape };

	if (!setjmp(landing))
		ways[state >> 62](state >> 40);
}

int main(int argc, char **argv)
{
	uint64_t rounds = lsk_amount_get(argc, argv, "ROUNDS"), state = 1;

	signal(SIGUSR1, on_signal);
	for (uint64_t round = 1; round <= rounds; round++) {
		state = lsk_random_branch_take(state);
		round_run(state);
		if (round % 100 == 0) {
			raise(SIGUSR1);
			usleep(100);
		}
		if (round % 500 == 0)
			cpu_change();
	}
	return 0;
}
