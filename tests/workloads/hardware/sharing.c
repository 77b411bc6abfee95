// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads on two CPUs. They share "common" truly, "neighbours" falsely and "apart" not at all.
 * First, one store goes to each of the 64 pages of "sparse".
 */
#include <err.h>
#include <pthread.h>

#include "../workload.h"

#define PAGE 4096

static _Alignas(PAGE) volatile char sparse[64 * PAGE] = { 1 }; /* perf names nothing in .bss. */
static _Alignas(64) volatile uint64_t common[8];
static _Alignas(64) volatile uint64_t neighbours[8];
static _Alignas(64) volatile uint64_t apart[2][8];
static _Alignas(64) pthread_barrier_t barrier;
static uint64_t rounds;

/* The barrier makes them alternate even where the CPUs do not really run at once. */
static LSK_NAMED void *share(void *argument)
{
	size_t self = argument != NULL;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(self, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	for (uint64_t round = 0; round < rounds; round++) {
		for (int i = 0; i < 1000; i++) {
			common[0]++;
			neighbours[self]++;
			apart[self][0]++;
		}
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t other;

	rounds = lsk_amount_get(argc, argv, "ROUNDS");
	for (size_t at = 0; at < sizeof(sparse); at += PAGE)
		sparse[at + 8] = 1;
	pthread_barrier_init(&barrier, NULL, 2);
	if (pthread_create(&other, NULL, share, &rounds))
		errx(1, "cannot start a thread");
	share(NULL);
	return pthread_join(other, NULL);
}
