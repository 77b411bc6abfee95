/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON with which a capture file begins and ends. docs/format.md has its fields. */
#ifndef LSK_CAPTURE_SIDEBAND_DESCRIBE_H
#define LSK_CAPTURE_SIDEBAND_DESCRIBE_H

#include <jansson.h>

#include "capture/driver.h"
#include "capture/plan.h"
#include "capture/workload/scope.h"

/* @machine is NULL without a driver. */
bool lsk_describe_tsc_is_unstable(const struct lsk_machine *machine);

/* The least share of the time for which a sampled event had a counter. */
double lsk_describe_sampled_percent(const struct lsk_plan *plan,
				    const struct lsk_cpu_reading *total);

/* Both return a new object. */
json_t *lsk_describe_start(const struct lsk_plan *plan, const struct lsk_scope *scope,
			   const struct lsk_driver *driver);
json_t *lsk_describe_end(const struct lsk_plan *plan, const struct lsk_cpu_reading *total,
			 uint64_t sideband_lost);

#endif
