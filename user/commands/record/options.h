/* SPDX-License-Identifier: GPL-2.0 */
/* record's options, which fill a struct lsk_request. */
#ifndef LSK_COMMANDS_RECORD_OPTIONS_H
#define LSK_COMMANDS_RECORD_OPTIONS_H

#include "capture/request.h"
#include "cli/command.h"

extern const struct lsk_option lsk_record_sample_options[], lsk_record_event_options[],
	lsk_record_message_options[], lsk_record_trace_options[], lsk_record_flight_options[],
	lsk_record_buffer_options[], lsk_record_live_options[];

/* Takes the command to run, and checks the request as a whole. */
int lsk_record_options_finish(const struct lsk_cmdline *cmdline);
void lsk_record_options_free(struct lsk_request *request);

#endif
