/* SPDX-License-Identifier: GPL-2.0 */
/* From what --pt asked for to the settings of Intel PT. */
#ifndef LSK_CAPTURE_PT_PLAN_H
#define LSK_CAPTURE_PT_PLAN_H

#include "capture/request.h"

int lsk_trace_plan(struct lsk_trace_config *config, const struct lsk_trace_request *request,
		   const struct lsk_target *target, const struct lsk_machine *machine);

#endif
