/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down's first level, from the counters that stamps read. */
#ifndef LSK_QUERY_MESSAGES_CLASSES_H
#define LSK_QUERY_MESSAGES_CLASSES_H

#include "query/messages/messages.h"

enum lsk_topdown_class {
	LSK_CLASS_RETIRING,
	LSK_CLASS_BAD_SPECULATION,
	LSK_CLASS_FRONTEND,
	LSK_CLASS_BACKEND,
	LSK_CLASSES
};

/* @means has a pass's count for each of the messages' counters. NAN if none is of @event. */
double lsk_stamp_mean_find(const struct lsk_messages *messages, const double *means,
			   const char *event);
/* All are NAN without the counters for it, or for a stage that is too short. */
void lsk_stamp_classes_fill(double percent[LSK_CLASSES], const struct lsk_messages *messages,
			    const double *means);

#endif
