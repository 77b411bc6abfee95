// SPDX-License-Identifier: MIT
#include "plant.h"

#include <err.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S    1000000000ULL
#define PAGE_BYTES  4096
#define FRESH_BYTES (64U << 20)
/* The timer's interrupt tells each of this many watchers squared, which gives it some weight. */
#define WATCHERS 32

static uint64_t delay;
static char *fresh;
static int timer;

static sem_t logger_wanted;
static atomic_bool logger_busy;
static int logger_cpu;

static sem_t snapshot_wanted, snapshot_locked, snapshot_awaited;

uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void thread_settle(const char *name, int cpu)
{
	cpu_set_t cpus;

	pthread_setname_np(pthread_self(), name);
	if (cpu < 0)
		return;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", cpu);
}

/* A thread that somebody forgot to keep off the hot CPU. */
static void *logger_run(void *unused)
{
	thread_settle("logger", logger_cpu);
	while (!sem_wait(&logger_wanted)) {
		for (uint64_t end = clock_ns() + delay; clock_ns() < end;)
			;
		logger_busy = false;
	}
	return unused;
}

/* A thread that sleeps, as if for a disk, with the lock held. */
static void *snapshot_run(void *lock)
{
	const struct timespec pause = { delay / NS_PER_S, delay % NS_PER_S };

	thread_settle("snapshot", -1);
	while (!sem_wait(&snapshot_wanted)) {
		pthread_mutex_lock(lock);
		sem_post(&snapshot_locked);
		sem_wait(&snapshot_awaited);
		nanosleep(&pause, NULL);
		pthread_mutex_unlock(lock);
	}
	return NULL;
}

static void timer_init(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int copies[WATCHERS];

	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	for (int i = 0; i < WATCHERS; i++)
		copies[i] = dup(timer);
	for (int i = 0; i < WATCHERS; i++) {
		int watcher = epoll_create1(0);

		for (int j = 0; j < WATCHERS; j++) {
			if (epoll_ctl(watcher, EPOLL_CTL_ADD, copies[j], &event))
				err(1, "cannot watch a timer");
		}
	}
}

void plant_init(uint64_t delay_ns, int cpu, pthread_mutex_t *lock)
{
	pthread_t thread;

	delay = delay_ns;
	logger_cpu = cpu;
	timer_init();
	sem_init(&logger_wanted, 0, 0);
	sem_init(&snapshot_wanted, 0, 0);
	sem_init(&snapshot_locked, 0, 0);
	sem_init(&snapshot_awaited, 0, 0);
	if (pthread_create(&thread, NULL, logger_run, NULL) ||
	    pthread_create(&thread, NULL, snapshot_run, lock))
		errx(1, "cannot start a thread");
}

void plant_prepare(enum plant plant)
{
	if (plant == PLANT_FAULT) {
		if (fresh)
			munmap(fresh, FRESH_BYTES);
		fresh = mmap(NULL, FRESH_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			     -1, 0);
		if (fresh == MAP_FAILED)
			err(1, "cannot map memory");
		madvise(fresh, FRESH_BYTES, MADV_NOHUGEPAGE);
	} else if (plant == PLANT_LOCK) {
		sem_post(&snapshot_wanted);
		sem_wait(&snapshot_locked);
	}
}

static void buffer_grow(void)
{
	uint64_t end = clock_ns() + delay;

	for (size_t at = 0; at < FRESH_BYTES && clock_ns() < end; at += PAGE_BYTES)
		fresh[at] = 1;
}

static void timer_storm(void)
{
	/* Newer kernels take no interrupt for a timer that is already due when it is set. */
	const uint64_t wait = delay / 100 + 1;
	const struct itimerspec soon = { .it_value = { wait / NS_PER_S, wait % NS_PER_S } };
	struct pollfd expiry = { .fd = timer, .events = POLLIN };

	for (uint64_t end = clock_ns() + delay; clock_ns() < end;) {
		timerfd_settime(timer, 0, &soon, NULL);
		while (!poll(&expiry, 1, 0))
			;
	}
}

void plant_spring(enum plant plant)
{
	switch (plant) {
	case PLANT_FAULT:
		buffer_grow();
		break;
	case PLANT_INTERRUPT:
		timer_storm();
		break;
	case PLANT_PREEMPTION:
		/* The scheduler may not preempt at once by itself, so give it the chance. */
		logger_busy = true;
		sem_post(&logger_wanted);
		while (logger_busy)
			sched_yield();
		break;
	case PLANT_LOCK:
		sem_post(&snapshot_awaited);
		break;
	default:
		break;
	}
}
