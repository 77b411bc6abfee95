/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the waits that made a program take longer, among those of all its threads. */
#ifndef LSK_QUERY_ACCOUNT_WAITING_H
#define LSK_QUERY_ACCOUNT_WAITING_H

#include "query/account/entries.h"

struct lsk_run_interval {
	uint64_t start;
	uint64_t end;
	uint32_t tid;
	uint64_t busy_before; /* Once they are merged: the ticks in all earlier ones. */
};

/* Zero it, then set the first three. */
struct lsk_waiting {
	struct lsk_account *account;
	const struct lsk_description *description;
	double seconds_per_tick;

	struct lsk_map threads;
	LSK_VEC(struct lsk_run_interval) busy;
	struct lsk_map is_lock; /* By stack. */
};

void lsk_waiting_add_stack(struct lsk_waiting *waiting, const struct lsk_event *event);
void lsk_waiting_add_span(struct lsk_waiting *waiting, const struct lsk_span *span);
/*
 * Adds the entries of the waits, sets the account's wall time, gives every entry its share of
 * that, and frees @waiting.
 */
void lsk_waiting_finish(struct lsk_waiting *waiting);

#endif
