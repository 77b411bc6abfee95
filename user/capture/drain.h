/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that empty a driver's rings into the spool. They run where their creator may. */
#ifndef LSK_CAPTURE_DRAIN_H
#define LSK_CAPTURE_DRAIN_H

#include "capture/config.h"
#include "capture/spool.h"

/* A ring's records are spooled in pieces of about this size. Small ones compress badly. */
#define LSK_DRAIN_CHUNK_BYTES (1U << 20)

enum lsk_drain_pass {
	LSK_DRAIN_WOKEN,
	LSK_DRAIN_SWEEP, /* Twice a second: spool everything. A crash loses no more than that. */
	LSK_DRAIN_LAST,	 /* A sweep, after the capture has stopped. */
};

typedef void lsk_drain_function(void *ring, struct lsk_spool *spool, enum lsk_drain_pass pass);

struct lsk_drained_ring {
	void *ring;
	int cpu;
	int fd; /* It wakes its reader when the ring is filling. Rings may share one. */
};

struct lsk_drain;

/* Each ring has one thread, which calls @function for it. */
struct lsk_drain *lsk_drain_start(const struct lsk_drained_ring *rings, size_t count,
				  lsk_drain_function *function, const struct lsk_config *config,
				  struct lsk_spool *spool);
/* Makes the last pass. @drain may be NULL. */
void lsk_drain_finish(struct lsk_drain *drain);

#endif
