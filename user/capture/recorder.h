/* SPDX-License-Identifier: GPL-2.0 */
/* One recording, from the module's configuration to the file's last chunk. */
#ifndef LSK_CAPTURE_RECORDER_H
#define LSK_CAPTURE_RECORDER_H

#include <jansson.h>

#include "capture/plan.h"

struct lsk_recording {
	int status; /* The command's. */
	uint64_t samples;
	uint64_t stamps;
	uint64_t trace_bytes;
	uint64_t bytes;
	double seconds;
	bool discarded; /* The run failed with nothing captured, so an earlier file is back. */
};

/*
 * With no @session it records stamps alone, and @plan is all zeroes. @command, an array of words,
 * is kept in the file. Losses and other doubts are warned of.
 */
int lsk_record(const struct lsk_request *request, struct lsk_plan *plan,
	       struct lsk_session *session, json_t *command, struct lsk_recording *recording);

#endif
