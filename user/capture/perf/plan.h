/* SPDX-License-Identifier: GPL-2.0 */
/* What the perf_event driver makes of a request. */
#ifndef LSK_CAPTURE_PERF_PLAN_H
#define LSK_CAPTURE_PERF_PLAN_H

#include "capture/plan.h"

int lsk_perf_plan(struct lsk_plan *plan, const struct lsk_request *request,
		  const struct lsk_machine *machine, bool uses_clockid);

#endif
