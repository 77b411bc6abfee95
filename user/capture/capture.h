/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to make a capture file:
 *
 *	struct lsk_request request = { .target = *target, .events = { &event, 1 } };
 *	struct lsk_capture capture;
 *
 *	err = lsk_capture_make(&capture, &request);
 *	if (!err)
 *		... open capture.path, as any other file ...
 *	lsk_capture_free(&capture);
 */
#ifndef LSK_CAPTURE_CAPTURE_H
#define LSK_CAPTURE_CAPTURE_H

#include <jansson.h>

#include "capture/driver.h"
#include "capture/plan.h"
#include "capture/probes/plan.h"

struct lsk_capture {
	const struct lsk_request *request;
	struct lsk_driver *driver; /* From the plan to the end of the run. */

	/* From lsk_capture_plan(). */
	struct lsk_plan plan;
	struct lsk_probe_plan probes;
	json_t *repeat_words;
	char *repeat_line; /* The record command that would do the same, quoted for a shell. */
	char *no_driver;   /* With driver_optional: why it records stamps alone, or NULL. */

	/* From lsk_capture_run(). */
	char *path;  /* A temporary file must be opened before lsk_capture_free(). */
	int temp_fd; /* It keeps that file, which has no name. */
	int status;  /* The command's. */
	struct lsk_cpu_reading reading;
	struct lsk_driver_totals totals;
	uint64_t stamps;
	uint64_t bytes;
	double seconds;
	uint64_t clock_error_ns;
	bool interrupted; /* A signal ended the run. */
	bool discarded;	  /* The run failed with nothing captured, so an earlier file is back. */
};

/* Opens a driver and makes every choice. @request must last. Free @capture even if it fails. */
int lsk_capture_plan(struct lsk_capture *capture, const struct lsk_request *request);
/* Runs the target. It warns of losses, except to a function target, which can judge @reading. */
int lsk_capture_run(struct lsk_capture *capture);
/* Both, for a caller that has nothing to say in between. */
int lsk_capture_make(struct lsk_capture *capture, const struct lsk_request *request);
/* All zeroes may be freed too. */
void lsk_capture_free(struct lsk_capture *capture);

#endif
