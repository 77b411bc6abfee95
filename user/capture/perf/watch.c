// SPDX-License-Identifier: GPL-2.0
/*
 * An event that has a buffer hangs up once its task and every heir have exited. Not every kernel
 * wakes a reader for that, so it is polled.
 */
#include "capture/perf/watch.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "capture/perf/events/evlist.h"

#define PAGE_BYTES 4096

struct lsk_perf_watch {
	struct lsk_perf_evlist list;
	lsk_perf_buffer_vec buffers;
	size_t ended; /* So many of the events have hung up. */
	int pipe[2];
};

struct lsk_perf_watch *lsk_perf_watch_open(const struct lsk_config *config)
{
	struct lsk_perf_watch *watch = lsk_alloc(sizeof(*watch));
	struct lsk_cpuset one = { 0 };
	const struct lsk_perf_buffer_request request = { &one, .bytes = PAGE_BYTES,
							 .least_bytes = PAGE_BYTES };

	if (pipe2(watch->pipe, O_CLOEXEC)) {
		lsk_error_set("cannot make a pipe: %m");
		free(watch);
		return NULL;
	}
	lsk_cpuset_add(&one, lsk_cpuset_next(&config->cpus, -1));
	watch->list.config = config;
	lsk_perf_evlist_add(&watch->list, LSK_PERF_OTHER, "an event");
	if (lsk_perf_evlist_open(&watch->list, &one) ||
	    lsk_perf_buffers_map(&watch->buffers, &request) ||
	    lsk_perf_evlist_connect(&watch->list, &watch->buffers)) {
		lsk_perf_watch_close(watch);
		return NULL;
	}
	return watch;
}

int lsk_perf_watch_fd(const struct lsk_perf_watch *watch)
{
	return watch->pipe[0];
}

void lsk_perf_watch_poll(struct lsk_perf_watch *watch)
{
	for (; watch->ended < watch->list.fds.count; watch->ended++) {
		struct pollfd event = { .fd = watch->list.fds.items[watch->ended].fd };

		if (poll(&event, 1, 0) <= 0)
			return;
	}
	close(watch->pipe[1]);
	watch->pipe[1] = -1;
}

void lsk_perf_watch_close(struct lsk_perf_watch *watch)
{
	if (!watch)
		return;
	lsk_perf_evlist_free(&watch->list);
	lsk_perf_buffers_unmap(&watch->buffers);
	close(watch->pipe[0]);
	close(watch->pipe[1]);
	free(watch);
}
