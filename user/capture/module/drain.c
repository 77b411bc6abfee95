// SPDX-License-Identifier: GPL-2.0
#include "capture/module/drain.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <lowskid/stamp.h>

#include "capture/machine/clock.h"
#include "capture/module/ring.h"

#define RINGS_PER_THREAD 8
#define CHUNK_BYTES	 (1U << 20)
/* Every ring is drained at least this often. A crash loses no more than that. */
#define SWEEP_MS 500
/* A quiet CPU sends no wake-up, so its ring is polled this often. */
#define QUIET_POLL_MS 5
/* The same for a trace, which can come at a gigabyte a second. */
#define TRACE_POLL_MS	1
#define SYNC_UNIT_BYTES 2048

struct worker {
	struct lsk_drain *drain;
	pthread_t thread;
	int epoll;
	int timeout_ms;
	LSK_VEC(struct lsk_ring) rings;
};

struct lsk_drain {
	struct lsk_spool *spool;
	int stop;
	atomic_bool stopping;
	size_t nr_workers;
	size_t nr_running;
	struct worker workers[];
};

void lsk_drain_ring(struct lsk_spool *spool, struct lsk_ring *ring)
{
	/* No more than is there now, so that one busy CPU cannot keep the others waiting. */
	for (uint64_t left = lsk_ring_unread(ring); left;) {
		size_t size = lsk_ring_measure(ring, left < 2 * CHUNK_BYTES ? left : CHUNK_BYTES);
		void *bytes = lsk_spool_reserve(spool, LSK_CHUNK_RING, ring->header->cpu, size);

		lsk_ring_take(ring, bytes, size);
		lsk_spool_push(spool, bytes);
		left -= size;
	}
}

static void trace_empty(struct lsk_spool *spool, struct lsk_ring *ring, bool sweep, bool last)
{
	struct lsk_segmenter *segmenter = &ring->segmenter;
	/* Before the records, so that none of an earlier time is missing. */
	uint64_t now = last ? UINT64_MAX : lsk_stamp_now_fenced();
	bool more;

	lsk_ring_feed_segmenter(ring);
	do {
		more = lsk_segmenter_advance(segmenter, now, CHUNK_BYTES);
		if (more || sweep) {
			lsk_spool_add(spool, LSK_CHUNK_TRACE, ring->header->cpu,
				      segmenter->out.items, segmenter->out.count);
			segmenter->out.count = 0;
		}
	} while (more);
}

static void *worker_run(void *data)
{
	struct worker *worker = data;
	uint64_t swept_ms = 0;
	bool last = false;

	while (!last) {
		struct epoll_event event;
		uint64_t now_ms;
		bool sweep;

		epoll_wait(worker->epoll, &event, 1, worker->timeout_ms);
		last = worker->drain->stopping;
		now_ms = lsk_clock_pair_read(CLOCK_MONOTONIC).ns / 1000000;
		sweep = last || now_ms - swept_ms >= SWEEP_MS;
		if (sweep)
			swept_ms = now_ms;

		/* Small chunks compress badly, so between sweeps a ring may fill a little. */
		lsk_vec_for_each(ring, &worker->rings) {
			if (ring->segmenter.area)
				trace_empty(worker->drain->spool, ring, sweep, last);
			if (sweep || lsk_ring_unread(ring) >= ring->size / 8)
				lsk_drain_ring(worker->drain->spool, ring);
		}
	}
	return NULL;
}

static int worker_start(struct worker *worker, int device)
{
	/* Edge-triggered, because the device stays readable while another thread's ring is full. */
	struct epoll_event rings = { .events = EPOLLIN | EPOLLET };
	struct epoll_event stop = { .events = EPOLLIN };
	int error;

	if (epoll_ctl(worker->epoll, EPOLL_CTL_ADD, device, &rings) ||
	    epoll_ctl(worker->epoll, EPOLL_CTL_ADD, worker->drain->stop, &stop))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot wait on the rings: %m");
	error = pthread_create(&worker->thread, NULL, worker_run, worker);
	if (error)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot start a thread: %s", strerror(error));
	pthread_setname_np(worker->thread, "lowskid-drain");
	worker->drain->nr_running++;
	return 0;
}

static int rings_share(struct lsk_drain *drain, int device, const struct lsk_config *config)
{
	size_t count = lsk_cpuset_count(&config->cpus);
	size_t index = 0;

	lsk_cpuset_for_each(cpu, &config->cpus) {
		struct worker *worker = &drain->workers[index++ * drain->nr_workers / count];
		struct lsk_ring ring;
		int err = lsk_ring_map(&ring, device, cpu);

		if (err)
			return err;
		ring.segmenter.sync_bytes = SYNC_UNIT_BYTES << config->trace.sync_period;
		ring.segmenter.ticks_per_ms = config->trace.ticks_per_ms;
		lsk_vec_push(&worker->rings, ring);
		if (lsk_cpuset_has(&config->quiet_cpus, cpu))
			worker->timeout_ms = QUIET_POLL_MS;
		if (config->trace.flags)
			worker->timeout_ms = TRACE_POLL_MS;
	}
	return 0;
}

static size_t workers_count(const struct lsk_config *config)
{
	int wanted = (lsk_cpuset_count(&config->cpus) + RINGS_PER_THREAD - 1) / RINGS_PER_THREAD;
	struct lsk_cpuset ours;

	if (lsk_cpuset_get_affinity(&ours, 0))
		return 1;
	return LSK_MIN(wanted, lsk_cpuset_count(&ours));
}

struct lsk_drain *lsk_drain_start(int device, const struct lsk_config *config,
				  struct lsk_spool *spool)
{
	size_t count = workers_count(config);
	struct lsk_drain *drain = lsk_alloc(sizeof(*drain) + count * sizeof(*drain->workers));
	int err;

	drain->spool = spool;
	drain->stop = eventfd(0, EFD_CLOEXEC);
	drain->nr_workers = count;
	for (size_t i = 0; i < count; i++)
		drain->workers[i] = (struct worker){
			.drain = drain,
			.epoll = epoll_create1(EPOLL_CLOEXEC),
			.timeout_ms = SWEEP_MS,
		};

	err = rings_share(drain, device, config);
	for (size_t i = 0; !err && i < count; i++)
		err = worker_start(&drain->workers[i], device);
	if (err) {
		lsk_drain_finish(drain);
		return NULL;
	}
	return drain;
}

struct lsk_driver_totals lsk_drain_finish(struct lsk_drain *drain)
{
	struct lsk_driver_totals totals = { 0 };

	drain->stopping = true;
	eventfd_write(drain->stop, 1);
	for (size_t i = 0; i < drain->nr_workers; i++) {
		struct worker *worker = &drain->workers[i];

		if (i < drain->nr_running)
			pthread_join(worker->thread, NULL);
		lsk_vec_for_each(ring, &worker->rings) {
			totals.samples += ring->samples;
			totals.trace_bytes += ring->segmenter.totals.bytes;
			totals.trace_overruns += ring->segmenter.totals.overrun;
			lsk_ring_unmap(ring);
		}
		lsk_vec_free(&worker->rings);
		close(worker->epoll);
	}
	close(drain->stop);
	free(drain);
	return totals;
}
