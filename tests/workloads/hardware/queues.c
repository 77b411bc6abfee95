// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads on two CPUs write neighbouring fields of queues on the heap. Each first touches the
 * pages of half of them, and then both use the first.
 */
#include <err.h>
#include <pthread.h>
#include <sys/mman.h>

#include "../workload.h"

#define QUEUES 200

struct queue {
	volatile uint32_t head;
	volatile uint64_t tail;
	char name[100];
	volatile uint64_t pushes;
	char items[3968];
};

static struct queue *queues;
static pthread_barrier_t barrier;
static uint64_t rounds;

static LSK_NAMED void push(struct queue *queue)
{
	queue->head = 1;
}

static LSK_NAMED void count(struct queue *queue)
{
	queue->pushes = 1;
}

static LSK_NAMED void pop(struct queue *queue)
{
	queue->tail = 1;
}

static void *work(void *is_consumer)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(is_consumer != NULL, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	for (int i = 0; i < QUEUES / 2; i++) {
		if (is_consumer)
			pop(&queues[QUEUES / 2 + i]);
		else
			(i % 2 ? count : push)(&queues[i]);
	}
	pthread_barrier_wait(&barrier);
	for (uint64_t round = 0; round < rounds; round++) {
		for (int i = 0; i < 1000; i++)
			(is_consumer ? pop : push)(queues);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t consumer;

	rounds = lsk_amount_get(argc, argv, "ROUNDS");
	queues = mmap(NULL, QUEUES * sizeof(*queues), PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_barrier_init(&barrier, NULL, 2);
	if (queues == MAP_FAILED || pthread_create(&consumer, NULL, work, &rounds))
		errx(1, "cannot start");
	work(NULL);
	return pthread_join(consumer, NULL);
}
