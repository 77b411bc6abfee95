// SPDX-License-Identifier: GPL-2.0
#include "query/profile/rows.h"

#include "query/place.h"

enum {
	FUNCTION_UNASKED,
	FUNCTION_OTHER,
	FUNCTION_WANTED,
};

const char *const lsk_key_names[LSK_KEYS] = {
	[LSK_KEY_SYMBOL] = "symbol",   [LSK_KEY_DSO] = "dso",	[LSK_KEY_COMM] = "comm",
	[LSK_KEY_PID] = "pid",	       [LSK_KEY_TID] = "tid",	[LSK_KEY_SRCLINE] = "srcline",
	[LSK_KEY_SRCFILE] = "srcfile", [LSK_KEY_INSN] = "insn", [LSK_KEY_WHERE] = "where",
	[LSK_KEY_CPU] = "cpu",	       [LSK_KEY_TIME] = "time",
};

bool lsk_grouping_has(const struct lsk_grouping *grouping, enum lsk_key key)
{
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		if (grouping->keys[i] == key)
			return true;
	}
	return false;
}

const char *lsk_rows_symbol_name(struct lsk_rows *rows, const struct lsk_symbol *symbol, bool alone)
{
	if (rows->grouping->mangled && symbol->known)
		return lsk_intern_take(&rows->texts, lsk_symbol_format_mangled(symbol));
	return alone ? lsk_symbol_label(symbol) : symbol->name;
}

static const char *where_get(struct lsk_rows *rows, const struct lsk_stack *stack)
{
	struct lsk_map_entry *entry = lsk_map_insert(&rows->places, stack->id);

	if (!entry->pointer) {
		const struct lsk_place place = lsk_place_of_stack(rows->symbols, stack);

		entry->pointer = (char *)lsk_intern_take(
			&rows->texts, place.own ? lsk_place_format(&place) : NULL);
	}
	return *(const char *)entry->pointer ? entry->pointer : NULL;
}

static const char *srcfile_get(struct lsk_rows *rows, const struct lsk_frame *frame)
{
	const char *line = lsk_frame_srcline(frame).line;

	return line ? lsk_intern(&rows->texts, line, strrchr(line, ':') - line)->bytes : NULL;
}

/* Files in different directories may have one name. */
static const char *dso_get(struct lsk_rows *rows, const struct lsk_object *object)
{
	while (rows->dsos.count <= object->id)
		lsk_vec_push(&rows->dsos, NULL);
	if (!rows->dsos.items[object->id])
		rows->dsos.items[object->id] = lsk_intern_text(&rows->texts, object->name);
	return rows->dsos.items[object->id];
}

static void key_fill(struct lsk_rows *rows, struct lsk_row_key *key,
		     struct lsk_row_details *details, enum lsk_key part,
		     const struct lsk_row_stack *at)
{
	const struct lsk_profile_bucket *bucket = at->bucket;
	const struct lsk_frame *frame =
		(size_t)at->index < at->stack->depth ? at->stack->frames[at->index] : NULL;

	switch (part) {
	case LSK_KEY_SYMBOL:
		if (frame)
			key->symbol = lsk_rows_symbol_name(rows, frame->symbol, false);
		else
			key->symbol = at->index < 0		  ? "[self]" :
				      lsk_stack_marker(at->stack) ?:
								    "[none]";
		key->inlined = frame && frame->symbol->inlined;
		break;
	case LSK_KEY_DSO:
		if (frame)
			key->dso = dso_get(rows, frame->symbol->object);
		break;
	case LSK_KEY_COMM:
		details->comm = bucket->comm;
		break;
	case LSK_KEY_PID:
		details->pid = bucket->pid;
		break;
	case LSK_KEY_TID:
		details->tid = bucket->tid;
		break;
	case LSK_KEY_SRCLINE:
		details->srcline = lsk_frame_srcline(frame);
		break;
	case LSK_KEY_SRCFILE:
		details->srcfile = srcfile_get(rows, frame);
		break;
	case LSK_KEY_INSN:
		details->insn = frame;
		break;
	case LSK_KEY_WHERE:
		details->where = where_get(rows, bucket->stack);
		break;
	case LSK_KEY_CPU:
		details->cpu = bucket->cpu;
		break;
	case LSK_KEY_TIME:
		details->time_ns = bucket->time_ns;
		break;
	case LSK_KEYS:
		break;
	}
}

static const struct lsk_row_details *details_intern(struct lsk_rows *rows,
						    const struct lsk_row_details *details)
{
	static const struct lsk_row_details none;

	if (memcmp(details, &none, sizeof(none)) == 0)
		return &none;
	return (const void *)lsk_intern(&rows->details, details, sizeof(*details))->bytes;
}

static guint key_hash(gconstpointer key)
{
	uint64_t words[sizeof(struct lsk_row_key) / sizeof(uint64_t)], hash = 0;

	memcpy(words, key, sizeof(words));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(words); i++)
		hash = hash * 31 + words[i];
	return lsk_hash_u64(hash);
}

static gboolean key_equal(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, sizeof(struct lsk_row_key)) == 0;
}

/* A row begins with its key. */
static struct lsk_row *row_get(struct lsk_rows *rows, const struct lsk_row_key *key)
{
	struct lsk_row *row = g_hash_table_lookup(rows->by_key, key);

	if (row)
		return row;
	row = lsk_arena_take(&rows->arena, sizeof(*row));
	row->key = *key;
	if (rows->grouping->callchain.order)
		row->stacks = lsk_arena_take(&rows->arena, sizeof(*row->stacks));
	g_hash_table_add(rows->by_key, row);
	return *lsk_vec_push(&rows->all, row);
}

/* A stack's frames come innermost first. A tree of callees begins at a recursion's outermost. */
static void row_add(struct lsk_row *row, const struct lsk_grouping *grouping,
		    const struct lsk_row_stack *at, bool self)
{
	bool has_tree = grouping->callchain.order && row->key.nr_keys == grouping->nr_keys;

	if (row->last_counted == at->bucket) {
		if (has_tree && grouping->callchain.order == LSK_ORDER_CALLER)
			row->stacks->items[row->stacks->count - 1] = *at;
		return;
	}
	row->last_counted = at->bucket;
	lsk_tally_add(&row->inclusive, &at->bucket->tally);
	if (self)
		lsk_tally_add(&row->self, &at->bucket->tally);
	if (has_tree)
		lsk_vec_push(row->stacks, *at);
}

/* Returns the row that has all the keys. */
static struct lsk_row *frame_count(struct lsk_rows *rows, const struct lsk_row_stack *at, bool self)
{
	const struct lsk_grouping *grouping = rows->grouping;
	struct lsk_row_key key = { .event = at->bucket->event };
	struct lsk_row_details details = { 0 };
	struct lsk_row *parent = NULL;

	while (key.nr_keys < grouping->nr_keys) {
		struct lsk_row *row;

		key_fill(rows, &key, &details, grouping->keys[key.nr_keys++], at);
		if (!grouping->hierarchy && key.nr_keys < grouping->nr_keys)
			continue;
		key.details = details_intern(rows, &details);
		row = row_get(rows, &key);
		row->parent = parent;
		row_add(row, grouping, at, self);
		parent = row;
	}
	return parent;
}

/* Where a row follows from the function alone, each needs looking up only once for each event. */
static void frame_count_cached(struct lsk_rows *rows, const struct lsk_row_stack *at, bool self)
{
	uint32_t id = at->stack->frames[at->index]->symbol->id;
	struct lsk_row *row;

	while (rows->by_symbol.count <= id)
		lsk_vec_push(&rows->by_symbol, NULL);
	row = rows->by_symbol.items[id];
	if (row && row->key.event == at->bucket->event)
		row_add(row, rows->grouping, at, self);
	else
		rows->by_symbol.items[id] = frame_count(rows, at, self);
}

static bool grouping_is_by_function(const struct lsk_grouping *grouping)
{
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		if (grouping->keys[i] != LSK_KEY_SYMBOL && grouping->keys[i] != LSK_KEY_DSO)
			return false;
	}
	return !grouping->hierarchy;
}

static bool function_is_wanted(struct lsk_rows *rows, const struct lsk_symbol *symbol)
{
	uint8_t *answer;

	while (rows->functions.count <= symbol->id)
		lsk_vec_push(&rows->functions, FUNCTION_UNASKED);
	answer = &rows->functions.items[symbol->id];
	if (*answer == FUNCTION_UNASKED)
		*answer = lsk_name_search_takes_symbol(rows->grouping->function, symbol) ?
				  FUNCTION_WANTED :
				  FUNCTION_OTHER;
	return *answer == FUNCTION_WANTED;
}

/* Returns whether the stack counts. */
static bool stack_count(struct lsk_rows *rows, const struct lsk_profile_bucket *bucket,
			const struct lsk_stack *stack)
{
	const struct lsk_grouping *grouping = rows->grouping;
	ssize_t step = grouping->callchain.order == LSK_ORDER_CALLER ? -1 : 1;
	ssize_t depth = grouping->children || grouping->function ? (ssize_t)stack->depth : 1;
	bool is_cached = depth > 1 && !grouping->function && grouping_is_by_function(grouping);
	bool counts = !grouping->function;

	for (ssize_t i = 0; i < depth; i++) {
		if (is_cached) {
			frame_count_cached(rows, &(struct lsk_row_stack){ bucket, stack, i },
					   i == 0);
		} else if (!grouping->function) {
			frame_count(rows, &(struct lsk_row_stack){ bucket, stack, i }, i == 0);
		} else if (function_is_wanted(rows, stack->frames[i]->symbol)) {
			frame_count(rows, &(struct lsk_row_stack){ bucket, stack, i + step }, true);
			counts = true;
		}
	}
	return counts;
}

static int details_compare(const struct lsk_row_details *a, const struct lsk_row_details *b)
{
	const int orders[] = {
		g_strcmp0(a->comm, b->comm),
		g_strcmp0(a->srcfile, b->srcfile),
		g_strcmp0(a->srcline.line, b->srcline.line),
		g_strcmp0(a->srcline.library, b->srcline.library),
		g_strcmp0(a->where, b->where),
		LSK_COMPARE(a->pid, b->pid),
		LSK_COMPARE(a->tid, b->tid),
		LSK_COMPARE(a->cpu, b->cpu),
		LSK_COMPARE(a->insn ? a->insn->address : 0, b->insn ? b->insn->address : 0),
		LSK_COMPARE(a->insn ? a->insn->id : 0, b->insn ? b->insn->id : 0),
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return 0;
}

static int key_compare(const struct lsk_row_key *a, const struct lsk_row_key *b)
{
	return g_strcmp0(a->symbol, b->symbol)		   ?:
		       LSK_COMPARE(a->inlined, b->inlined) ?:
		       g_strcmp0(a->dso, b->dso)	   ?:
							     details_compare(a->details, b->details);
}

static int siblings_compare(const struct lsk_row *a, const struct lsk_row *b)
{
	if (a->key.event != b->key.event)
		return LSK_COMPARE(a->key.event, b->key.event);
	if (a->key.details->time_ns != b->key.details->time_ns)
		return LSK_COMPARE(a->key.details->time_ns, b->key.details->time_ns);
	if (a->inclusive.period != b->inclusive.period)
		return LSK_COMPARE(b->inclusive.period, a->inclusive.period);
	return LSK_COMPARE(b->self.period, a->self.period) ?: key_compare(&a->key, &b->key);
}

/* In a hierarchy, a row comes before its parts. */
static int row_compare(const void *left, const void *right)
{
	const struct lsk_row *a = *(struct lsk_row *const *)left;
	const struct lsk_row *b = *(struct lsk_row *const *)right;
	int by_level = LSK_COMPARE(a->key.nr_keys, b->key.nr_keys);

	while (a->key.nr_keys > b->key.nr_keys)
		a = a->parent;
	while (b->key.nr_keys > a->key.nr_keys)
		b = b->parent;
	if (a == b)
		return by_level;
	while (a->parent != b->parent) {
		a = a->parent;
		b = b->parent;
	}
	return siblings_compare(a, b);
}

double lsk_rows_percent(const struct lsk_rows *rows, const struct lsk_row *row,
			const struct lsk_tally *part)
{
	return 100.0 * (double)part->period / (double)rows->wholes[row->key.event].period;
}

static void row_free(struct lsk_row *row)
{
	if (row->stacks)
		lsk_vec_free(row->stacks);
}

static void rows_finish(struct lsk_rows *rows)
{
	size_t kept = 0;

	g_clear_pointer(&rows->by_key, g_hash_table_unref);
	lsk_vec_free(&rows->by_symbol);
	lsk_vec_for_each(row, &rows->all) {
		if (lsk_rows_percent(rows, *row, &(*row)->inclusive) <
		    rows->grouping->least_percent)
			row_free(*row);
		else
			rows->all.items[kept++] = *row;
	}
	rows->all.count = kept;
	lsk_vec_sort(&rows->all, row_compare);
}

void lsk_rows_group(struct lsk_rows *rows, const struct lsk_profile *profile,
		    const struct lsk_grouping *grouping)
{
	*rows = (struct lsk_rows){ .grouping = grouping,
				   .symbols = profile->symbols,
				   .by_key = g_hash_table_new(key_hash, key_equal) };
	if (grouping->function && !grouping->function->is_whole)
		lsk_symbols_settle_search(profile->symbols, grouping->function, grouping->inlines);
	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_stack *stack =
			grouping->inlines ?
				lsk_symbols_stack_inlined(profile->symbols, bucket->stack) :
				bucket->stack;

		if (stack_count(rows, bucket, stack))
			lsk_tally_add(&rows->wholes[bucket->event], &bucket->tally);
	}
	rows_finish(rows);
}

void lsk_rows_free(struct lsk_rows *rows)
{
	lsk_vec_for_each(row, &rows->all)
		row_free(*row);
	lsk_vec_free(&rows->all);
	lsk_arena_free(&rows->arena);
	lsk_intern_free(&rows->details);
	lsk_intern_free(&rows->texts);
	lsk_map_free(&rows->places);
	lsk_vec_free(&rows->dsos);
	lsk_vec_free(&rows->functions);
}
