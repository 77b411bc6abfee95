// SPDX-License-Identifier: GPL-2.0
/*
 * No alignment of the two sequences is needed. The typical path is a set of runs, each from one
 * taken branch to the next. The slow path parts where it leaves a run of that set another way, and
 * is back at the first run of the set that it takes in that function or a caller.
 */
#include "commands/path/divergence.h"

#include <string.h>

/* A loop is called longer if it went round this many times as often, and this many times more. */
#define REPEAT_FACTOR 2
#define REPEAT_LEAST  8

struct exit {
	const struct lsk_frame *from;
	const struct lsk_frame *to;
};

/* The ways in which the typical path left the code that begins at one place. */
struct exits {
	LSK_VEC(struct exit) all;
};

struct finder {
	struct lsk_partings *partings;
	struct lsk_map exits;	/* By a start's id. */
	struct lsk_map repeats; /* By an edge, from 1. */
	struct lsk_map found;	/* The same for the partings. */
};

static uint64_t pair_key(const struct lsk_frame *first, const struct lsk_frame *second)
{
	return (uint64_t)first->id << 32 | (second ? second->id : UINT32_MAX);
}

static bool hop_is_run(const struct lsk_hop *hop)
{
	return hop->start && lsk_move_is_edge(hop->move);
}

static const struct exits *exits_of(const struct finder *finder, const struct lsk_hop *hop)
{
	const struct lsk_map_entry *entry = lsk_map_find(&finder->exits, hop->start->id);

	return entry ? entry->pointer : NULL;
}

/* A return goes where its call says, so the call is what made any difference. */
static bool exits_have(const struct exits *exits, const struct lsk_move *move)
{
	for (size_t i = 0; exits && i < exits->all.count; i++) {
		if (exits->all.items[i].from == move->from.frame &&
		    (exits->all.items[i].to == move->to.frame || move->kind == LSK_MOVE_RETURN ||
		     move->kind == LSK_MOVE_FAR))
			return true;
	}
	return false;
}

static void typical_learn(struct finder *finder, const struct lsk_hop *hop)
{
	struct lsk_partings *partings = finder->partings;
	const struct lsk_move *move = hop->move;
	struct lsk_map_entry *entry = lsk_map_insert(&finder->exits, hop->start->id);
	struct exits *exits = entry->pointer = entry->pointer ?: lsk_alloc(sizeof(*exits));

	if (!exits_have(exits, move))
		lsk_vec_push(&exits->all, (struct exit){ move->from.frame, move->to.frame });

	entry = lsk_map_insert(&finder->repeats, pair_key(move->from.frame, move->to.frame));
	if (!entry->number) {
		lsk_vec_push(&partings->repeats,
			     (struct lsk_repeat){ move->from.frame, .to = move->to.frame });
		entry->number = partings->repeats.count;
	}
	partings->repeats.items[entry->number - 1].typical++;
}

static struct lsk_parting *parting_get(struct finder *finder, const struct exits *exits,
				       const struct lsk_move *move)
{
	struct lsk_parting parting = { .branch = move->from.frame, .slow_to = move->to.frame };
	struct lsk_partings *partings = finder->partings;
	const struct exit *furthest = exits->all.items;
	struct lsk_map_entry *entry;

	lsk_vec_for_each(exit, &exits->all) {
		if (exit->from->address > furthest->from->address)
			furthest = exit;
	}
	if (furthest->from->address < move->from.frame->address)
		parting = (struct lsk_parting){ .branch = furthest->from,
						.typical_to = furthest->to };
	else if (furthest->from == move->from.frame)
		parting.typical_to = furthest->to;

	entry = lsk_map_insert(&finder->found, pair_key(parting.branch, parting.slow_to));
	if (!entry->number) {
		lsk_vec_push(&partings->partings, parting);
		entry->number = partings->partings.count;
	}
	return &partings->partings.items[entry->number - 1];
}

/* From the hop at which the slow path parts. Returns the first that is on the typical one again. */
static size_t detour_follow(struct finder *finder, size_t first)
{
	const struct lsk_route *slow = finder->partings->slow;
	const struct lsk_route_hop *hops = slow->hops.items;
	struct lsk_parting *parting =
		parting_get(finder, exits_of(finder, &hops[first].hop), hops[first].hop.move);
	int depth = hops[first - 1].depth;
	size_t i;

	for (i = first; i < slow->hops.count && !lsk_move_is_gap(hops[i].hop.move); i++) {
		const struct lsk_hop *hop = &hops[i].hop;
		const struct lsk_frame *to = hop->move->to.frame;

		if (i > first && hops[i - 1].depth <= depth && hop_is_run(hop) &&
		    exits_of(finder, hop))
			break;
		if (!parting->callee && to && hops[i].depth > depth &&
		    hop->move->kind != LSK_MOVE_INTERRUPT)
			parting->callee = to->symbol;
		parting->instructions += hop->move->instructions;
	}
	parting->times++;
	parting->ticks += hops[i - 1].hop.time - hops[first - 1].hop.time;
	return i;
}

static void slow_follow(struct finder *finder)
{
	const struct lsk_route *slow = finder->partings->slow;

	for (size_t i = 0; i < slow->hops.count;) {
		const struct lsk_hop *hop = &slow->hops.items[i].hop;
		const struct exits *exits = hop_is_run(hop) ? exits_of(finder, hop) : NULL;
		const struct lsk_map_entry *repeat;

		if (i && exits && !exits_have(exits, hop->move)) {
			i = detour_follow(finder, i);
			continue;
		}
		repeat = exits ? lsk_map_find(&finder->repeats, pair_key(hop->move->from.frame,
									 hop->move->to.frame)) :
				 NULL;
		if (repeat)
			finder->partings->repeats.items[repeat->number - 1].slow++;
		i++;
	}
}

/* A loop's edge goes backward within its function. The rest of its body repeats with it. */
static void repeats_sift(struct lsk_partings *partings)
{
	size_t kept = 0;

	lsk_vec_for_each(repeat, &partings->repeats) {
		if (repeat->to->symbol == repeat->from->symbol &&
		    repeat->to->address <= repeat->from->address &&
		    repeat->slow >= REPEAT_FACTOR * repeat->typical &&
		    repeat->slow >= repeat->typical + REPEAT_LEAST)
			partings->repeats.items[kept++] = *repeat;
	}
	partings->repeats.count = kept;
}

static void growths_list(struct lsk_partings *partings)
{
	const struct lsk_map *slow = &partings->slow->functions,
			     *typical = &partings->typical->functions;

	lsk_map_for_each(entry, slow) {
		const struct lsk_route_function *function = entry->pointer;
		const struct lsk_map_entry *other = lsk_map_find(typical, entry->key);
		struct lsk_growth growth = { function->name, .slow = *function };

		if (other)
			growth.typical = *(struct lsk_route_function *)other->pointer;
		lsk_vec_push(&partings->growths, growth);
	}
	lsk_map_for_each(entry, typical) {
		const struct lsk_route_function *function = entry->pointer;

		if (!lsk_map_find(slow, entry->key))
			lsk_vec_push(&partings->growths,
				     (struct lsk_growth){ function->name, .typical = *function });
	}
}

static int parting_compare(const void *left, const void *right)
{
	const struct lsk_parting *a = left, *b = right;

	return LSK_COMPARE(b->ticks, a->ticks) ?: LSK_COMPARE(b->instructions, a->instructions);
}

static int repeat_compare(const void *left, const void *right)
{
	const struct lsk_repeat *a = left, *b = right;

	return LSK_COMPARE(b->slow - b->typical, a->slow - a->typical);
}

static int growth_compare(const void *left, const void *right)
{
	const struct lsk_growth *a = left, *b = right;

	return LSK_COMPARE(b->slow.ticks + a->typical.ticks, a->slow.ticks + b->typical.ticks) ?:
		       strcmp(a->name, b->name);
}

void lsk_partings_find(struct lsk_partings *partings, const struct lsk_route *slow,
		       const struct lsk_route *typical)
{
	struct finder finder = { .partings = partings };

	*partings = (struct lsk_partings){ .slow = slow, .typical = typical };
	lsk_vec_for_each(hop, &typical->hops) {
		if (hop_is_run(&hop->hop))
			typical_learn(&finder, &hop->hop);
	}
	slow_follow(&finder);
	repeats_sift(partings);
	growths_list(partings);
	lsk_vec_sort(&partings->partings, parting_compare);
	lsk_vec_sort(&partings->repeats, repeat_compare);
	lsk_vec_sort(&partings->growths, growth_compare);

	lsk_map_for_each(entry, &finder.exits) {
		lsk_vec_free(&((struct exits *)entry->pointer)->all);
		free(entry->pointer);
	}
	lsk_map_free(&finder.exits);
	lsk_map_free(&finder.repeats);
	lsk_map_free(&finder.found);
}

void lsk_partings_free(struct lsk_partings *partings)
{
	lsk_vec_free(&partings->partings);
	lsk_vec_free(&partings->repeats);
	lsk_vec_free(&partings->growths);
}
