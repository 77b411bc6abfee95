// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/trace.h"

#include <inttypes.h>
#include <unistd.h>

#include "commands/selftest/known.h"
#include "pt/decoder.h"

/* Enough for many segments. The reader takes some while the hardware still writes. */
#define ITERATIONS 100000
#define PASSES	   4
#define PAUSE_US   3000

struct tally {
	const struct lsk_trial *trial;
	uint64_t iterations;
	uint64_t mistimed;
};

static void loop_work(void *unused)
{
	static const uint64_t word;

	(void)unused;
	for (int pass = 0; pass < PASSES; pass++) {
		lsk_known_loop(ITERATIONS + 1, &word);
		usleep(PAUSE_US);
	}
}

static bool slice_tally(void *context, const struct lsk_pt_slice *slice)
{
	struct tally *tally = context;

	for (const struct lsk_pt_step *step = slice->steps; step < slice->steps + slice->count;
	     step++) {
		if (step->block->kind != LSK_PT_CONDITIONAL ||
		    step->block->from.address != (uintptr_t)lsk_known_branch ||
		    step->block->to.address != (uintptr_t)lsk_known_top)
			continue;
		tally->iterations++;
		tally->mistimed += step->time > tally->trial->ended;
	}
	return true;
}

enum lsk_outcome lsk_selftest_trace(const struct lsk_subject *subject, char **detail)
{
	struct lsk_trial trial = { .subject = subject, .traced = true, .work = loop_work };
	struct tally tally = { .trial = &trial };
	const struct lsk_pt_visitor visitor = { .visit = slice_tally, .context = &tally };
	struct lsk_pt_totals totals = { 0 };
	struct lsk_pt_decoder *decoder = NULL;

	if (!lsk_trial_run(&trial))
		decoder = lsk_pt_decoder_open(trial.reader.stream, trial.reader.symbols);
	if (decoder) {
		lsk_pt_decoder_run(decoder, LSK_PT_ALL, &visitor, &totals);
		*detail = lsk_format("%" PRIu64 " of %d iterations of a loop, %" PRIu64
				     " timed after its end, and %" PRIu64 " gaps",
				     tally.iterations, PASSES * ITERATIONS, tally.mistimed,
				     lsk_pt_totals_gaps(&totals));
	} else {
		*detail = lsk_strdup(lsk_error_message());
	}
	lsk_pt_decoder_close(decoder);
	lsk_reader_close(&trial.reader);
	return tally.iterations == (uint64_t)PASSES * ITERATIONS && !tally.mistimed &&
			       !lsk_pt_totals_gaps(&totals) ?
		       LSK_OUTCOME_PASS :
		       LSK_OUTCOME_FAIL;
}
