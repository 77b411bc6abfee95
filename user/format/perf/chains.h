/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deferred call chains. A sample has a cookie in place of its user frames. Those come in a record of
 * their own as the thread returns to user mode, once for all its samples of that time in the kernel.
 */
#ifndef LSK_FORMAT_PERF_CHAINS_H
#define LSK_FORMAT_PERF_CHAINS_H

#include "base/containers/map.h"
#include "format/cursor.h"

struct lsk_perf_chain {
	uint32_t tid;
	size_t count;
	uint64_t addresses[];
};

/* All zeroes is empty. */
struct lsk_perf_chains {
	struct lsk_map by_cookie;
	struct lsk_map passed; /* The cookie of each thread's last chain before the present time. */
};

/* When the record is read, before events have been sorted up to it. */
void lsk_perf_chains_add(struct lsk_perf_chains *chains, uint32_t tid, struct lsk_cursor *body);
/* When its turn comes. It is kept until the thread's next, since a sample can still follow it. */
void lsk_perf_chains_pass(struct lsk_perf_chains *chains, uint32_t tid, uint64_t cookie);
void lsk_perf_chains_end_thread(struct lsk_perf_chains *chains, uint32_t tid);
const struct lsk_perf_chain *lsk_perf_chains_find(const struct lsk_perf_chains *chains,
						  uint32_t tid, uint64_t cookie);
void lsk_perf_chains_free(struct lsk_perf_chains *chains);

#endif
