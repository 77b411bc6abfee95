/* SPDX-License-Identifier: GPL-2.0 */
/* From a file's ticks to nanoseconds and back. */
#ifndef LSK_FORMAT_TIMEBASE_H
#define LSK_FORMAT_TIMEBASE_H

#include <stddef.h>

#include "format/native/layout.h"

struct lsk_timebase {
	struct lsk_clock_pair *pairs; /* Rising strictly in both. */
	size_t nr_pairs;
	double ns_per_tick;
};

/* Takes @pairs, which may be NULL. With neither pairs nor a frequency, a tick is a nanosecond. */
void lsk_timebase_init(struct lsk_timebase *base, struct lsk_clock_pair *pairs, size_t count,
		       uint64_t tsc_khz);
void lsk_timebase_free(struct lsk_timebase *base);
uint64_t lsk_timebase_to_ns(const struct lsk_timebase *base, uint64_t ticks);
uint64_t lsk_timebase_from_ns(const struct lsk_timebase *base, uint64_t ns);

#endif
