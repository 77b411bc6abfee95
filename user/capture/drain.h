/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that empty the module's rings into the spool. They run where their creator may. */
#ifndef LSK_CAPTURE_DRAIN_H
#define LSK_CAPTURE_DRAIN_H

#include "capture/session.h"
#include "capture/spool.h"

struct lsk_drain;

struct lsk_drain *lsk_drain_start(int device, const struct lsk_config *config,
				  struct lsk_spool *spool);
/* After the capture has stopped: takes what is left, and returns the number of samples in all. */
uint64_t lsk_drain_finish(struct lsk_drain *drain);

#endif
