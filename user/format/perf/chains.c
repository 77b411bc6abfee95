// SPDX-License-Identifier: GPL-2.0
#include "format/perf/chains.h"

#include <stdlib.h>

#include <linux/perf_event.h>

#include "base/memory.h"

void lsk_perf_chains_add(struct lsk_perf_chains *chains, uint32_t tid, struct lsk_cursor *body)
{
	uint64_t cookie = lsk_cursor_u64(body);
	uint64_t count = lsk_cursor_u64(body);
	const uint64_t *addresses = lsk_cursor_take(body, count, sizeof(*addresses));
	struct lsk_perf_chain *chain;

	if (body->overrun || lsk_map_find(&chains->by_cookie, cookie))
		return;
	chain = lsk_alloc(sizeof(*chain) + count * sizeof(*addresses));
	chain->tid = tid;
	for (size_t i = 0; i < count; i++) {
		if (addresses[i] < PERF_CONTEXT_MAX)
			chain->addresses[chain->count++] = addresses[i];
	}
	lsk_map_insert(&chains->by_cookie, cookie)->pointer = chain;
}

static void chain_remove(struct lsk_perf_chains *chains, uint64_t cookie)
{
	free(lsk_map_pointer(&chains->by_cookie, cookie));
	lsk_map_remove(&chains->by_cookie, cookie);
}

void lsk_perf_chains_pass(struct lsk_perf_chains *chains, uint32_t tid, uint64_t cookie)
{
	const struct lsk_map_entry *last = lsk_map_find(&chains->passed, tid);

	if (last && last->number != cookie)
		chain_remove(chains, last->number);
	lsk_map_insert(&chains->passed, tid)->number = cookie;
}

void lsk_perf_chains_end_thread(struct lsk_perf_chains *chains, uint32_t tid)
{
	const struct lsk_map_entry *last = lsk_map_find(&chains->passed, tid);

	if (!last)
		return;
	chain_remove(chains, last->number);
	lsk_map_remove(&chains->passed, tid);
}

const struct lsk_perf_chain *lsk_perf_chains_find(const struct lsk_perf_chains *chains,
						  uint32_t tid, uint64_t cookie)
{
	const struct lsk_perf_chain *chain = lsk_map_pointer(&chains->by_cookie, cookie);

	return chain && chain->tid == tid ? chain : NULL;
}

void lsk_perf_chains_free(struct lsk_perf_chains *chains)
{
	lsk_map_free_full(&chains->by_cookie, free);
	lsk_map_free(&chains->passed);
}
