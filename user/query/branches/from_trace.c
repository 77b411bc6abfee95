// SPDX-License-Identifier: GPL-2.0
#include "query/branches/from_trace.h"

struct counter {
	struct lsk_branches *branches;
	struct lsk_filter *filter;
	struct lsk_map numbers; /* Of the runs, from 1. */
};

static size_t run_find(struct counter *counter, const struct lsk_pt_step *step)
{
	const struct lsk_frame *from = step->block->from.frame, *to = step->block->to.frame;
	struct lsk_branches *branches = counter->branches;

	for (uint64_t key =
		     lsk_hash_u64((uint64_t)from->id << 32 | to->id) + (uintptr_t)step->start;
	     ; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(&counter->numbers, key);
		const struct lsk_branch_run *run;

		if (!entry->number) {
			lsk_vec_push(
				&branches->runs,
				(struct lsk_branch_run){
					step->start, from, to, step->block->from.address,
					step->block->to.address,
					.range = lsk_code_range_check(step->start, from, to) });
			entry->number = branches->runs.count;
		}
		run = &branches->runs.items[entry->number - 1];
		if (run->start == step->start && run->from == from && run->to == to)
			return entry->number;
	}
}

static bool slice_is_wanted(void *context, const struct lsk_pt_slice *slice)
{
	return lsk_filter_has_thread(((struct counter *)context)->filter, slice->cpu, slice->pid,
				     slice->tid);
}

/* A block's memo is the number of the run that it last belonged to. */
static bool slice_count(void *context, const struct lsk_pt_slice *slice)
{
	struct counter *counter = context;
	struct lsk_branches *branches = counter->branches;

	for (const struct lsk_pt_step *step = slice->steps; step < slice->steps + slice->count;
	     step++) {
		size_t number = (uintptr_t)step->block->memo;

		if (!lsk_pt_block_is_edge(step->block))
			continue;
		if (!number || branches->runs.items[number - 1].start != step->start) {
			number = run_find(counter, step);
			step->block->memo = (void *)number;
		}
		branches->runs.items[number - 1].tally.count++;
	}
	return true;
}

int lsk_branches_read_trace(struct lsk_branches *branches, struct lsk_reader *reader)
{
	struct counter counter = { branches, .filter = lsk_reader_filter(reader) };
	const struct lsk_pt_visitor visitor = { slice_is_wanted, slice_count, &counter };
	struct lsk_pt_decoder *decoder = lsk_pt_decoder_open(reader->stream, reader->symbols);
	struct lsk_pt_span span = LSK_PT_ALL;

	*branches = (struct lsk_branches){ .description = reader->description,
					   .basis = LSK_BASIS_TRACE,
					   .unit = 1 };
	if (!decoder)
		return LSK_ERR_UNSUPPORTED;
	lsk_filter_clip(counter.filter, &span.from, &span.until);
	lsk_pt_decoder_run(decoder, span, &visitor, &branches->traced);
	lsk_pt_decoder_close(decoder);
	lsk_map_free(&counter.numbers);

	lsk_vec_for_each(run, &branches->runs) {
		run->branch_weight = run->range_weight = (double)run->tally.count;
		branches->tally.count += run->tally.count;
		branches->ranges[run->range.verdict] += run->tally.count;
	}
	return 0;
}
