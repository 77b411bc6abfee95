/* SPDX-License-Identifier: GPL-2.0 */
/* record's options: read into a request. */
#ifndef LSK_COMMANDS_RECORD_OPTIONS_H
#define LSK_COMMANDS_RECORD_OPTIONS_H

#include "capture/plan.h"

struct lsk_record_options {
	struct lsk_request request;
	uint32_t mem_kinds;
	uint32_t least_latency;
	char *mem_events; /* What --mem stands for. It is among the request's events. */
};

/* As lsk_options_parse(). */
int lsk_record_options_parse(struct lsk_record_options *options, int argc, char **argv);
/* Settles what depends on the CPU. */
void lsk_record_options_fit(struct lsk_record_options *options, const struct lsk_machine *machine);
void lsk_record_options_free(struct lsk_record_options *options);

#endif
