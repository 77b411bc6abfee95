/* SPDX-License-Identifier: GPL-2.0 */
/* record's options: read into a request, and written back out from the plan. */
#ifndef LSK_CMD_RECORD_OPTIONS_H
#define LSK_CMD_RECORD_OPTIONS_H

#include <jansson.h>

#include "capture/plan.h"

struct lsk_record_options {
	struct lsk_request request;
	uint32_t mem_kinds;
	uint32_t least_latency;
	char *mem_events; /* What --mem stands for. It is among the request's events. */
};

/* 1 if it only printed the help. */
int lsk_record_options_parse(struct lsk_record_options *options, int argc, char **argv);
/* Settles what depends on the CPU. */
void lsk_record_options_fit(struct lsk_record_options *options, const struct lsk_machine *machine);
void lsk_record_options_free(struct lsk_record_options *options);
/* A new array: the command that leaves nothing to choose. @plan is NULL for stamps alone. */
json_t *lsk_record_options_spell(const struct lsk_request *request, const struct lsk_plan *plan);

#endif
