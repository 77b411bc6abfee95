// SPDX-License-Identifier: GPL-2.0
/*
 * Two callers split one leaf 3:1, without frame pointers:
 *
 *	main or worker -> rounds_run -> caller_heavy -> leaf	75%
 *	main or worker -> rounds_run -> caller_light -> leaf	25%
 *
 * A round is about 16,000 instructions. With THREADS, that many workers each run all the rounds
 * and keep moving to the next CPU.
 */

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

#include "workload.h"

#define ARGUMENTS   "ROUNDS [THREADS]"
#define MAX_THREADS 256
#define LIGHT_WORK  1000
#define HEAVY_WORK  (3 * LIGHT_WORK)

/* Odd, so that the two callers take turns to move. */
#define CALLS_PER_MOVE 51

struct lsk_worker {
	pthread_t thread;
	uint64_t rounds;
	uint64_t calls;
	uint64_t sum;
	bool moves;
	int cpu;
};

static cpu_set_t allowed_cpus;

static LSK_NAMED void worker_move(struct lsk_worker *self)
{
	cpu_set_t target;

	do {
		self->cpu = (self->cpu + 1) % CPU_SETSIZE;
	} while (!CPU_ISSET(self->cpu, &allowed_cpus));

	CPU_ZERO(&target);
	CPU_SET(self->cpu, &target);
	if (sched_setaffinity(0, sizeof(target), &target))
		err(1, "sched_setaffinity");
}

/* Called from inside the callers, so that their frames have to survive the move. */
static inline void worker_tick(struct lsk_worker *self)
{
	if (self->moves && ++self->calls % CALLS_PER_MOVE == 0)
		worker_move(self);
}

static LSK_NAMED uint64_t leaf(uint64_t work)
{
	uint64_t sum = 0;

	for (; work; work--) {
		sum += work;
		asm volatile("nop" : "+r"(sum));
	}
	return sum;
}

static LSK_NAMED void caller_heavy(struct lsk_worker *self)
{
	worker_tick(self);
	self->sum += leaf(HEAVY_WORK);
}

static LSK_NAMED void caller_light(struct lsk_worker *self)
{
	worker_tick(self);
	self->sum += leaf(LIGHT_WORK);
}

static LSK_NAMED void rounds_run(struct lsk_worker *self)
{
	for (uint64_t i = 0; i < self->rounds; i++) {
		caller_heavy(self);
		caller_light(self);
	}
}

static LSK_NAMED void *worker(void *self)
{
	rounds_run(self);
	return NULL;
}

static void workers_run(uint64_t rounds, uint64_t count)
{
	static struct lsk_worker workers[MAX_THREADS];

	if (count > MAX_THREADS)
		errx(2, "at most %d threads", MAX_THREADS);
	if (sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus))
		err(1, "sched_getaffinity");

	for (int i = 0; i < (int)count; i++) {
		workers[i] = (struct lsk_worker){ .rounds = rounds, .moves = true, .cpu = i };
		errno = pthread_create(&workers[i].thread, NULL, worker, &workers[i]);
		if (errno)
			err(1, "pthread_create");
	}
	for (int i = 0; i < (int)count; i++)
		pthread_join(workers[i].thread, NULL);
}

int main(int argc, char **argv)
{
	struct lsk_worker alone = { 0 };

	if (argc != 2 && argc != 3)
		lsk_usage_exit(ARGUMENTS);
	alone.rounds = lsk_amount_parse(argv[1], ARGUMENTS);
	if (argc == 3)
		workers_run(alone.rounds, lsk_amount_parse(argv[2], ARGUMENTS));
	else
		rounds_run(&alone);
	return 0;
}
