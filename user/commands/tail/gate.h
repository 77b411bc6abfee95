/* SPDX-License-Identifier: GPL-2.0 */
/* A limit on one percentile of the whole or of a stage, for --fail-over. */
#ifndef LSK_COMMANDS_TAIL_GATE_H
#define LSK_COMMANDS_TAIL_GATE_H

#include "query/messages/messages.h"

#define LSK_MISSING_UNKNOWN UINT64_MAX

struct lsk_tail_gate {
	const char *text;
	char *stage; /* NULL for the whole. */
	double percent;
	uint64_t limit_ns;

	double ns; /* The percentile of the @messages that are whole. */
	uint64_t messages;
	uint64_t missing; /* The most messages that may be missing. */
	bool exceeded;
	bool passed; /* It would be met even if every missing message were over the limit. */
};

/* Fills in the results. Fails if no message passed the stage. */
int lsk_tail_gate_check(struct lsk_tail_gate *gate, const struct lsk_messages *messages);

#endif
