/* SPDX-License-Identifier: GPL-2.0 */
/* The TSC beside the system's clocks. */
#ifndef LSK_CAPTURE_MACHINE_CLOCK_H
#define LSK_CAPTURE_MACHINE_CLOCK_H

#include <stdbool.h>
#include <time.h>

#include "format/native/layout.h"

struct lsk_clock_pair lsk_clock_pair_read(clockid_t id);
/* The same, and by how many ticks its two readings may be apart. */
struct lsk_clock_pair lsk_clock_pair_read_within(clockid_t id, uint64_t *error);
/* The TSC at time @ns, on the line through two pairs of one clock. */
uint64_t lsk_clock_to_tsc(const struct lsk_clock_pair *first, const struct lsk_clock_pair *second,
			  uint64_t ns);
/* For time-outs. */
double lsk_clock_seconds(void);
/* For when the kernel does not say. It takes about a millisecond, and 20 at most. */
uint32_t lsk_clock_measure_khz(void);
bool lsk_clock_tsc_is_unstable(void);

#endif
