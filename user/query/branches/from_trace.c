// SPDX-License-Identifier: GPL-2.0
#include "query/branches/from_trace.h"

struct counter {
	struct lsk_branches *branches;
	struct lsk_filter *filter;
	struct lsk_map numbers; /* Of the runs, from 1. */
};

static size_t run_find(struct counter *counter, const struct lsk_hop *hop)
{
	const struct lsk_frame *from = hop->move->from.frame, *to = hop->move->to.frame;
	struct lsk_branches *branches = counter->branches;

	for (uint64_t key = lsk_hash_u64((uint64_t)from->id << 32 | to->id) + (uintptr_t)hop->start;
	     ; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(&counter->numbers, key);
		const struct lsk_branch_run *run;

		if (!entry->number) {
			lsk_vec_push(&branches->runs,
				     (struct lsk_branch_run){
					     hop->start, from, to, hop->move->from.address,
					     hop->move->to.address,
					     .span = lsk_code_span_check(hop->start, from, to) });
			entry->number = branches->runs.count;
		}
		run = &branches->runs.items[entry->number - 1];
		if (run->start == hop->start && run->from == from && run->to == to)
			return entry->number;
	}
}

static bool burst_is_wanted(void *context, const struct lsk_burst *burst)
{
	return lsk_filter_has_thread(((struct counter *)context)->filter, burst->cpu, burst->pid,
				     burst->tid);
}

/* A move's memo is the number of the run that it last belonged to. */
static bool burst_count(void *context, const struct lsk_burst *burst)
{
	struct counter *counter = context;
	struct lsk_branches *branches = counter->branches;

	for (const struct lsk_hop *hop = burst->hops; hop < burst->hops + burst->count; hop++) {
		size_t number = (uintptr_t)hop->move->memo;

		if (!lsk_move_is_edge(hop->move))
			continue;
		if (!number || branches->runs.items[number - 1].start != hop->start) {
			number = run_find(counter, hop);
			hop->move->memo = (void *)number;
		}
		branches->runs.items[number - 1].tally.count++;
	}
	return true;
}

int lsk_branches_read_trace(struct lsk_branches *branches, struct lsk_stream *stream,
			    struct lsk_symbols *symbols)
{
	struct counter counter = { branches, .filter = lsk_filter_of(stream) };
	const struct lsk_replay_visitor visitor = { burst_is_wanted, burst_count, &counter };
	struct lsk_replay *replay = lsk_replay_open(stream, symbols);
	struct lsk_replay_span span = LSK_REPLAY_ALL;

	*branches = (struct lsk_branches){ .description = lsk_stream_description(stream),
					   .basis = LSK_BASIS_TRACE,
					   .unit = 1 };
	if (!replay)
		return LSK_ERR_UNSUPPORTED;
	lsk_filter_clip(counter.filter, &span.from, &span.until);
	lsk_replay_run(replay, span, &visitor, &branches->traced);
	lsk_replay_close(replay);
	lsk_map_free(&counter.numbers);

	lsk_vec_for_each(run, &branches->runs) {
		run->branch_weight = run->span_weight = (double)run->tally.count;
		branches->tally.count += run->tally.count;
		branches->spans[run->span.verdict] += run->tally.count;
	}
	return 0;
}
