// SPDX-License-Identifier: GPL-2.0
#include "commands/annotate/annotate.h"

#include <math.h>

#include "base/containers/search.h"
#include "query/branches/cfg.h"

/* How many instructions to show on each side of one that ran. */
#define CONTEXT 3

static double share_of(const struct lsk_tally *part, const struct lsk_tally *whole)
{
	if (whole->period)
		return 100.0 * (double)part->period / (double)whole->period;
	return 100.0 * (double)part->samples / (double)whole->samples;
}

static const struct lsk_frame *bucket_frame(const struct lsk_profile_bucket *bucket)
{
	return bucket->stack->frames[0];
}

static int function_compare(const void *left, const void *right)
{
	const struct lsk_annotated_function *const *a = left, *const *b = right;

	return LSK_COMPARE((*b)->percent, (*a)->percent) ?:
		       LSK_COMPARE((*a)->symbol->id, (*b)->symbol->id);
}

void lsk_annotation_gather(struct lsk_annotation *annotation, const struct lsk_profile *profile,
			   const struct lsk_branches *branches, unsigned int event,
			   struct lsk_filter *filter)
{
	static const struct lsk_branches no_branches;
	struct lsk_tally whole = { 0 };
	struct lsk_map by_symbol = { 0 };

	*annotation = (struct lsk_annotation){ .profile = profile, .event = event };
	lsk_edge_index_gather(&annotation->index, branches ?: &no_branches);
	lsk_timed_blocks_gather(&annotation->blocks, annotation->index.branches, NULL);
	for (size_t i = annotation->blocks.count; i--;)
		lsk_map_insert(&annotation->block_of_branch, annotation->blocks.items[i].branch->id)
			->pointer = &annotation->blocks.items[i];
	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_frame *frame = bucket_frame(bucket);
		enum lsk_verdict verdict = lsk_filter_judge_frame(filter, frame);
		struct lsk_annotated_function *function;
		struct lsk_map_entry *entry;

		if (bucket->event != event || verdict == LSK_HIDDEN)
			continue;
		lsk_tally_add(&whole, &bucket->tally);
		if (verdict != LSK_KEPT)
			continue;
		entry = lsk_map_insert(&by_symbol, frame->symbol->id);
		if (!entry->pointer)
			entry->pointer =
				*lsk_vec_push(&annotation->functions, lsk_alloc(sizeof(*function)));
		function = entry->pointer;
		function->symbol = frame->symbol;
		lsk_tally_add(&function->tally, &bucket->tally);
		lsk_vec_push(&function->buckets, bucket);
	}
	lsk_vec_for_each(function, &annotation->functions)
		(*function)->percent = share_of(&(*function)->tally, &whole);
	lsk_vec_sort(&annotation->functions, function_compare);
	lsk_map_free(&by_symbol);
}

static struct lsk_annotated_step *step_add(struct lsk_annotated_function *function,
					   const struct lsk_frame *frame)
{
	return lsk_vec_push(&function->steps, (struct lsk_annotated_step){
						      .frame = frame,
						      .executions = NAN,
						      .taken_percent = NAN,
						      .mispredict_percent = NAN,
						      .cycles = NAN,
					      });
}

struct lsk_annotated_step *lsk_annotated_step_holding(const struct lsk_annotated_function *function,
						      uint64_t address)
{
	struct lsk_annotated_step *steps = function->steps.items;

	return steps + lsk_count_before(i, function->steps.count - 1,
					steps[i + 1].frame->address <= address);
}

static void listing_add(struct lsk_annotated_function *function, const struct lsk_listing *listing)
{
	lsk_vec_for_each(instruction, &listing->all)
		step_add(function, lsk_symbol_frame_at(function->symbol, instruction->address));
	lsk_vec_for_each(instruction, &listing->all) {
		if (instruction->control != LSK_CONTROL_CALL &&
		    lsk_listing_find(listing, instruction->target))
			lsk_annotated_step_holding(function, instruction->target)->is_target = true;
	}
}

static int bucket_compare(const void *left, const void *right)
{
	const struct lsk_profile_bucket *const *a = left, *const *b = right;

	return LSK_COMPARE(bucket_frame(*a)->address, bucket_frame(*b)->address);
}

static void sampled_addresses_add(struct lsk_annotated_function *function)
{
	const struct lsk_frame *last = NULL;

	lsk_vec_sort(&function->buckets, bucket_compare);
	lsk_vec_for_each(bucket, &function->buckets) {
		if (!last || last->address != bucket_frame(*bucket)->address)
			last = step_add(function, bucket_frame(*bucket))->frame;
	}
}

static void flow_add(struct lsk_annotated_function *function,
		     const struct lsk_function_edges *recorded, const struct lsk_branches *branches)
{
	struct lsk_cfg cfg;

	if (!recorded->runs.count || !lsk_cfg_build(&cfg, recorded, branches))
		return;
	for (size_t i = 0; i < function->steps.count; i++) {
		struct lsk_annotated_step *step = &function->steps.items[i];

		if (branches->basis != LSK_BASIS_NONE)
			step->executions = (double)cfg.blocks.items[cfg.steps[i].block].executions;
		step->taken_percent = lsk_cfg_taken_percent(&cfg, i);
	}
	lsk_cfg_free(&cfg);
}

/* The edges come by source, so those of one branch are together. */
static void branches_add(struct lsk_annotated_function *function,
			 const struct lsk_function_edges *recorded, bool has_mispredicts)
{
	const struct lsk_frame *source = NULL;
	struct lsk_branch_tally tally = { 0 };

	lsk_vec_for_each(item, &recorded->leaving) {
		const struct lsk_edge *edge = *item;
		struct lsk_annotated_step *step =
			lsk_annotated_step_holding(function, edge->from->address);

		if (step->frame != edge->from || lsk_branch_enters_kernel(edge->from, edge->to))
			continue;
		if (source != edge->from)
			tally = (struct lsk_branch_tally){ 0 };
		source = edge->from;
		lsk_branch_tally_add(&tally, &edge->tally);
		if (has_mispredicts)
			step->mispredict_percent = lsk_branch_tally_mispredict_percent(&tally);
		step->cycles = lsk_branch_tally_mean_cycles(&tally);
	}
}

void lsk_annotation_fill(struct lsk_annotation *annotation, struct lsk_annotated_function *function)
{
	const struct lsk_function_edges *recorded =
		lsk_edge_index_function(&annotation->index, function->symbol);
	struct lsk_listing listing;

	if (lsk_listing_read(&listing, function->symbol)) {
		listing_add(function, &listing);
		flow_add(function, recorded, annotation->index.branches);
		lsk_listing_free(&listing);
	} else {
		sampled_addresses_add(function);
	}
	branches_add(function, recorded, annotation->index.branches->basis != LSK_BASIS_TRACE);

	lsk_vec_for_each(bucket, &function->buckets)
		lsk_tally_add(&lsk_annotated_step_holding(function, bucket_frame(*bucket)->address)
				       ->tally,
			      &(*bucket)->tally);
	lsk_vec_for_each(step, &function->steps) {
		step->percent = share_of(&step->tally, &function->tally);
		step->block = lsk_map_pointer(&annotation->block_of_branch, step->frame->id);
		step->line = lsk_sources_find(&annotation->sources, step->frame);
		if (!lsk_symbol_has_code(function->symbol))
			continue;
		step->text = lsk_instruction_describe(step->frame, annotation->syntax,
						      &annotation->variables);
		step->field = lsk_fields_find_typed(&annotation->fields, step->frame);
	}
}

bool lsk_annotated_step_is_near_use(const struct lsk_annotated_function *function, size_t index)
{
	size_t last = LSK_MIN(index + CONTEXT, function->steps.count - 1);

	for (size_t i = index - LSK_MIN(index, CONTEXT); i <= last; i++) {
		const struct lsk_annotated_step *step = &function->steps.items[i];

		if (step->tally.samples || step->executions > 0 || step->taken_percent >= 0)
			return true;
	}
	return false;
}

void lsk_annotation_free(struct lsk_annotation *annotation)
{
	lsk_vec_for_each(function, &annotation->functions) {
		lsk_vec_for_each(step, &(*function)->steps)
			free(step->text);
		lsk_vec_free(&(*function)->buckets);
		lsk_vec_free(&(*function)->steps);
		free(*function);
	}
	lsk_vec_free(&annotation->functions);
	lsk_edge_index_free(&annotation->index);
	lsk_timed_blocks_free(&annotation->blocks);
	lsk_map_free(&annotation->block_of_branch);
	lsk_variables_free(&annotation->variables);
	lsk_fields_free(&annotation->fields);
	lsk_sources_free(&annotation->sources);
}
