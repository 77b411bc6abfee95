/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for property tests, the same on every machine for a seed. */
#ifndef LSK_SUPPORT_RANDOM_H
#define LSK_SUPPORT_RANDOM_H

#include "base/containers/map.h"

static inline uint64_t lsk_random_below(uint64_t *seed, uint64_t limit)
{
	*seed += 0x9e3779b97f4a7c15ULL;
	return lsk_hash_u64(lsk_hash_u64(*seed)) % limit;
}

#endif
