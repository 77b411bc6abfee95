// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/causes/pipeline.h"

#include <fnmatch.h>
#include <math.h>

#include "commands/explain/causes/groups.h"
#include "symbols/code/listing.h"

#define CODE_BLOCK_BYTES 256
/* The smallest L1 instruction cache. */
#define FOOTPRINT_BYTES (32U << 10)

static enum lsk_finding_cause node_cause(const struct lsk_topdown_node *node)
{
	static const struct {
		const char *pattern;
		enum lsk_finding_cause cause;
	} rules[] = {
		{ "*Machine_Clears*", LSK_FOUND_SPECULATION },
		{ "@(Bad_Speculation*|*Branch_Resteers*)", LSK_FOUND_MISPREDICTS },
		{ "*.Divider*", LSK_FOUND_DIVIDER },
		{ "*@(Core_Bound|Non_Mem_Scheduler|Serialization)*", LSK_FOUND_CORE },
		{ "*@(Memory_Bound|Resource_Bound)*", LSK_FOUND_MEMORY },
		{ "Frontend_Bound*", LSK_FOUND_FRONTEND },
		{ "Retiring*", LSK_FOUND_INSTRUCTIONS },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(rules); i++) {
		if (!fnmatch(rules[i].pattern, node->source->name, FNM_EXTMATCH))
			return rules[i].cause;
	}
	return LSK_FOUND_CORE;
}

/* It is at least this: samples miss some. */
static uint64_t code_bytes_count(const struct lsk_stack_group *group)
{
	struct lsk_map blocks = { 0 };
	uint64_t bytes;

	lsk_vec_for_each(weighted, &group->stacks) {
		const struct lsk_frame *frame = weighted->stack->frames[0];

		lsk_map_insert(&blocks, (uint64_t)frame->symbol->object->id << 48 ^
						frame->address / CODE_BLOCK_BYTES);
	}
	bytes = blocks.count * CODE_BLOCK_BYTES;
	lsk_map_free(&blocks);
	return bytes;
}

/* The divider's event is not precise, so its samples land after the division. */
static void division_place(struct lsk_finding *finding)
{
	struct lsk_symbols *symbols = finding->location->profile.symbols;
	const struct lsk_frame *division =
		lsk_symbol_frame_at(finding->instruction->symbol, finding->loop.division);
	const struct lsk_place place =
		lsk_place_of_stack(symbols, lsk_symbols_stack_of_frame(symbols, division));

	finding->cause = LSK_FOUND_DIVIDER;
	finding->instruction = division;
	if (place.own)
		finding->place = place;
}

/* What the code shows by itself. Memory has its own run, which knows more. */
static void code_examine(struct lsk_finding *finding, const struct lsk_stack_group *group)
{
	const struct lsk_loop_traits *loop = &finding->loop;
	bool is_execution =
		finding->cause == LSK_FOUND_CORE || finding->cause == LSK_FOUND_INSTRUCTIONS;

	if (finding->instruction)
		finding->loop = lsk_loop_traits_read(finding->instruction, NULL);
	if (finding->cause == LSK_FOUND_FRONTEND) {
		finding->code_bytes = code_bytes_count(group);
		if (finding->code_bytes > FOOTPRINT_BYTES)
			finding->cause = LSK_FOUND_FOOTPRINT;
	} else if (finding->instruction && loop->division &&
		   (finding->cause == LSK_FOUND_DIVIDER || finding->cause == LSK_FOUND_CORE)) {
		division_place(finding);
	} else if (finding->cause == LSK_FOUND_CORE && loop->chain_cycles) {
		finding->cause = LSK_FOUND_CHAIN;
	} else if (is_execution && loop->is_scalar) {
		finding->cause = LSK_FOUND_SCALAR;
	}
}

/* Two nodes may be one matter, as the resteers after mispredictions are. */
static void finding_merge(lsk_finding_vec *findings, const struct lsk_finding *added)
{
	lsk_vec_for_each(finding, findings) {
		if (finding->cause == added->cause &&
		    !g_strcmp0(lsk_place_function(&finding->place),
			       lsk_place_function(&added->place))) {
			finding->percent += added->percent;
			return;
		}
	}
	lsk_vec_push(findings, *added);
}

static bool location_has_own_event(const struct lsk_location *location)
{
	return location->event && !strstr(location->event, "cycles");
}

static double function_explained(const lsk_finding_vec *findings, const struct lsk_place *place)
{
	double percent = 0;

	lsk_vec_for_each(finding, findings) {
		if (finding->node && location_has_own_event(finding->location) &&
		    !g_strcmp0(lsk_place_function(&finding->place), lsk_place_function(place)))
			percent += finding->percent;
	}
	return percent;
}

/*
 * Cycles show the stalls of every node, so a function keeps only those that no other event has
 * explained. Turns each group's weight into that, and returns the weight of all.
 */
static double cycles_discount(lsk_stack_groups *groups, const lsk_finding_vec *findings,
			      double user_percent)
{
	double whole = 1;

	lsk_vec_for_each(group, groups) {
		double explained = fmin(function_explained(findings, &group->place) / user_percent,
					group->weight);

		group->weight -= explained;
		whole -= explained;
	}
	return whole;
}

static void location_add(lsk_finding_vec *findings, const struct lsk_location *location,
			 double user_percent)
{
	const struct lsk_profile *profile = &location->profile;
	const struct lsk_finding common = { LSK_EXPLAIN_TOPDOWN, node_cause(location->node),
					    user_percent * location->slots_percent / 100,
					    .node = location->node, .location = location };
	lsk_weighted_stack_vec stacks = { 0 };
	lsk_stack_groups groups = { 0 };
	double whole = 1, unplaced;

	lsk_vec_for_each(bucket, &profile->buckets)
		lsk_vec_push(&stacks, (struct lsk_weighted_stack){
					      bucket->stack, (double)bucket->tally.samples /
								     (double)profile->samples });
	lsk_stack_groups_make(&groups, profile->symbols, &stacks);
	unplaced = lsk_stack_groups_prune(&groups, &stacks, profile->samples);
	if (!location_has_own_event(location))
		whole = cycles_discount(&groups, findings, user_percent);
	if (!groups.count || unplaced) {
		struct lsk_finding finding = common;

		finding.percent *= groups.count ? unplaced / whole : 1;
		finding.lacks_samples = unplaced;
		finding_merge(findings, &finding);
	}

	lsk_vec_for_each(group, &groups) {
		struct lsk_finding finding = common;

		finding.step = LSK_EXPLAIN_LOCATE;
		finding.percent *= whole > 0 ? group->weight / whole : 0;
		finding.place = group->place;
		finding.is_spread = group->is_spread;
		memcpy(finding.parts, group->parts, sizeof(finding.parts));
		lsk_vec_for_each(weighted, &group->stacks)
			finding.event_percent += 100 * weighted->weight;
		if (!group->is_spread)
			finding.instruction = lsk_stack_group_instruction(group, profile->symbols);
		code_examine(&finding, group);
		finding_merge(findings, &finding);
	}
	lsk_stack_groups_free(&groups);
	lsk_vec_free(&stacks);
}

void lsk_findings_add_locations(lsk_finding_vec *findings, const lsk_location_vec *locations,
				double user_percent)
{
	lsk_vec_for_each(location, locations) {
		if (location_has_own_event(*location))
			location_add(findings, *location, user_percent);
	}
	lsk_vec_for_each(location, locations) {
		if (!location_has_own_event(*location))
			location_add(findings, *location, user_percent);
	}
}
