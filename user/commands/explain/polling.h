/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a profile is spinning until something happens. */
#ifndef LSK_COMMANDS_EXPLAIN_POLLING_H
#define LSK_COMMANDS_EXPLAIN_POLLING_H

#include "query/messages/messages.h"
#include "query/profile.h"

struct lsk_polling {
	double percent;			 /* Of the first event's samples. */
	const struct lsk_symbol *symbol; /* The function with the most of them, or NULL. */
};

/* From the samples near a pause instruction, or in a function such as sched_yield(). */
struct lsk_polling lsk_polling_find(const struct lsk_profile *profile);
/* From the CPU time outside all messages, which as a rule goes to waiting for the next. */
struct lsk_polling lsk_polling_between(const struct lsk_messages *messages, double cpu_seconds);

#endif
