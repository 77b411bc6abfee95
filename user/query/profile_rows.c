// SPDX-License-Identifier: GPL-2.0
#include "query/profile_rows.h"

const char *const lsk_key_names[LSK_KEYS] = {
	[LSK_KEY_SYMBOL] = "symbol", [LSK_KEY_DSO] = "dso", [LSK_KEY_COMM] = "comm",
	[LSK_KEY_PID] = "pid",	     [LSK_KEY_TID] = "tid", [LSK_KEY_SRCLINE] = "srcline",
	[LSK_KEY_INSN] = "insn",
};

/* A NULL @frame is the caller that the bucket's stack lacks. */
static void key_fill(struct lsk_rows *rows, struct lsk_row_key *key, enum lsk_key part,
		     const struct lsk_profile_bucket *bucket, const struct lsk_frame *frame)
{
	switch (part) {
	case LSK_KEY_SYMBOL:
		key->symbol = frame ? frame->symbol->name : lsk_stack_marker(bucket->stack);
		key->symbol = key->symbol ?: "[none]";
		key->inlined = frame && frame->symbol->inlined;
		break;
	case LSK_KEY_DSO:
		if (frame)
			key->dso = lsk_intern_text(&rows->texts, frame->symbol->object->name);
		break;
	case LSK_KEY_COMM:
		key->comm = bucket->comm;
		break;
	case LSK_KEY_PID:
		key->pid = bucket->pid;
		break;
	case LSK_KEY_TID:
		key->tid = bucket->tid;
		break;
	case LSK_KEY_SRCLINE:
		key->srcline = frame ? lsk_frame_source_line(frame) : NULL;
		break;
	case LSK_KEY_INSN:
		key->insn = frame;
		break;
	case LSK_KEYS:
		break;
	}
}

static void row_count(struct lsk_rows *rows, const struct lsk_profile_bucket *bucket,
		      const struct lsk_frame *frame, bool self)
{
	struct lsk_row_key key = { .event = bucket->event };
	struct lsk_interned *entry;
	struct lsk_row *row;

	for (size_t i = 0; i < rows->grouping->nr_keys; i++)
		key_fill(rows, &key, rows->grouping->keys[i], bucket, frame);
	entry = lsk_intern(&rows->by_key, &key, sizeof(key));
	row = entry->value;
	if (!row) {
		entry->value = row = lsk_alloc(sizeof(*row));
		row->key = key;
		lsk_vec_push(&rows->all, row);
	}

	if (row->last_counted == bucket)
		return;
	row->last_counted = bucket;
	lsk_tally_add(&row->inclusive, &bucket->tally);
	if (self)
		lsk_tally_add(&row->self, &bucket->tally);
}

/* Returns whether the stack has the callee. */
static bool callers_count(struct lsk_rows *rows, const struct lsk_profile_bucket *bucket,
			  const struct lsk_stack *stack)
{
	bool found = false;

	for (size_t i = 0; i < stack->depth; i++) {
		if (!lsk_symbol_is_called(stack->frames[i]->symbol, rows->grouping->callers))
			continue;
		row_count(rows, bucket, i + 1 < stack->depth ? stack->frames[i + 1] : NULL, true);
		found = true;
	}
	return found;
}

static int text_compare(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static int key_compare(const struct lsk_row_key *a, const struct lsk_row_key *b)
{
	const int orders[] = {
		text_compare(a->symbol, b->symbol),
		LSK_COMPARE(a->inlined, b->inlined),
		text_compare(a->dso, b->dso),
		text_compare(a->comm, b->comm),
		text_compare(a->srcline, b->srcline),
		LSK_COMPARE(a->pid, b->pid),
		LSK_COMPARE(a->tid, b->tid),
		LSK_COMPARE(a->insn ? a->insn->address : 0, b->insn ? b->insn->address : 0),
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return 0;
}

static int row_compare(const void *left, const void *right)
{
	const struct lsk_row *a = *(struct lsk_row *const *)left;
	const struct lsk_row *b = *(struct lsk_row *const *)right;

	if (a->key.event != b->key.event)
		return LSK_COMPARE(a->key.event, b->key.event);
	if (a->inclusive.period != b->inclusive.period)
		return LSK_COMPARE(b->inclusive.period, a->inclusive.period);
	return LSK_COMPARE(b->self.period, a->self.period) ?: key_compare(&a->key, &b->key);
}

void lsk_rows_group(struct lsk_rows *rows, const struct lsk_profile *profile,
		    const struct lsk_grouping *grouping)
{
	*rows = (struct lsk_rows){ .grouping = grouping };
	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_stack *stack =
			grouping->inlines ?
				lsk_symbols_stack_inlined(profile->symbols, bucket->stack) :
				bucket->stack;
		size_t depth = grouping->children ? stack->depth : 1;

		if (grouping->callers && !callers_count(rows, bucket, stack))
			continue;
		for (size_t i = 0; !grouping->callers && i < depth; i++)
			row_count(rows, bucket, stack->frames[i], i == 0);
		lsk_tally_add(&rows->wholes[bucket->event], &bucket->tally);
	}

	lsk_vec_for_each(item, &rows->all) {
		struct lsk_row *row = *item;
		double whole = rows->wholes[row->key.event].period;

		row->self_percent = 100.0 * row->self.period / whole;
		row->inclusive_percent = 100.0 * row->inclusive.period / whole;
	}
	lsk_vec_sort(&rows->all, row_compare);
}

void lsk_rows_free(struct lsk_rows *rows)
{
	lsk_vec_free(&rows->all);
	lsk_intern_free_full(&rows->by_key, free);
	lsk_intern_free(&rows->texts);
}
