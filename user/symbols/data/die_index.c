// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/die_index.h"

#include "base/containers/search.h"
#include "symbols/elf/die.h"

#define NESTING_MAX 256

static void list_add(struct lsk_die_index *index, struct lsk_intern *table, const char *name,
		     const Dwarf_Die *die)
{
	struct lsk_interned *entry = lsk_intern(table, name, strlen(name));
	struct lsk_indexed_die *first = lsk_arena_take(&index->arena, sizeof(*first));

	*first = (struct lsk_indexed_die){ *die, entry->value };
	entry->value = first;
}

static const struct lsk_indexed_die *list_find(const struct lsk_intern *table, const char *name)
{
	const struct lsk_interned *entry = name ? lsk_intern_find(table, name, strlen(name)) : NULL;

	return entry ? entry->value : NULL;
}

static bool static_address_read(Dwarf_Die *variable, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &steps, &count) || count != 1)
		return false;
	*address = steps->number;
	if (steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index)
		return !dwarf_getlocation_attr(&location, steps, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return steps->atom == DW_OP_addr;
}

static void variable_add(struct lsk_die_index *index, Dwarf_Die *die)
{
	struct lsk_static_variable variable = { .type = *die };

	if (static_address_read(die, &variable.address) && variable.address &&
	    lsk_die_follow(&variable.type, DW_AT_type) &&
	    !dwarf_aggregate_size(&variable.type, &variable.size))
		lsk_vec_push(&index->statics, variable);
}

static void subclass_add(struct lsk_die_index *index, Dwarf_Die base, const Dwarf_Die *subclass)
{
	if (subclass && lsk_die_follow_type(&base) && dwarf_diename(&base))
		list_add(index, &index->subclasses, dwarf_diename(&base), subclass);
}

static Dwarf_Die *scope_add(struct lsk_die_index *index, const Dwarf_Die *die, Dwarf_Die *scope)
{
	if (scope)
		lsk_map_insert(&index->parents, (uintptr_t)die->addr)->pointer = scope;
	return memcpy(lsk_arena_take(&index->arena, sizeof(*die)), die, sizeof(*die));
}

static void unit_walk(struct lsk_die_index *index, Dwarf_Die *unit, int nesting);

/* A type in a function is named as if it stood beside the function. */
static void children_walk(struct lsk_die_index *index, Dwarf_Die *parent, Dwarf_Die *scope,
			  int nesting)
{
	if (nesting > NESTING_MAX)
		return;
	lsk_die_for_each_child(die, parent) {
		Dwarf_Die other = *die;

		switch (dwarf_tag(die)) {
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			if (dwarf_diename(die) && !dwarf_hasattr(die, DW_AT_declaration))
				list_add(index, &index->definitions, dwarf_diename(die), die);
			children_walk(index, die, scope_add(index, die, scope), nesting + 1);
			break;
		case DW_TAG_namespace:
			children_walk(index, die, scope_add(index, die, scope), nesting + 1);
			break;
		case DW_TAG_enumeration_type:
		case DW_TAG_typedef:
			if (scope)
				lsk_map_insert(&index->parents, (uintptr_t)die->addr)->pointer =
					scope;
			break;
		case DW_TAG_subprogram:
		case DW_TAG_lexical_block:
			if (!dwarf_hasattr(die, DW_AT_declaration))
				children_walk(index, die, scope, nesting + 1);
			break;
		case DW_TAG_inheritance:
			subclass_add(index, other, scope);
			break;
		case DW_TAG_variable:
			variable_add(index, die);
			break;
		case DW_TAG_imported_unit:
			if (lsk_die_follow(&other, DW_AT_import))
				unit_walk(index, &other, nesting + 1);
		}
	}
}

static void unit_walk(struct lsk_die_index *index, Dwarf_Die *unit, int nesting)
{
	if (!lsk_map_insert(&index->units, (uintptr_t)unit->addr)->number++)
		children_walk(index, unit, NULL, nesting);
}

void lsk_die_index_add_unit(struct lsk_die_index *index, Dwarf_Die *any)
{
	Dwarf_Die unit;

	if (dwarf_diecu(any, &unit, NULL, NULL))
		unit_walk(index, &unit, 0);
}

static void unit_visit(void *index, Dwarf_Die *unit)
{
	unit_walk(index, unit, 0);
}

/* False if that had been done. */
static bool all_units_add(struct lsk_die_index *index)
{
	if (index->has_all_units)
		return false;
	index->has_all_units = true;
	lsk_debug_info_list_units(index->info, unit_visit, index);
	return true;
}

void lsk_die_index_free(struct lsk_die_index *index)
{
	lsk_arena_free(&index->arena);
	lsk_map_free(&index->units);
	lsk_map_free(&index->parents);
	lsk_intern_free(&index->definitions);
	lsk_intern_free(&index->subclasses);
	lsk_vec_free(&index->statics);
}

/* A class that is defined outside its scope points to its declaration there. */
static Dwarf_Die *parent_find(struct lsk_die_index *index, Dwarf_Die die)
{
	lsk_die_follow(&die, DW_AT_specification);
	lsk_die_index_add_unit(index, &die);
	return lsk_map_pointer(&index->parents, (uintptr_t)die.addr);
}

char *lsk_die_index_format_name(struct lsk_die_index *index, Dwarf_Die *type)
{
	Dwarf_Die *scope = type;
	GString *name;

	if (!dwarf_diename(type))
		return NULL;
	name = g_string_new(dwarf_diename(type));
	for (int i = 0; i < NESTING_MAX && (scope = parent_find(index, *scope)); i++) {
		g_string_prepend(name, "::");
		g_string_prepend(name, dwarf_diename(scope) ?:
					       dwarf_tag(scope) == DW_TAG_namespace ?
					       "(anonymous namespace)" :
					       "(unnamed)");
	}
	return g_string_free(name, false);
}

bool lsk_die_index_find_definition(struct lsk_die_index *index, Dwarf_Die *declaration,
				   Dwarf_Die *definition)
{
	g_autofree char *wanted = lsk_die_index_format_name(index, declaration);
	bool is_found = false;

	all_units_add(index);
	for (const struct lsk_indexed_die *item =
		     list_find(&index->definitions, dwarf_diename(declaration));
	     item; item = item->next) {
		Dwarf_Die die = item->die;
		g_autofree char *name = lsk_die_index_format_name(index, &die);

		if (g_strcmp0(name, wanted) != 0)
			continue;
		if (is_found && dwarf_bytesize(&die) != dwarf_bytesize(definition))
			return false;
		*definition = die;
		is_found = true;
	}
	return is_found;
}

const struct lsk_indexed_die *lsk_die_index_subclasses(struct lsk_die_index *index, Dwarf_Die *base)
{
	return list_find(&index->subclasses, dwarf_diename(base));
}

static int static_compare(const void *left, const void *right)
{
	const struct lsk_static_variable *a = left, *b = right;

	return LSK_COMPARE(a->address, b->address) ?: LSK_COMPARE(a->size, b->size);
}

struct lsk_static_variable *lsk_die_index_find_static(struct lsk_die_index *index, uint64_t address)
{
	struct lsk_static_variable *all = index->statics.items;
	size_t after;

	if (index->nr_sorted_statics != index->statics.count)
		lsk_vec_sort(&index->statics, static_compare);
	index->nr_sorted_statics = index->statics.count;
	after = lsk_count_before(i, index->statics.count, all[i].address <= address);
	if (after && address - all[after - 1].address < all[after - 1].size)
		return &all[after - 1];
	return all_units_add(index) ? lsk_die_index_find_static(index, address) : NULL;
}
