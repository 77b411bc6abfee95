// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the kernel do known things on CPUs 0 and 1. It needs root, for real-time priorities.
 *
 *	kernel-events all 20		20 of each thing, and prints ids and addresses as JSON
 *	kernel-events interrupts N	CPU 1 gets N function-call interrupts, and runs one thread
 *	kernel-events switches N	CPU 1 switches N times between two threads
 */
#include <err.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define ARGUMENTS "all|interrupts|switches COUNT"
#define PAGE	  4096
#define NAP_NS	  10000000
#define HOG_NS	  200000000

static uint64_t count;
static atomic_bool polling, done;
static atomic_int poller_tid, waiter_tid;
static sem_t posted;
static pthread_barrier_t together;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void cpu_enter(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(1, "cannot run on CPU %d", cpu);
}

static void priority_raise(int priority)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = priority }))
		err(1, "cannot get a real-time priority");
}

static pthread_t thread_start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, argument);
	if (errno)
		err(1, "cannot start a thread");
	return thread;
}

/* Returns how long it took. */
static LSK_NAMED uint64_t nap(void)
{
	uint64_t began = now_ns();

	nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	return now_ns() - began;
}

static LSK_NAMED void *poller_run(void *unused)
{
	prctl(PR_SET_NAME, "poller");
	cpu_enter(1);
	priority_raise(1);
	poller_tid = gettid();
	while (!done)
		polling = true;
	return unused;
}

static pthread_t poller_start(void)
{
	pthread_t thread = thread_start(poller_run, NULL);

	while (!polling)
		usleep(1000);
	return thread;
}

static void *hog_run(void *took_ns)
{
	uint64_t began;

	prctl(PR_SET_NAME, "hog");
	priority_raise(2);
	cpu_enter(1);
	for (began = now_ns(); now_ns() - began < HOG_NS;)
		continue;
	*(uint64_t *)took_ns = now_ns() - began;
	return NULL;
}

static void *waiter_run(void *unused)
{
	prctl(PR_SET_NAME, "waiter");
	waiter_tid = gettid();
	for (uint64_t i = 0; i < count; i++)
		sem_wait(&posted);
	return unused;
}

/* Each round faults once and, as the poller shares the address space, shoots down its TLB. */
static LSK_NAMED void page_churn(volatile char *page)
{
	for (uint64_t i = 0; i < count; i++) {
		/* A CPU that runs a kernel thread is sent no IPI. */
		polling = false;
		while (!polling)
			continue;
		*page = 1;
		madvise((void *)page, PAGE, MADV_DONTNEED);
	}
}

/* One for ftrace on each CPU, since no interrupt there can lie on both sides of it. */
static void markers_write(void)
{
	int fd = open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC);

	for (int cpu = 1; cpu >= 0; cpu--) {
		cpu_enter(cpu);
		if (write(fd, "mark", 4) < 0)
			err(1, "cannot write a marker for ftrace");
	}
	close(fd);
}

static void all_run(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned long slept_ns = 0, hogged_ns = 0;
	pthread_t thread;

	if (page == MAP_FAILED)
		err(1, "mmap");
	markers_write();
	/* The file is on a device, so this brings that device's interrupts. */
	close(open("touched", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	for (uint64_t i = 0; i < count; i++)
		syscall(SYS_getppid);

	sem_init(&posted, 0, 0);
	thread = thread_start(waiter_run, NULL);
	while (!waiter_tid)
		usleep(1000);
	for (uint64_t i = 0; i < count; i++) {
		slept_ns += nap();
		sem_post(&posted);
	}
	pthread_join(thread, NULL);

	thread = poller_start();
	page_churn(page);
	pthread_join(thread_start(hog_run, &hogged_ns), NULL);
	done = true;
	pthread_join(thread, NULL);
	markers_write();

	printf("{\"main\": %d, \"poller\": %d, \"waiter\": %d, \"page\": \"%p\", "
	       "\"slept_ns\": %lu, \"hogged_ns\": %lu}\n",
	       getpid(), poller_tid, waiter_tid, page, slept_ns, hogged_ns);
}

static void interrupts_run(void)
{
	pthread_t poller;

	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0))
		err(1, "membarrier");
	poller = poller_start();
	for (uint64_t i = 0; i < count; i++)
		syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
	done = true;
	pthread_join(poller, NULL);
}

static void *yielder_run(void *unused)
{
	priority_raise(1);
	cpu_enter(1);
	pthread_barrier_wait(&together);
	for (uint64_t i = 0; i < count / 2; i++)
		sched_yield();
	return unused;
}

static void switches_run(void)
{
	pthread_t first, second;

	pthread_barrier_init(&together, NULL, 2);
	first = thread_start(yielder_run, NULL);
	second = thread_start(yielder_run, NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		lsk_usage_exit(ARGUMENTS);
	count = lsk_amount_parse(argv[2], ARGUMENTS);
	cpu_enter(0);
	if (strcmp(argv[1], "all") == 0)
		all_run();
	else if (strcmp(argv[1], "interrupts") == 0)
		interrupts_run();
	else if (strcmp(argv[1], "switches") == 0)
		switches_run();
	else
		lsk_usage_exit(ARGUMENTS);
	return 0;
}
