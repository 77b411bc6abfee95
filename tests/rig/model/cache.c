// SPDX-License-Identifier: GPL-2.0
/* Three levels of least-recently-used cache, private to a CPU and keyed by virtual address. */

#include "model.h"

/* Whether the line was in the set. Either way it is the set's first afterwards. */
static inline bool set_touch(uint64_t set[LSK_WAYS], uint64_t line)
{
	uint64_t carried = line;

	for (int way = 0; way < LSK_WAYS; way++) {
		uint64_t held = set[way];

		set[way] = carried;
		if (held == line)
			return true;
		carried = held;
	}
	return false;
}

enum lsk_level lsk_cache_access(struct lsk_caches *caches, uint64_t l1[][LSK_WAYS], uint64_t line)
{
	if (set_touch(l1[line % LSK_L1_SETS], line))
		return LSK_L1;
	if (set_touch(caches->l2[line % LSK_L2_SETS], line))
		return LSK_L2;
	if (set_touch(caches->l3[line % LSK_L3_SETS], line))
		return LSK_L3;
	return LSK_DRAM;
}
