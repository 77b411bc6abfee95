// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/layout.h"

#define NESTING_MAX 16
#define ROWS_MAX    (1U << 16)

/* The user's own structs are opened up, as base classes and anonymous members are. */
static bool member_is_opened(const struct lsk_member *member)
{
	return member->type->kind == LSK_TYPE_STRUCT &&
	       (!member->name || !member->type->is_library);
}

static void hole_add(struct lsk_layout *layout, uint64_t until)
{
	const struct lsk_layout_row *last =
		layout->rows.count ? &layout->rows.items[layout->rows.count - 1] : NULL;
	uint64_t from = last ? last->offset + last->size : 0;

	if (until <= from)
		return;
	lsk_vec_push(&layout->rows,
		     (struct lsk_layout_row){ .offset = from, .size = until - from });
	layout->hole_bytes += until - from;
}

/* Members that overlap, in a union or as bit fields, have one row. Frees @name. */
static void row_add(struct lsk_layout *layout, char *name, const struct lsk_member *member,
		    uint64_t offset)
{
	struct lsk_layout_row *last =
		layout->rows.count ? &layout->rows.items[layout->rows.count - 1] : NULL;

	if (last && last->name && offset < last->offset + last->size) {
		g_autofree char *earlier = last->name, *later = name;

		last->name = lsk_format("%s|%s", earlier, later);
		last->size =
			LSK_MAX(last->offset + last->size, offset + member->size) - last->offset;
		return;
	}
	hole_add(layout, offset);
	lsk_vec_push(&layout->rows,
		     (struct lsk_layout_row){ name, member->type, offset, .size = member->size });
}

static void members_add(struct lsk_layout *layout, const struct lsk_type *type, uint64_t offset,
			const char *prefix, int nesting)
{
	lsk_vec_for_each(member, &lsk_type_parts(type)->members) {
		bool is_opened = type->kind == LSK_TYPE_STRUCT &&
				 (member_is_opened(member) ||
				  (!member->name && member->type->kind == LSK_TYPE_UNION));
		g_autofree char *name = lsk_format("%s%s%s", prefix, member->name ?: "",
						   is_opened && member->name ? "." : "");

		if (layout->rows.count >= ROWS_MAX)
			return;
		if (is_opened && nesting < NESTING_MAX)
			members_add(layout, member->type, offset + member->offset, name,
				    nesting + 1);
		else if (member->size || member->type->kind == LSK_TYPE_ARRAY)
			row_add(layout, g_steal_pointer(&name), member, offset + member->offset);
	}
}

static const struct lsk_path_step *step_find(const struct lsk_field *field,
					     const struct lsk_type *type)
{
	lsk_vec_for_each(step, &field->steps) {
		if (step->type == type)
			return step;
	}
	return NULL;
}

/* NULL if the access is to another type, or to no known member. The last may be a flexible array. */
static struct lsk_layout_row *row_find(const struct lsk_layout *layout,
				       const struct lsk_field *field)
{
	const struct lsk_path_step *step = step_find(field, layout->type);
	struct lsk_layout_row *found = NULL;

	lsk_vec_for_each(row, &layout->rows) {
		if (step && field->has_offset && row->name && row->offset <= step->offset)
			found = row;
	}
	return found;
}

static bool access_writes(const struct lsk_access_row *access)
{
	return access->fields.store || access->tally.locked;
}

static void accesses_add(struct lsk_layout *layout, const struct lsk_accesses *accesses)
{
	lsk_vec_for_each(item, &accesses->rows) {
		const struct lsk_access_row *access = *item;
		struct lsk_layout_row *row = row_find(layout, access->fields.field);

		if (!step_find(access->fields.field, layout->type))
			continue;
		layout->samples += access->tally.samples;
		if (!row) {
			layout->unplaced += access->tally.samples;
			continue;
		}
		lsk_access_tally_add(&row->tally, &access->tally);
		row->timed += access->tally.latency ? access->tally.samples : 0;
		row->stores += access->fields.store ? access->tally.samples : access->tally.locked;
		lsk_map_insert(&row->threads, access->fields.tid)->number |= access_writes(access);
	}
	lsk_vec_for_each(row, &layout->rows)
		row->percent = 100.0 * (double)row->tally.samples / (double)layout->samples;
}

static uint64_t row_last_line(const struct lsk_layout_row *row)
{
	return (row->offset + LSK_MAX(row->size, 1) - 1) / LSK_CACHE_LINE;
}

static void hot_fields_find(struct lsk_layout *layout)
{
	uint64_t covered = 0, next_line = 0;

	while (100 * covered < LSK_LAYOUT_HOT_PERCENT * (layout->samples - layout->unplaced)) {
		struct lsk_layout_row *hottest = NULL;

		lsk_vec_for_each(row, &layout->rows) {
			if (!row->is_hot &&
			    (!hottest || row->tally.samples > hottest->tally.samples))
				hottest = row;
		}
		if (!hottest)
			break;
		hottest->is_hot = true;
		covered += hottest->tally.samples;
		layout->hot_bytes += hottest->size;
	}
	lsk_vec_for_each(row, &layout->rows) {
		if (!row->is_hot)
			continue;
		layout->hot_lines +=
			row_last_line(row) + 1 - LSK_MAX(row->offset / LSK_CACHE_LINE, next_line);
		next_line = row_last_line(row) + 1;
	}
}

static void clash_add(struct lsk_layout *layout, const struct lsk_layout_row *written,
		      const struct lsk_layout_row *used)
{
	lsk_vec_for_each(clash, &layout->clashes) {
		if ((clash->written == written && clash->used == used) ||
		    (clash->written == used && clash->used == written))
			return;
	}
	lsk_vec_push(&layout->clashes, (struct lsk_layout_clash){ written, used });
}

/* One row may clash with itself: it is an array, or the line has two objects. */
static void seen_clashes_find(struct lsk_layout *layout, const struct lsk_shared_line *line)
{
	lsk_vec_for_each(writer, &line->users) {
		const struct lsk_access_fields *first = &(*writer)->fields;
		const struct lsk_layout_row *written = row_find(layout, first->field);

		lsk_vec_for_each(user, &line->users) {
			const struct lsk_access_fields *second = &(*user)->fields;
			const struct lsk_layout_row *used;

			if (!written || !access_writes(*writer) || first->tid == second->tid ||
			    first->address == second->address)
				continue;
			used = row_find(layout, second->field);
			if (used)
				clash_add(layout, written, used);
		}
	}
}

/* A thread that uses both is more likely to have an object of its own. */
static bool rows_have_other_threads(const struct lsk_layout_row *written,
				    const struct lsk_layout_row *used)
{
	lsk_map_for_each(writer, &written->threads) {
		lsk_map_for_each(user, &used->threads) {
			const struct lsk_map_entry *also =
				lsk_map_find(&written->threads, user->key);

			if (writer->number && writer->key != user->key && !(also && also->number))
				return true;
		}
	}
	return false;
}

static void possible_clashes_find(struct lsk_layout *layout)
{
	lsk_vec_for_each(written, &layout->rows) {
		lsk_vec_for_each(used, &layout->rows) {
			if (written->stores && used != written &&
			    used->offset / LSK_CACHE_LINE <= row_last_line(written) &&
			    written->offset / LSK_CACHE_LINE <= row_last_line(used) &&
			    rows_have_other_threads(written, used))
				clash_add(layout, written, used);
		}
	}
}

static struct lsk_layout layout_make(const struct lsk_type *type, const struct lsk_memory *memory)
{
	struct lsk_layout layout = { type, .clashes_are_seen = memory->accesses };

	members_add(&layout, type, 0, "", 0);
	hole_add(&layout, type->size);
	layout.lines = (type->size + LSK_CACHE_LINE - 1) / LSK_CACHE_LINE;
	accesses_add(&layout, &memory->groupings.items[0]);
	hot_fields_find(&layout);
	lsk_vec_for_each(line, &memory->sharing.lines)
		seen_clashes_find(&layout, line);
	if (!layout.clashes_are_seen)
		possible_clashes_find(&layout);
	return layout;
}

/* As C and perf write it. */
static const char *keyword_skip(const char *name)
{
	static const char *const keywords[] = { "struct ", "class ", "union " };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(keywords); i++) {
		if (g_str_has_prefix(name, keywords[i]))
			return name + strlen(keywords[i]);
	}
	return name;
}

static int layout_compare(const void *left, const void *right)
{
	const struct lsk_layout *a = left, *b = right;

	return LSK_COMPARE(b->samples, a->samples) ?: strcmp(a->type->name, b->type->name);
}

int lsk_layouts_make(lsk_layout_vec *layouts, const struct lsk_memory *memory, const char *name)
{
	struct lsk_name_search search = { .text = lsk_strdup(keyword_skip(name)) };
	g_autofree char *nearest = NULL;
	struct lsk_map sampled = { 0 };

	lsk_vec_for_each(access, &memory->groupings.items[0].rows) {
		lsk_vec_for_each(step, &(*access)->fields.field->steps) {
			if (!lsk_type_has_members(step->type))
				continue;
			lsk_map_insert(&sampled, (uintptr_t)step->type)->pointer =
				(void *)step->type;
			lsk_name_search_see(&search, step->type->name);
		}
	}
	lsk_name_search_settle(&search);
	lsk_map_for_each(entry, &sampled) {
		const struct lsk_type *type = entry->pointer;

		if (lsk_name_search_takes(&search, type->name))
			lsk_vec_push(layouts, layout_make(type, memory));
	}
	lsk_vec_sort(layouts, layout_compare);
	nearest = lsk_name_search_format_nearest(&search);
	lsk_name_search_free(&search);
	lsk_map_free(&sampled);
	if (!layouts->count)
		return lsk_fail(
			LSK_ERR_DATA,
			"no sample is in a struct or class called '%s'%s; 'lowskid mem --sort type' lists the types",
			name, nearest);
	return 0;
}

void lsk_layouts_free(lsk_layout_vec *layouts)
{
	lsk_vec_for_each(layout, layouts) {
		lsk_vec_for_each(row, &layout->rows) {
			free(row->name);
			lsk_map_free(&row->threads);
		}
		lsk_vec_free(&layout->rows);
		lsk_vec_free(&layout->clashes);
	}
	lsk_vec_free(layouts);
}
