// SPDX-License-Identifier: GPL-2.0
/* What the counters that stamps read say of each stage. */
#include <math.h>
#include <string.h>

#include "analysis/tail_evidence.h"

/* Below this the counters' own reading, which no fence keeps apart, would be much of a stage. */
#define SLOTS_MIN 500

static double mean_find(const struct lsk_messages *messages, const struct lsk_stage_counts *counts,
			const char *event)
{
	for (size_t i = 0; i < messages->counters.list.count; i++) {
		const char *name = messages->counters.list.items[i];

		if (strcspn(name, ":") == strlen(event) &&
		    strncasecmp(name, event, strlen(event)) == 0)
			return counts->means[i];
	}
	return NAN;
}

/* From general counters, which unlike IA32_PERF_METRICS can be subtracted. */
static void topdown_fill(const struct lsk_messages *messages, struct lsk_stage_counts *counts)
{
	double slots = mean_find(messages, counts, "slots");
	double *percent = counts->topdown_percent;

	percent[LSK_CLASS_RETIRING] = mean_find(messages, counts, "retiring-slots") / slots * 100;
	percent[LSK_CLASS_FRONTEND] = mean_find(messages, counts, "frontend-slots") / slots * 100;
	percent[LSK_CLASS_BACKEND] = mean_find(messages, counts, "backend-slots") / slots * 100;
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

static void subject_count(struct lsk_tail *tail, const struct lsk_subject *subject)
{
	const struct lsk_window *window = subject->windows;
	struct lsk_step_cursor cursor = { 0 };

	lsk_step_cursor_init(&cursor, tail->messages, subject->message);
	for (; lsk_step_cursor_next(&cursor); window++) {
		struct lsk_stage_counts *counts;

		if (!lsk_window_is_counted(window))
			continue;
		counts = &lsk_tail_stage_find(tail, cursor.step->stage)->counts[!!subject->slow];
		counts->passes++;
		for (size_t i = 0; i < cursor.nr_counters; i++)
			counts->means[i] += (double)cursor.counts[i];
	}
}

void lsk_evidence_weigh_counters(struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;

	lsk_vec_for_each(subject, &evidence->subjects)
		subject_count(tail, subject);
	lsk_vec_for_each(stage, &tail->stages) {
		for (int slow = 0; slow < 2; slow++) {
			struct lsk_stage_counts *counts = &stage->counts[slow];

			for (int i = 0; i < LSK_COUNTERS_MAX; i++)
				counts->means[i] =
					counts->passes ? counts->means[i] / (double)counts->passes :
							 NAN;
			topdown_fill(tail->messages, counts);
		}
	}
}
