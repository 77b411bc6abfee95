/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a measurement's counts by thread, from the records that the module writes at switches. */
#ifndef LSK_CAPTURE_COUNT_THREADS_H
#define LSK_CAPTURE_COUNT_THREADS_H

#include "capture/count.h"

/* The rings hold far more than this much of the fastest switching. */
#define LSK_THREADS_POLL_MS 20

struct lsk_threads;

/* Before the capture is configured. */
void lsk_threads_ask(struct lsk_config *config);
/* After it is. */
struct lsk_threads *lsk_threads_open(struct lsk_session *session, const struct lsk_config *config);
void lsk_threads_close(struct lsk_threads *threads);

void lsk_threads_poll(struct lsk_threads *threads);
/*
 * Hands @sink each thread that ran, in the order of their ids, for the stretch of @sum. That
 * is the time since the last such call if @since_last, and else all.
 */
void lsk_threads_report(struct lsk_threads *threads, const struct lsk_readouts *sum,
			bool since_last, lsk_readouts_sink *sink, void *context);

#endif
