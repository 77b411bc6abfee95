// SPDX-License-Identifier: GPL-2.0
/* The mean counts of each stage, from the counters that stamps read. */
#include <math.h>

#include "commands/tail/causes/evidence.h"

/* The part of a stage's time on a CPU that may be missing from its means. */
#define BIAS_MAX 0.05
/* The part of the typical passes that may be left out, however long they ran. */
#define OUTLIERS_MAX 0.1

/* Ticks on a CPU, of the typical messages and then of the slow ones. */
struct stage_ticks {
	double counted[2];
	double left_out[2];
};

static void examined_count(const struct lsk_evidence *evidence, const struct lsk_examined *examined,
			   struct stage_ticks *ticks)
{
	const struct lsk_tail *tail = evidence->tail;
	const struct lsk_window *window = examined->windows;
	struct lsk_step_cursor cursor = { 0 };

	lsk_step_cursor_init(&cursor, tail->messages, examined->message);
	for (; lsk_step_cursor_next(&cursor); window++) {
		double rest = (double)lsk_window_rest(evidence, window);
		int stage = cursor.step->stage, slow = !!examined->slow;
		struct lsk_stage_counts *counts = &lsk_tail_stage_find(tail, stage)->counts[slow];

		if (cursor.step->flags & LSK_STEP_QUEUED)
			continue;
		if (!lsk_window_is_counted(window)) {
			counts->left_out++;
			ticks[stage].left_out[slow] += rest;
			continue;
		}
		ticks[stage].counted[slow] += rest;
		counts->passes++;
		for (size_t i = 0; i < cursor.nr_counters; i++)
			counts->means[i] += (double)cursor.counts[i];
	}
}

/* The longer a pass runs, the likelier it is to lose its CPU, so those left out are a biased sample. */
static bool counts_are_biased(const struct lsk_tail_stage *stage, const struct stage_ticks *ticks,
			      int slow)
{
	double typical = ticks->counted[0] / (double)LSK_MAX(stage->counts[0].passes, 1);
	double excess = ticks->left_out[slow] - typical * (double)stage->counts[slow].left_out;

	/* A few long passes make the slow messages what they are, but not the typical ones. */
	if (!slow && stage->counts[0].left_out <= OUTLIERS_MAX * stage->counts[0].passes)
		return false;
	return stage->counts[slow].passes && excess > BIAS_MAX * ticks->counted[slow];
}

void lsk_evidence_average_counters(struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;
	struct stage_ticks ticks[LSK_STAGES_MAX] = { 0 };

	for (size_t i = 0; tail->messages->counters.list.count && i < evidence->examined.count; i++)
		examined_count(evidence, &evidence->examined.items[i], ticks);
	lsk_vec_for_each(stage, &tail->stages) {
		for (int slow = 0; slow < 2; slow++) {
			struct lsk_stage_counts *counts = &stage->counts[slow];

			for (int i = 0; i < LSK_COUNTERS_MAX; i++)
				counts->means[i] =
					counts->passes ? counts->means[i] / (double)counts->passes :
							 NAN;
			counts->biased = counts_are_biased(stage, &ticks[stage->index], slow);
			lsk_stamp_classes_fill(counts->topdown_percent, tail->messages,
					       counts->means);
		}
	}
}
