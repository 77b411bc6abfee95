// SPDX-License-Identifier: GPL-2.0
#include "capture/multiplex.h"

#include <math.h>

#include "capture/clock.h"

#define TURN_SECONDS 0.01

void lsk_turns_init(struct lsk_turns *turns, const lsk_counter_vec *counters)
{
	*turns = (struct lsk_turns){ .set = 1, .due = lsk_clock_seconds() + TURN_SECONDS };
	lsk_vec_for_each(counter, counters)
		turns->sets = LSK_MAX(turns->sets, counter->set);
}

int lsk_turns_timeout(const struct lsk_turns *turns, int timeout_ms)
{
	int left_ms;

	if (turns->sets < 2)
		return timeout_ms;
	left_ms = ceil(fmax(turns->due - lsk_clock_seconds(), 0) * 1e3);
	return timeout_ms < 0 ? left_ms : LSK_MIN(left_ms, timeout_ms);
}

int lsk_turns_serve(struct lsk_turns *turns, struct lsk_session *session)
{
	int err;

	if (turns->sets < 2 || lsk_clock_seconds() < turns->due)
		return 0;
	turns->set = turns->set % turns->sets + 1;
	err = lsk_session_rotate(session, turns->set);
	turns->due = lsk_clock_seconds() + TURN_SECONDS;
	return err;
}
