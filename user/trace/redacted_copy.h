/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of a file in its own format, less what is private. What was damaged stays marked so. */
#ifndef LSK_TRACE_REDACTED_COPY_H
#define LSK_TRACE_REDACTED_COPY_H

#include "trace/input.h"
#include "trace/redaction.h"

int lsk_capture_copy_redacted(struct lsk_input *input, struct lsk_redaction *redaction,
			      const char *path);
int lsk_perf_copy_redacted(struct lsk_input *input, struct lsk_redaction *redaction,
			   const char *path);

#endif
