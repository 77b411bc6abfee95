/* SPDX-License-Identifier: GPL-2.0 */
/* record's options: read into a request, and written back out from the plan. */
#ifndef LSK_CMD_RECORD_OPTIONS_H
#define LSK_CMD_RECORD_OPTIONS_H

#include <jansson.h>

#include "capture/plan.h"

/* 1 if it only printed the help. */
int lsk_record_options_parse(struct lsk_request *request, int argc, char **argv);
/* A new array: the command that leaves nothing to choose. @plan is NULL for stamps alone. */
json_t *lsk_record_options_spell(const struct lsk_request *request, const struct lsk_plan *plan);

#endif
