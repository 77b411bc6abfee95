/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that empty the module's rings into the spool. They run where their creator may. */
#ifndef LSK_CAPTURE_MODULE_DRAIN_H
#define LSK_CAPTURE_MODULE_DRAIN_H

#include "capture/driver.h"
#include "capture/module/pt/segmenter.h"
#include "capture/module/ring.h"
#include "capture/spool.h"

struct lsk_drain;

struct lsk_drain *lsk_drain_start(int device, const struct lsk_config *config,
				  struct lsk_spool *spool);
/* After the capture has stopped: takes what is left, and says what it took in all. */
struct lsk_driver_totals lsk_drain_finish(struct lsk_drain *drain);

/* What the threads do for each ring: hands on all that it holds now. */
void lsk_drain_ring(struct lsk_spool *spool, struct lsk_ring *ring);

#endif
