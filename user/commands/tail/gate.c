// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/gate.h"

#include <math.h>

#include "commands/tail/statistics.h"
#include "format/native/flight_summary.h"

/* Far more than a file can hold, and so few that no sum of them wraps. */
#define COUNT_MAX (1ULL << 60)

static uint64_t missing_count(const struct lsk_messages *messages)
{
	/* A flight recording counts the messages that ended, whether or not it keeps them. */
	uint64_t unfinished =
		messages->flight ? messages->flight->unfinished : messages->incomplete;

	if (messages->cut_short || messages->unreached || messages->invalid ||
	    unfinished > COUNT_MAX || messages->dropped > COUNT_MAX)
		return LSK_MISSING_UNKNOWN;
	/* Each dropped stamp may be of another message. */
	return unfinished + messages->dropped;
}

/* Whether the message at @rank in sorted order, which may lie among the missing, is in the limit. */
static bool rank_is_within(const struct lsk_tail_gate *gate, const struct lsk_messages *messages,
			   uint64_t *column, size_t rank, double *ns)
{
	if (rank >= gate->messages)
		return false;
	if (messages->flight) {
		*ns = (double)lsk_flight_rank_ticks(messages->flight, rank) * messages->ns_per_tick;
	} else {
		lsk_values_select(column, gate->messages, &rank, 1);
		*ns = (double)column[rank] * messages->ns_per_tick;
	}
	return round(*ns) <= (double)gate->limit_ns;
}

int lsk_tail_gate_check(struct lsk_tail_gate *gate, const struct lsk_messages *messages)
{
	int64_t stage =
		gate->stage ? lsk_names_find(&messages->stages, gate->stage) : LSK_STAGE_WHOLE;
	uint64_t *column;
	double worst_ns;

	if (messages->flight && gate->stage)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"a flight recording has no percentiles by stage, which %s needs; "
				"record without --keep-over",
				gate->text);
	column = lsk_alloc_array(messages->list.count, sizeof(*column));
	gate->messages = 0;
	if (messages->flight)
		gate->messages = messages->flight->messages;
	else if (!gate->stage || stage >= 0)
		gate->messages = lsk_messages_column(messages, stage, UINT64_MAX, column);

	gate->missing = missing_count(messages);
	gate->exceeded =
		!rank_is_within(gate, messages, column,
				lsk_percentile_rank(gate->percent, gate->messages), &gate->ns);
	gate->passed =
		gate->missing != LSK_MISSING_UNKNOWN &&
		rank_is_within(gate, messages, column,
			       lsk_percentile_rank(gate->percent, gate->messages + gate->missing),
			       &worst_ns);
	free(column);
	if (!gate->messages)
		return lsk_fail(LSK_ERR_DATA, "no message passed a stage '%s', which %s names",
				gate->stage ?: "", gate->text);
	return 0;
}
