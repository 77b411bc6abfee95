/* SPDX-License-Identifier: MIT */
/* Delays of known kinds, for the order book to suffer and for `lowskid tail` to find. */
#ifndef PLANT_H
#define PLANT_H

#include <pthread.h>
#include <stdint.h>

enum plant {
	PLANT_FAULT,
	PLANT_INTERRUPT,
	PLANT_PREEMPTION,
	PLANT_LOCK,
	PLANT_CACHE, /* The order book does this one itself, with an instrument that is never traded. */
	PLANT_KINDS,
	PLANT_NONE = PLANT_KINDS
};

/* Starts the threads that get in the way: one that runs on @cpu, and one that takes @lock. */
void plant_init(uint64_t delay_ns, int cpu, pthread_mutex_t *lock);
/* Before the message begins. */
void plant_prepare(enum plant plant);
/* In the stage that is to be slow. For the lock, just before taking it. */
void plant_spring(enum plant plant);

uint64_t clock_ns(void);
/* Names the calling thread, and pins it unless @cpu is negative. */
void thread_settle(const char *name, int cpu);

#endif
