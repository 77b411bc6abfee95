// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/trace.h"

#include <inttypes.h>
#include <unistd.h>

#include "commands/selftest/known.h"
#include "commands/selftest/trial.h"
#include "pt/replay.h"

/* Enough for many segments. The reader takes some while the hardware still writes. */
#define ROUNDS	 100000
#define PASSES	 4
#define PAUSE_US 3000

struct tally {
	const struct lsk_trial *trial;
	uint64_t rounds;
	uint64_t mistimed;
};

static void loop_work(void *unused)
{
	static const uint64_t word;

	(void)unused;
	for (int pass = 0; pass < PASSES; pass++) {
		lsk_known_loop(ROUNDS + 1, &word);
		usleep(PAUSE_US);
	}
}

static bool burst_tally(void *context, const struct lsk_burst *burst)
{
	struct tally *tally = context;

	for (const struct lsk_hop *hop = burst->hops; hop < burst->hops + burst->count; hop++) {
		if (hop->move->kind != LSK_MOVE_CONDITIONAL ||
		    hop->move->from.address != (uintptr_t)lsk_known_branch ||
		    hop->move->to.address != (uintptr_t)lsk_known_top)
			continue;
		tally->rounds++;
		tally->mistimed += hop->time > tally->trial->ended;
	}
	return true;
}

enum lsk_outcome lsk_selftest_trace(const struct lsk_cpu_caps *caps, char **detail)
{
	struct lsk_trial trial = { .cpu = caps->cpu, .traced = true, .work = loop_work };
	struct tally tally = { .trial = &trial };
	const struct lsk_replay_visitor visitor = { .visit = burst_tally, .context = &tally };
	struct lsk_replay_totals totals = { 0 };
	struct lsk_symbols *symbols = NULL;
	struct lsk_replay *replay = NULL;

	if (!lsk_trial_run(&trial)) {
		symbols = lsk_symbols_new(trial.stream, NULL);
		replay = lsk_replay_open(trial.stream, symbols);
	}
	if (replay) {
		lsk_replay_run(replay, LSK_REPLAY_ALL, &visitor, &totals);
		*detail = lsk_format("%" PRIu64 " of %d rounds of a loop, %" PRIu64
				     " too late, and %" PRIu64 " gaps",
				     tally.rounds, PASSES * ROUNDS, tally.mistimed,
				     lsk_replay_gaps(&totals));
	} else {
		*detail = lsk_strdup(lsk_error_message());
	}
	lsk_replay_close(replay);
	lsk_symbols_free(symbols);
	lsk_trial_free(&trial);
	return tally.rounds == (uint64_t)PASSES * ROUNDS && !tally.mistimed &&
			       !lsk_replay_gaps(&totals) ?
		       LSK_OUTCOME_PASS :
		       LSK_OUTCOME_FAIL;
}
