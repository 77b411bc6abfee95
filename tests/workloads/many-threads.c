// SPDX-License-Identifier: GPL-2.0
/* So many threads sleep, and then one more does all the work, in "last_thread_spin". */
#include <err.h>
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

#define STACK_BYTES (64 << 10)
#define TURNS	    100000000

static void *idle(void *unused)
{
	pause();
	return unused;
}

static LSK_NAMED void *last_thread_spin(void *unused)
{
	uint64_t turns = TURNS;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
	return unused;
}

int main(int argc, char **argv)
{
	uint64_t sleepers = lsk_amount_get(argc, argv, "THREADS");
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setguardsize(&attributes, 0);
	for (uint64_t i = 0; i <= sleepers; i++) {
		if (pthread_create(&thread, &attributes, i < sleepers ? idle : last_thread_spin,
				   NULL))
			errx(1, "cannot start a thread");
	}
	return pthread_join(thread, NULL);
}
