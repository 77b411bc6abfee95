/* SPDX-License-Identifier: GPL-2.0 */
/* Divides the time on a CPU between user mode, system calls, page faults and the rest. */
#ifndef LSK_QUERY_ACCOUNT_RUNNING_H
#define LSK_QUERY_ACCOUNT_RUNNING_H

#include "query/account/entries.h"

/* Zero it, then set @account. */
struct lsk_running {
	struct lsk_account *account;
	struct lsk_map threads;
	struct lsk_map makes_syscall; /* By stack. */
	struct lsk_map fault_ticks;   /* By the address of a frame. */
	uint64_t period;
};

void lsk_running_add_sample(struct lsk_running *running, const struct lsk_event *event);
void lsk_running_add_fault(struct lsk_running *running, const struct lsk_span *span);
/* Makes the entries add up to the account's CPU time, and frees @running. */
void lsk_running_finish(struct lsk_running *running, const struct lsk_description *description,
			double seconds_per_tick);

#endif
