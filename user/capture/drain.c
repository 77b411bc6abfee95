// SPDX-License-Identifier: GPL-2.0
#include "capture/drain.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "capture/machine/clock.h"

#define RINGS_PER_THREAD 8
#define SWEEP_MS	 500
/* A quiet CPU sends no wake-up, so its ring is polled this often. */
#define QUIET_POLL_MS 5
/* The same for a trace, which can come at a gigabyte a second. */
#define TRACE_POLL_MS 1

struct worker {
	struct lsk_drain *drain;
	pthread_t thread;
	int epoll;
	int timeout_ms;
	LSK_VEC(void *) rings;
};

struct lsk_drain {
	lsk_drain_function *function;
	struct lsk_spool *spool;
	int stop;
	atomic_bool stopping;
	size_t nr_workers;
	size_t nr_running;
	struct worker workers[];
};

static void *worker_run(void *data)
{
	struct worker *worker = data;
	struct lsk_drain *drain = worker->drain;
	enum lsk_drain_pass pass = LSK_DRAIN_WOKEN;
	double swept = 0;

	while (pass != LSK_DRAIN_LAST) {
		struct epoll_event events[RINGS_PER_THREAD];
		double now;

		epoll_wait(worker->epoll, events, LSK_ARRAY_SIZE(events), worker->timeout_ms);
		now = lsk_clock_seconds();
		pass = now - swept >= SWEEP_MS / 1e3 ? LSK_DRAIN_SWEEP : LSK_DRAIN_WOKEN;
		if (pass == LSK_DRAIN_SWEEP)
			swept = now;
		if (drain->stopping)
			pass = LSK_DRAIN_LAST;
		lsk_vec_for_each(ring, &worker->rings)
			drain->function(*ring, drain->spool, pass);
	}
	return NULL;
}

static int worker_watch(struct worker *worker, int fd, uint32_t events)
{
	struct epoll_event watch = { .events = events };

	if (epoll_ctl(worker->epoll, EPOLL_CTL_ADD, fd, &watch) && errno != EEXIST)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot wait on the rings: %m");
	return 0;
}

static int worker_add(struct worker *worker, const struct lsk_drained_ring *ring,
		      const struct lsk_config *config)
{
	lsk_vec_push(&worker->rings, ring->ring);
	if (lsk_cpuset_has(&config->quiet_cpus, ring->cpu))
		worker->timeout_ms = QUIET_POLL_MS;
	if (config->trace.flags)
		worker->timeout_ms = TRACE_POLL_MS;
	/* Edge-triggered, because a shared descriptor stays readable for another thread's ring. */
	return worker_watch(worker, ring->fd, EPOLLIN | EPOLLET);
}

static int worker_start(struct worker *worker)
{
	int error;

	if (worker_watch(worker, worker->drain->stop, EPOLLIN))
		return LSK_ERR_SYSTEM;
	error = pthread_create(&worker->thread, NULL, worker_run, worker);
	if (error)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot start a thread: %s", strerror(error));
	pthread_setname_np(worker->thread, "lowskid-drain");
	worker->drain->nr_running++;
	return 0;
}

static size_t workers_count(size_t rings)
{
	int wanted = (rings + RINGS_PER_THREAD - 1) / RINGS_PER_THREAD;
	struct lsk_cpuset ours;

	if (lsk_cpuset_get_affinity(&ours, 0))
		return 1;
	return LSK_MIN(wanted, lsk_cpuset_count(&ours));
}

struct lsk_drain *lsk_drain_start(const struct lsk_drained_ring *rings, size_t count,
				  lsk_drain_function *function, const struct lsk_config *config,
				  struct lsk_spool *spool)
{
	size_t workers = workers_count(count);
	struct lsk_drain *drain = lsk_alloc(sizeof(*drain) + workers * sizeof(*drain->workers));
	int err = 0;

	drain->function = function;
	drain->spool = spool;
	drain->stop = eventfd(0, EFD_CLOEXEC);
	drain->nr_workers = workers;
	for (size_t i = 0; i < workers; i++)
		drain->workers[i] = (struct worker){
			.drain = drain,
			.epoll = epoll_create1(EPOLL_CLOEXEC),
			.timeout_ms = SWEEP_MS,
		};

	for (size_t i = 0; !err && i < count; i++)
		err = worker_add(&drain->workers[i * workers / count], &rings[i], config);
	for (size_t i = 0; !err && i < workers; i++)
		err = worker_start(&drain->workers[i]);
	if (err) {
		lsk_drain_finish(drain);
		return NULL;
	}
	return drain;
}

void lsk_drain_finish(struct lsk_drain *drain)
{
	if (!drain)
		return;
	drain->stopping = true;
	eventfd_write(drain->stop, 1);
	for (size_t i = 0; i < drain->nr_workers; i++) {
		struct worker *worker = &drain->workers[i];

		if (i < drain->nr_running)
			pthread_join(worker->thread, NULL);
		lsk_vec_free(&worker->rings);
		close(worker->epoll);
	}
	close(drain->stop);
	free(drain);
}
