/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows mappings, names, forks and exits. No tracepoint reports mappings, so this reads them
 * from a software dummy perf event on each CPU, which needs no PMU. It sees the whole CPU if
 * this user may, and else the measured tasks.
 */
#ifndef LSK_CAPTURE_SIDEBAND_SIDEBAND_H
#define LSK_CAPTURE_SIDEBAND_SIDEBAND_H

#include "capture/config.h"
#include "capture/spool.h"
#include "capture/workload/scope.h"

struct lsk_binaries;
struct lsk_sideband;

/* Also records the tasks and mappings that exist already. */
struct lsk_sideband *lsk_sideband_open(const struct lsk_config *config, struct lsk_scope *scope,
				       struct lsk_spool *spool, struct lsk_binaries *binaries);
/* Readable as soon as there is a record, so that a short process's files can still be reached. */
int lsk_sideband_fd(const struct lsk_sideband *sideband);
/* Both take in what happened up to @now, a fresh pair of CLOCK_MONOTONIC_RAW. The second writes it. */
void lsk_sideband_read(struct lsk_sideband *sideband, const struct lsk_clock_pair *now);
void lsk_sideband_poll(struct lsk_sideband *sideband, const struct lsk_clock_pair *now);
/* Returns how many records the kernel had to drop. */
uint64_t lsk_sideband_close(struct lsk_sideband *sideband);

#endif
