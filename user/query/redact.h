/* SPDX-License-Identifier: GPL-2.0 */
/* Hides the task names and mappings that a file's results do not use. */
#ifndef LSK_QUERY_REDACT_H
#define LSK_QUERY_REDACT_H

#include "format/redact/redaction.h"
#include "query/reader.h"

enum lsk_relevance {
	/* Those of the samples that the reader's filter keeps. */
	LSK_RELEVANT_TO_SAMPLES,
	/*
	 * Also those of the recorded processes and their descendants, and the names of the tasks that
	 * woke, preempted or interrupted them. If whole CPUs were recorded, those of all that ran.
	 */
	LSK_RELEVANT_TO_ALL,
};

/* Fills @redaction, which is all zeroes, and applies it to @reader's later runs. It must last. */
void lsk_reader_redact(struct lsk_reader *reader, struct lsk_redaction *redaction,
		       enum lsk_relevance relevance);

#endif
