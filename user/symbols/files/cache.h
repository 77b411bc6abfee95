/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the build-id cache to its size. A file's time of modification there is that of its last use. */
#ifndef LSK_SYMBOLS_FILES_CACHE_H
#define LSK_SYMBOLS_FILES_CACHE_H

#include <stdint.h>
#include <time.h>

#define LSK_CACHE_MAX_BYTES (2ULL << 30)

/* Marks a file of the cache as just used. */
void lsk_cache_touch(const char *path);

/*
 * Whoever adds files holds the cache meanwhile, so that nobody prunes it. Several can at once.
 * Returns the descriptor to close, or -1 if there is no cache yet.
 */
int lsk_cache_hold(const char *cache);

/*
 * Removes the files that were used longest ago, until the rest fit in @most_bytes or were all used
 * after @spared_since. It leaves the job to any other holder of the cache.
 */
void lsk_cache_prune(const char *cache, uint64_t most_bytes, time_t spared_since);

#endif
