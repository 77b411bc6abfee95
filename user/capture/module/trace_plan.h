/* SPDX-License-Identifier: GPL-2.0 */
/* From what --pt asked for to the module's settings for Intel PT. */
#ifndef LSK_CAPTURE_MODULE_TRACE_PLAN_H
#define LSK_CAPTURE_MODULE_TRACE_PLAN_H

#include "capture/target.h"

/* Beside LSK_TRACE_*, in a request: timing was chosen, though neither of its flags may be. */
#define LSK_TRACE_TIMING_NAMED 0x80000000U

struct lsk_trace_request {
	bool wanted;
	uint32_t flags;
	uint32_t bytes;
	LSK_VEC(const char *) filters;
};

int lsk_trace_plan(struct lsk_trace_config *config, const struct lsk_trace_request *request,
		   const struct lsk_target *target, const struct lsk_machine *machine);

#endif
