// SPDX-License-Identifier: GPL-2.0
/* Branch prediction: gshare for directions, the last target for indirect branches, a return stack. */

#include "model.h"

#define HISTORY_MASK   BITS(9, 0)
#define WEAKLY_TAKEN   2
#define STRONGLY_TAKEN 3

static bool direction_wrong(struct lsk_predictor *predictor, uint64_t pc, bool taken)
{
	size_t index = (pc ^ predictor->history << 4) % ARRAY_SIZE(predictor->directions);
	uint8_t state = predictor->directions[index];

	if (taken)
		predictor->directions[index] = state + (state < STRONGLY_TAKEN);
	else
		predictor->directions[index] = state - (state > 0);
	predictor->history = (predictor->history << 1 | taken) & HISTORY_MASK;
	return (state >= WEAKLY_TAKEN) != taken;
}

static bool target_wrong(struct lsk_predictor *predictor, uint64_t pc, uint64_t target)
{
	uint64_t *last =
		&predictor->targets[(pc ^ predictor->history) % ARRAY_SIZE(predictor->targets)];
	bool wrong = *last != target;

	*last = target;
	return wrong;
}

/* Learns from a retired branch, and says whether it would have been mispredicted. */
bool lsk_predictor_wrong(struct lsk_predictor *predictor, enum lsk_signal branch, uint64_t pc,
			 uint64_t fallthrough, uint64_t target)
{
	const size_t returns = ARRAY_SIZE(predictor->returns);

	switch (branch) {
	case LSK_COND_TAKEN:
	case LSK_COND_NOT_TAKEN:
		return direction_wrong(predictor, pc, branch == LSK_COND_TAKEN);
	case LSK_JUMP_INDIRECT:
		return target_wrong(predictor, pc, target);
	case LSK_CALL:
	case LSK_CALL_INDIRECT:
		predictor->returns[++predictor->depth % returns] = fallthrough;
		return branch == LSK_CALL_INDIRECT && target_wrong(predictor, pc, target);
	case LSK_RETURN:
		return predictor->returns[predictor->depth-- % returns] != target;
	default:
		return false;
	}
}
