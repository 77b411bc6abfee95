/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What DWARF has no links for: a DIE's parents, a declaration's definition, a class's subclasses and
 * the variable at an address. A unit is walked when it is first needed, and all only as a last resort.
 */
#ifndef LSK_SYMBOLS_DATA_DIE_INDEX_H
#define LSK_SYMBOLS_DATA_DIE_INDEX_H

#include "base/containers/arena.h"
#include "base/containers/intern.h"
#include "symbols/elf/debug_info.h"

/* One of a list. */
struct lsk_indexed_die {
	Dwarf_Die die;
	const struct lsk_indexed_die *next;
};

struct lsk_static_variable {
	uint64_t address;
	uint64_t size;
	Dwarf_Die type;
};

/* Zero it, then set @info. */
struct lsk_die_index {
	struct lsk_debug_info *info;

	struct lsk_arena arena;
	struct lsk_map units;
	bool has_all_units;
	struct lsk_map
		parents; /* By a DIE's place in memory: the namespace or class that has it. */
	/* Both by a name without its scopes. */
	struct lsk_intern definitions;
	struct lsk_intern subclasses;
	LSK_VEC(struct lsk_static_variable) statics;
	size_t nr_sorted_statics;
};

void lsk_die_index_add_unit(struct lsk_die_index *index, Dwarf_Die *any);
void lsk_die_index_free(struct lsk_die_index *index);

/* With its namespaces and classes. Newly allocated, or NULL if it has no name. */
char *lsk_die_index_format_name(struct lsk_die_index *index, Dwarf_Die *type);
/* False if there is none, or if two of that name differ in size. */
bool lsk_die_index_find_definition(struct lsk_die_index *index, Dwarf_Die *declaration,
				   Dwarf_Die *definition);
/* Of any class with @base's short name, in the units that have been added. */
const struct lsk_indexed_die *lsk_die_index_subclasses(struct lsk_die_index *index,
						       Dwarf_Die *base);
/* NULL if there is none. It holds until the next call. */
struct lsk_static_variable *lsk_die_index_find_static(struct lsk_die_index *index,
						      uint64_t address);

#endif
