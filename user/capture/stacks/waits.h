/* SPDX-License-Identifier: GPL-2.0 */
/*
 * LSK_KEVENT_WAITS for perf_event, which could only copy a stack at every switch, and not even that
 * for most users. The recorder instead looks at the threads, and copies the stack
 * of one that is asleep. So every long wait has one, and a short one as often as its length suggests.
 */
#ifndef LSK_CAPTURE_STACKS_WAITS_H
#define LSK_CAPTURE_STACKS_WAITS_H

#include "capture/spool.h"
#include "capture/workload/scope.h"

struct lsk_waits;

struct lsk_waits *lsk_waits_new(const struct lsk_config *config, struct lsk_spool *spool);
/* Until the next poll is due. Looking takes a bounded share of the time. INT_MAX for a NULL @waits. */
int lsk_waits_timeout_ms(const struct lsk_waits *waits);
/*
 * If it is due: of @threads, which have messages. Without any, only sums matter, so it looks at
 * all of @scope, and less often.
 */
void lsk_waits_poll(struct lsk_waits *waits, const lsk_thread_id_vec *threads,
		    const struct lsk_scope *scope);
/* Spools what is left. @waits may be NULL. */
void lsk_waits_close(struct lsk_waits *waits);

#endif
