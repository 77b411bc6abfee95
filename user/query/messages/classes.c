// SPDX-License-Identifier: GPL-2.0
#include "query/messages/classes.h"

#include <math.h>
#include <string.h>

/* Below this, the unfenced RDPMC instructions themselves would be much of a stage. */
#define SLOTS_MIN 500

double lsk_stamp_mean_find(const struct lsk_messages *messages, const double *means,
			   const char *event)
{
	for (size_t i = 0; i < messages->counters.list.count; i++) {
		const char *name = messages->counters.list.items[i];

		if (strcspn(name, ":") == strlen(event) &&
		    strncasecmp(name, event, strlen(event)) == 0)
			return means[i];
	}
	return NAN;
}

/* From general counters, which unlike IA32_PERF_METRICS can be subtracted. */
void lsk_stamp_classes_fill(double percent[LSK_CLASSES], const struct lsk_messages *messages,
			    const double *means)
{
	double slots = lsk_stamp_mean_find(messages, means, "slots");

	percent[LSK_CLASS_RETIRING] =
		lsk_stamp_mean_find(messages, means, "retiring-slots") / slots * 100;
	percent[LSK_CLASS_FRONTEND] =
		lsk_stamp_mean_find(messages, means, "frontend-slots") / slots * 100;
	percent[LSK_CLASS_BACKEND] =
		lsk_stamp_mean_find(messages, means, "backend-slots") / slots * 100;
	percent[LSK_CLASS_BAD_SPECULATION] = 100 - percent[LSK_CLASS_RETIRING] -
					     percent[LSK_CLASS_FRONTEND] -
					     percent[LSK_CLASS_BACKEND];

	/* The classes' events overlap a little. If it is more than that, they do not add up. */
	if (slots >= SLOTS_MIN && percent[LSK_CLASS_BAD_SPECULATION] > -5) {
		percent[LSK_CLASS_BAD_SPECULATION] = fmax(percent[LSK_CLASS_BAD_SPECULATION], 0);
		return;
	}
	for (int i = 0; i < LSK_CLASSES; i++)
		percent[i] = NAN;
}
