// SPDX-License-Identifier: GPL-2.0
/* Gathers the slow messages, and the culprits, that have one stage, cause and function. */
#include "commands/tail/causes/places.h"

struct member {
	const struct lsk_message *message;
	const struct lsk_culprit *culprit; /* NULL for a slow message. */
	int stage;
	const struct lsk_diagnosis *top;
	const struct lsk_window *windows;
	size_t nr_windows;
};

struct forming {
	struct lsk_tail_group group;
	lsk_place_tally places;
	struct lsk_clues clues; /* Of members that have too few for a place of their own. */
};

struct grouping {
	const struct lsk_evidence *evidence;
	struct lsk_intern index;
	LSK_VEC(struct forming *) list;
};

/* Samples of one loop fall now on one line or callee and now on another, so those do not count. */
static struct forming *forming_get(struct grouping *grouping, const struct member *member)
{
	const struct lsk_place *where = &member->top->where;
	enum lsk_cause_kind kind = member->top->cause->kind;
	bool by_callee = where->callee && (kind == LSK_CAUSE_BLOCKED || !where->own);
	const uint64_t key[] = {
		member->stage,
		member->top->cause->index,
		member->culprit ? 1 + member->culprit->is_between : 0,
		where->own ? (uintptr_t)where->own->symbol : 0,
		by_callee ? (uintptr_t)where->callee->symbol : 0,
	};
	struct lsk_interned *entry = lsk_intern(&grouping->index, key, sizeof(key));

	if (!entry->value) {
		struct forming *forming = lsk_alloc(sizeof(*forming));

		forming->group = (struct lsk_tail_group){ member->stage,
							  { .cause = member->top->cause },
							  .slowest = member->message,
							  .worst = member->culprit };
		entry->value = *lsk_vec_push(&grouping->list, forming);
	}
	return entry->value;
}

static void member_add(struct grouping *grouping, const struct member *member)
{
	const struct lsk_messages *messages = grouping->evidence->tail->messages;
	const struct lsk_culprit *culprit = member->culprit;
	struct forming *forming = forming_get(grouping, member);
	struct lsk_tail_group *group = &forming->group;

	group->messages++;
	group->latency_ns += (double)member->message->ticks * messages->ns_per_tick;
	group->top.ns += member->top->ns;
	group->own_ns += culprit ? culprit->own_ns : member->top->ns;
	group->total_ns += culprit ? lsk_culprit_ns(culprit) : member->top->ns;
	/* Culprits come with the worst first. */
	if (!culprit && member->message->ticks > group->slowest->ticks)
		group->slowest = member->message;
	if (culprit) {
		group->victims += culprit->victims;
		group->victims_ns += culprit->victims_ns;
	}
	lsk_place_tally_add(&forming->places, &member->top->where, member->top->ns);
	if (!member->top->where.own)
		lsk_clues_add(&forming->clues, grouping->evidence, member->windows,
			      member->nr_windows, member->stage, member->top);
}

static void slow_add(struct grouping *grouping, const struct lsk_examined *examined)
{
	const struct lsk_path *path =
		lsk_message_path(grouping->evidence->tail->messages, examined->message);

	member_add(grouping,
		   &(struct member){ examined->message, NULL, examined->slow->stage,
				     &examined->slow->top, examined->windows, path->nr_steps });
}

static void grouping_finish(struct grouping *grouping, lsk_tail_group_vec *groups)
{
	lsk_vec_for_each(item, &grouping->list) {
		struct forming *forming = *item;
		struct lsk_tail_group *group = lsk_vec_push(groups, forming->group);
		struct lsk_place pooled = lsk_clues_finish(&forming->clues, grouping->evidence);

		group->latency_ns /= (double)group->messages;
		group->top.ns /= (double)group->messages;
		group->own_ns /= (double)group->messages;
		group->top.where = lsk_place_tally_finish(&forming->places);
		if (!group->top.where.stack)
			group->top.where = pooled;
		free(forming);
	}
	lsk_vec_free(&grouping->list);
	lsk_intern_free(&grouping->index);
}

static int size_compare(const void *a, const void *b)
{
	const struct lsk_tail_group *first = a, *second = b;

	return LSK_COMPARE(second->messages, first->messages) ?:
		       LSK_COMPARE(second->latency_ns, first->latency_ns);
}

static int total_compare(const void *a, const void *b)
{
	const struct lsk_tail_group *first = a, *second = b;

	return LSK_COMPARE(second->total_ns, first->total_ns) ?: size_compare(a, b);
}

void lsk_evidence_form_groups(struct lsk_evidence *evidence)
{
	struct grouping all = { .evidence = evidence }, findings = all;
	struct lsk_tail *tail = evidence->tail;

	lsk_vec_for_each(stall, &evidence->stalls) {
		const struct lsk_culprit *culprit = stall->culprit;

		member_add(&findings,
			   &(struct member){ culprit->message, culprit, culprit->step->stage,
					     &culprit->top, &stall->window, 1 });
	}
	lsk_vec_for_each(examined, &evidence->examined) {
		if (examined->slow)
			slow_add(&all, examined);
		if (examined->slow && !examined->slow->culprit)
			slow_add(&findings, examined);
	}
	grouping_finish(&all, &tail->groups);
	grouping_finish(&findings, &tail->findings);
	lsk_vec_sort(&tail->groups, size_compare);
	lsk_vec_sort(&tail->findings, total_compare);

	lsk_vec_for_each(group, &tail->groups) {
		struct lsk_cause *cause = tail->all_causes.items[group->top.cause->index];

		if (!cause->where.stack)
			cause->where = group->top.where;
	}
}
