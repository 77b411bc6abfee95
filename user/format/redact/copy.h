/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of a file in its own format, less what is private. What was damaged stays marked so. */
#ifndef LSK_FORMAT_REDACT_COPY_H
#define LSK_FORMAT_REDACT_COPY_H

#include "format/input.h"
#include "format/redact/redaction.h"

int lsk_capture_copy_redacted(struct lsk_input *input, struct lsk_redaction *redaction,
			      const char *path);
int lsk_perf_copy_redacted(struct lsk_input *input, struct lsk_redaction *redaction,
			   const char *path);

#endif
