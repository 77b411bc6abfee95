/* SPDX-License-Identifier: GPL-2.0 */
/* Tells when the last of some running tasks, and of those that they start, has exited. */
#ifndef LSK_CAPTURE_PERF_WATCH_H
#define LSK_CAPTURE_PERF_WATCH_H

#include "capture/config.h"

struct lsk_perf_watch;

struct lsk_perf_watch *lsk_perf_watch_open(const struct lsk_config *config);
/* It hangs up in the first lsk_perf_watch_poll() after that. */
int lsk_perf_watch_fd(const struct lsk_perf_watch *watch);
void lsk_perf_watch_poll(struct lsk_perf_watch *watch);
/* @watch may be NULL. */
void lsk_perf_watch_close(struct lsk_perf_watch *watch);

#endif
