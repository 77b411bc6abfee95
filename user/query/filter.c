// SPDX-License-Identifier: GPL-2.0
#include "query/filter.h"

#include <string.h>

/* Sets of lists. */
#define LIST(name)  (1U << LSK_FILTER_##name)
#define OF_FRAME    (LIST(DSOS) | LIST(SYMBOLS) | LIST(HIDE))
#define OF_FUNCTION (LIST(SYMBOLS) | LIST(UNDER) | LIST(HIDE))
#define LOOKED_UP   (1U << LSK_FILTER_LISTS)

static unsigned int lists_in_use(const struct lsk_filter *filter)
{
	unsigned int lists = 0;

	for (unsigned int list = 0; list < LSK_FILTER_LISTS; list++)
		lists |= filter->names[list].count ? 1U << list : 0;
	return lists;
}

static bool name_takes(struct lsk_name_search *name, unsigned int list,
		       const struct lsk_symbol *symbol, const char *text)
{
	if (symbol)
		return lsk_name_search_takes_symbol(name, symbol);
	if (OF_FUNCTION & 1U << list)
		return lsk_name_search_takes(name, text);
	name->is_met |= strcmp(name->text, text) == 0;
	return strcmp(name->text, text) == 0;
}

/* Those of @lists that have a name of @symbol or, if that is NULL, @text. */
static unsigned int lists_match(struct lsk_filter *filter, unsigned int lists,
				const struct lsk_symbol *symbol, const char *text)
{
	unsigned int found = 0;

	filter->searched |= lists;
	for (; lists; lists &= lists - 1) {
		lsk_vec_for_each(name, &filter->names[__builtin_ctz(lists)]) {
			if (name_takes(name, __builtin_ctz(lists), symbol, text))
				found |= lists & -lists;
		}
	}
	return found;
}

static unsigned int frame_lists(struct lsk_filter *filter, const struct lsk_frame *frame)
{
	const struct lsk_symbol *symbol = frame->symbol;
	uint8_t *lists;

	while (filter->frame_lists.count <= frame->id)
		lsk_vec_push(&filter->frame_lists, 0);
	lists = &filter->frame_lists.items[frame->id];
	if (*lists)
		return *lists;

	*lists = LOOKED_UP;
	*lists |= lists_match(filter, LIST(DSOS), NULL, symbol->object->name);
	*lists |= lists_match(filter, LIST(DSOS), NULL, symbol->object->path);
	*lists |= lists_match(filter, OF_FUNCTION, symbol, NULL);
	return *lists;
}

static unsigned int stack_lists(struct lsk_filter *filter, const struct lsk_stack *stack)
{
	unsigned int lists = 0;

	stack = lsk_symbols_stack_inlined(filter->symbols, stack);
	for (size_t i = 0; i < stack->depth; i++)
		lists |= frame_lists(filter, stack->frames[i]);
	return lists;
}

/* An instruction is in its function, and in each that was inlined there. */
static unsigned int instruction_lists(struct lsk_filter *filter, const struct lsk_stack *stack)
{
	unsigned int lists = frame_lists(filter, stack->frames[0]);

	if (!(lists_in_use(filter) & (LIST(SYMBOLS) | LIST(HIDE))))
		return lists;
	stack = lsk_symbols_stack_inlined(filter->symbols, stack);
	for (size_t i = 0; i < stack->depth && stack->frames[i]->symbol->inlined; i++)
		lists |= frame_lists(filter, stack->frames[i]);
	return lists;
}

#define function_names_for_each(name, filter)                                   \
	for (int list_ = LSK_FILTER_SYMBOLS; list_ <= LSK_FILTER_HIDE; list_++) \
		lsk_vec_for_each(name, &(filter)->names[list_])

bool lsk_filter_needs_settling(const struct lsk_filter *filter)
{
	return filter && !filter->is_settled && (lists_in_use(filter) & OF_FUNCTION);
}

bool lsk_filter_see_stack(struct lsk_filter *filter, const struct lsk_stack *stack)
{
	stack_lists(filter, stack);
	function_names_for_each(name, filter)
	{
		if (!name->is_met)
			return true;
	}
	return false;
}

void lsk_filter_see_name(struct lsk_filter *filter, const char *text)
{
	function_names_for_each(name, filter) lsk_name_search_see(name, text);
}

void lsk_filter_settle(struct lsk_filter *filter)
{
	function_names_for_each(name, filter)
	{
		if (filter->symbols)
			lsk_symbols_settle_search(filter->symbols, name, false);
		else
			lsk_name_search_settle(name);
		name->is_met = false;
	}
	filter->frame_lists.count = 0;
	filter->is_settled = true;
}

static enum lsk_verdict verdict_of(unsigned int asked, unsigned int found)
{
	if (asked & ~found & ~LIST(HIDE))
		return LSK_LEFT_OUT;
	return asked & found & LIST(HIDE) ? LSK_HIDDEN : LSK_KEPT;
}

enum lsk_verdict lsk_filter_judge_frame(struct lsk_filter *filter, const struct lsk_frame *frame)
{
	unsigned int asked = filter ? lists_in_use(filter) & OF_FRAME : 0;

	return asked ? verdict_of(asked, frame_lists(filter, frame)) : LSK_KEPT;
}

enum lsk_verdict lsk_filter_judge_wait(struct lsk_filter *filter, const struct lsk_stack *stack)
{
	unsigned int asked = filter ? lists_in_use(filter) & ~LIST(COMMS) : 0;

	if (!asked)
		return LSK_KEPT;
	filter->searched |= asked;
	return verdict_of(asked, stack ? stack_lists(filter, stack) : 0);
}

enum lsk_verdict lsk_filter_judge_names(struct lsk_filter *filter, const char *const *names,
					size_t depth)
{
	unsigned int asked = filter ? lists_in_use(filter) : 0, found = 0;

	for (size_t i = 0; asked && i < depth; i++)
		found = (found & LIST(UNDER)) | lists_match(filter, OF_FUNCTION, NULL, names[i]);
	return verdict_of(asked, found);
}

bool lsk_filter_clip(const struct lsk_filter *filter, uint64_t *start, uint64_t *end)
{
	if (filter) {
		*start = LSK_MAX(*start, filter->from);
		*end = LSK_MIN(*end, filter->until ?: UINT64_MAX);
	}
	return *start <= *end;
}

static bool ids_have(const struct lsk_map *ids, uint32_t id)
{
	return !ids->count || lsk_map_find(ids, id);
}

bool lsk_filter_has_process(const struct lsk_filter *filter, uint32_t pid)
{
	return !filter || ids_have(&filter->pids, pid);
}

bool lsk_filter_has_thread(struct lsk_filter *filter, int cpu, uint32_t pid, uint32_t tid)
{
	if (!filter)
		return true;
	if (filter->by_cpu && !lsk_cpuset_has(&filter->cpus, cpu))
		return false;
	if (!ids_have(&filter->pids, pid) || !ids_have(&filter->tids, tid))
		return false;
	return !filter->names[LSK_FILTER_COMMS].count ||
	       lists_match(filter, LIST(COMMS), NULL,
			   lsk_symbols_thread_name(filter->symbols, tid));
}

bool lsk_filter_has_event(struct lsk_filter *filter, const struct lsk_event *event)
{
	uint64_t start = event->time, end = event->time;

	return lsk_filter_clip(filter, &start, &end) &&
	       lsk_filter_has_thread(filter, event->cpu, event->pid, event->tid);
}

static enum lsk_verdict sample_judge(struct lsk_filter *filter, const struct lsk_event *event)
{
	unsigned int asked =
		lists_in_use(filter) & (LIST(UNDER) | (filter->own_code ? 0 : OF_FRAME));
	const struct lsk_stack *stack;
	unsigned int found;

	if (!lsk_filter_has_event(filter, event))
		return LSK_LEFT_OUT;
	if (!asked)
		return LSK_KEPT;
	stack = lsk_symbols_stack(filter->symbols, event);
	found = instruction_lists(filter, stack);
	if (asked & LIST(UNDER))
		found |= stack_lists(filter, stack) & LIST(UNDER);
	return verdict_of(asked, found);
}

bool lsk_filter_keeps_sample(struct lsk_filter *filter, const struct lsk_event *event)
{
	enum lsk_verdict verdict = sample_judge(filter, event);

	filter->samples[verdict]++;
	return verdict == LSK_KEPT;
}

bool lsk_filter_has_names(const struct lsk_filter *filter)
{
	return filter && lists_in_use(filter);
}

void lsk_filter_free(struct lsk_filter *filter)
{
	for (size_t list = 0; list < LSK_FILTER_LISTS; list++) {
		lsk_vec_for_each(name, &filter->names[list])
			lsk_name_search_free(name);
		lsk_vec_free(&filter->names[list]);
	}
	lsk_map_free(&filter->pids);
	lsk_map_free(&filter->tids);
	lsk_vec_free(&filter->frame_lists);
	free(filter->text);
	*filter = (struct lsk_filter){ 0 };
}
