// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/skid.h"

#include "symbols/unwind/callers.h"
#include "symbols/unwind/snapshot.h"

#define MAX_CALL_BYTES 15

static struct lsk_function *function_at(struct lsk_unwinder *unwinder,
					const struct lsk_space *space, uint64_t address)
{
	const struct lsk_site *site = lsk_unwinder_mapped_site(unwinder, space, address, false);

	return site ? site->function : NULL;
}

/*
 * How many branches were taken since the instruction, or SIZE_MAX. Conditional ones are not recorded,
 * so the code between two may have gone backwards, and then only its function tells.
 */
static size_t branches_since(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			     const struct lsk_sample *sample, uint64_t now)
{
	struct lsk_function *function = function_at(unwinder, space, sample->ip);
	size_t nearest = SIZE_MAX;

	for (size_t i = 0; function && i <= sample->nr_branches; i++) {
		uint64_t end = i ? sample->branches[i - 1].from : now;
		uint64_t start = i < sample->nr_branches ? sample->branches[i].to : end;
		bool is_within = function_at(unwinder, space, end) == function;

		if (is_within && start <= sample->ip && sample->ip <= end)
			return i;
		if (function->extent &&
		    (is_within || function_at(unwinder, space, start) == function))
			nearest = LSK_MIN(nearest, i);
	}
	return nearest;
}

void lsk_skid_undo(struct lsk_unwinder *unwinder, const struct lsk_space *space,
		   const struct lsk_sample *sample, lsk_unwound_vec *frames)
{
	size_t count = frames->count ?
			       branches_since(unwinder, space, sample, frames->items[0].ip) :
			       SIZE_MAX;
	struct lsk_unwound *all;

	if (count == SIZE_MAX)
		return;
	all = lsk_vec_reserve(frames, frames->count + count);
	for (const struct lsk_branch *branch = sample->branches; count--; branch++) {
		struct lsk_site *site =
			lsk_unwinder_mapped_site(unwinder, space, branch->from, false);

		if (site && lsk_site_is_return(site)) {
			memmove(all + 1, all, frames->count++ * sizeof(*all));
			all[1].ip = branch->to;
		} else if (site && frames->count > 1 && lsk_site_may_call(site) &&
			   all[1].ip - branch->from - 1 < MAX_CALL_BYTES) {
			memmove(all, all + 1, --frames->count * sizeof(*all));
		}
	}
	all[0].ip = sample->ip;
}
