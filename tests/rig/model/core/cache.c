// SPDX-License-Identifier: GPL-2.0
/* Three levels of least-recently-used cache, private to a CPU and keyed by virtual address. */

#include <stdatomic.h>

#include "model.h"

#define MODIFIED_SLOTS ((size_t)LSK_L2_SETS * LSK_WAYS)

/*
 * The CPU that last wrote a line, for as many lines as an L2 holds. All CPUs share this, so a slot
 * is one word: the line, with the writer in place of the low bits that choose the slot. Writers
 * count from 1, and the word is 0 once another CPU has read the line.
 */
static _Atomic uint64_t modified[MODIFIED_SLOTS];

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

/* Notes a store. Returns whether another modified line has to make room. */
bool lsk_cache_soil(struct lsk_caches *caches, uint64_t line)
{
	uint64_t *slot = &caches->dirty[line % ARRAY_SIZE(caches->dirty)];
	bool evicts = *slot && *slot != line;

	*slot = line;
	return evicts;
}

void lsk_cache_own(unsigned int cpu, uint64_t line)
{
	size_t slot = line % MODIFIED_SLOTS;
	uint64_t owned = line - slot + cpu + 1;

	if (modified[slot] != owned)
		modified[slot] = owned;
}

/* Whether another CPU holds the line modified. The two share it afterwards. */
bool lsk_cache_snoop(unsigned int cpu, uint64_t line)
{
	size_t slot = line % MODIFIED_SLOTS;
	uint64_t held = modified[slot];
	uint64_t writer = held % MODIFIED_SLOTS;

	if (held - writer != line - slot || !writer || writer == cpu + 1)
		return false;
	/* Unless a store to another line has taken the slot meanwhile. */
	atomic_compare_exchange_strong(&modified[slot], &held, 0);
	return true;
}
