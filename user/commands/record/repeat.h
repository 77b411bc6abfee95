/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's plan, as the command that repeats it and leaves nothing to choose. */
#ifndef LSK_COMMANDS_RECORD_REPEAT_H
#define LSK_COMMANDS_RECORD_REPEAT_H

#include <jansson.h>

#include "capture/plan.h"

/* A new array of words. @plan is NULL for stamps alone. */
json_t *lsk_record_command_spell(const struct lsk_request *request, const struct lsk_plan *plan);

#endif
