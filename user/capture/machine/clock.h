/* SPDX-License-Identifier: GPL-2.0 */
/* The TSC beside the system's clocks. */
#ifndef LSK_CAPTURE_MACHINE_CLOCK_H
#define LSK_CAPTURE_MACHINE_CLOCK_H

#include <time.h>

#include "format/native/layout.h"

struct lsk_clock_pair lsk_clock_pair_read(clockid_t id);
/* The TSC at time @ns, on the line through two pairs of one clock. */
uint64_t lsk_clock_to_tsc(const struct lsk_clock_pair *first, const struct lsk_clock_pair *second,
			  uint64_t ns);
/* For time-outs. */
double lsk_clock_seconds(void);
/* For when the module cannot be asked. It takes 20 ms. */
uint32_t lsk_clock_measure_khz(void);

#endif
