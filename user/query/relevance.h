/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a file's task names and mappings its answers use. */
#ifndef LSK_QUERY_RELEVANCE_H
#define LSK_QUERY_RELEVANCE_H

#include "format/redact/redaction.h"
#include "format/stream.h"

enum lsk_relevance {
	/* Those of the samples that the stream's filter keeps. */
	LSK_RELEVANT_TO_SAMPLES,
	/*
	 * Also those of the recorded processes and their descendants, and the names of the tasks that
	 * woke, preempted or interrupted them. If whole CPUs were recorded, those of all that ran.
	 */
	LSK_RELEVANT_TO_ALL,
};

/* Fills @redaction, which is all zeroes, and sets it on @stream. It must last while that is read. */
void lsk_stream_redact(struct lsk_stream *stream, struct lsk_redaction *redaction,
		       enum lsk_relevance relevance);

#endif
