/* SPDX-License-Identifier: GPL-2.0 */
/* From a request to the module's settings. */
#ifndef LSK_CAPTURE_MODULE_PLAN_H
#define LSK_CAPTURE_MODULE_PLAN_H

#include "capture/plan.h"

int lsk_plan_make(struct lsk_plan *plan, const struct lsk_request *request,
		  const struct lsk_machine *machine);

#endif
