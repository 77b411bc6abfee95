// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/data_type.h"

#include <inttypes.h>

#include "symbols/elf/die.h"
#include "symbols/own.h"

#define NESTING_MAX 64
/* Larger than any address space, and small enough that sums of offsets cannot overflow. */
#define TYPE_BYTES_MAX (1ULL << 48)

struct type {
	struct lsk_type type;
	struct lsk_types *types;
	struct lsk_die_index *index;
	Dwarf_Die die;
	const struct lsk_type *complete;
	bool parts_read;
	struct lsk_type_parts parts;
	struct lsk_map subclasses; /* By holder. */
};

/* What a DIE is read with. */
struct reader {
	struct lsk_types *types;
	struct lsk_die_index *index;
	int nesting;
};

static const struct lsk_type *type_read(struct reader reader, Dwarf_Die die);

struct lsk_die_index *lsk_types_index(struct lsk_types *types, struct lsk_debug_info *info)
{
	struct lsk_die_index *index =
		lsk_map_object(&types->indexes, (uintptr_t)info, sizeof(*index));

	index->info = info;
	return index;
}

/* A tuple's or a slice's name begins with punctuation, and a C struct's may with an underscore. */
static bool name_is_of_library(const char *name)
{
	if (g_str_has_prefix(name, "(anonymous") || g_str_has_prefix(name, "(unnamed"))
		return false;
	return strchr("(&*", *name) || g_str_has_prefix(name, "hashbrown::") ||
	       (strstr(name, "::") && lsk_name_is_of_runtime(name));
}

/* Frees @name. @digest tells it from others of that name and size. */
static const struct lsk_type *type_intern(struct reader reader, struct lsk_type wanted, char *name,
					  const Dwarf_Die *die, uint64_t digest)
{
	const char *text = lsk_intern_take(&reader.types->names, name);
	const uint64_t key[] = { wanted.kind, (uintptr_t)text, wanted.size,
				 (uintptr_t)wanted.target, digest };
	struct lsk_interned *entry = lsk_intern(&reader.types->by_identity, key, sizeof(key));
	struct type *type = entry->value;

	if (type)
		return &type->type;
	entry->value = type = lsk_alloc(sizeof(*type));
	*type = (struct type){ wanted, reader.types, reader.index,
			       .die = die ? *die : (Dwarf_Die){ 0 } };
	type->type.name = text;
	type->type.is_library = lsk_type_has_members(&wanted) && name_is_of_library(text);
	return *lsk_vec_push(&reader.types->all, &type->type);
}

static const struct lsk_type *void_get(struct reader reader, const char *name)
{
	return type_intern(reader, (struct lsk_type){ .kind = LSK_TYPE_VOID }, lsk_strdup(name),
			   NULL, 0);
}

static const struct lsk_type *type_read_of(struct reader reader, Dwarf_Die die)
{
	reader.nesting++;
	return lsk_die_follow(&die, DW_AT_type) ? type_read(reader, die) : void_get(reader, "void");
}

static uint64_t size_read(Dwarf_Die *die)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(die, &size) || size > TYPE_BYTES_MAX ? 0 : size;
}

static const struct lsk_type *pointer_read(struct reader reader, Dwarf_Die *die)
{
	const struct lsk_type *target = type_read_of(reader, *die);
	const char *space = g_str_has_suffix(target->name, "*") ? "" : " ";

	return type_intern(reader,
			   (struct lsk_type){ LSK_TYPE_POINTER, .size = 8, .target = target },
			   dwarf_diename(die) ? lsk_strdup(dwarf_diename(die)) :
						lsk_format("%s%s*", target->name, space),
			   NULL, 0);
}

static uint64_t count_read(Dwarf_Die *subrange)
{
	Dwarf_Attribute attribute;
	Dwarf_Word last;

	if (!dwarf_formudata(dwarf_attr(subrange, DW_AT_upper_bound, &attribute), &last))
		return last + 1;
	return lsk_die_number(subrange, DW_AT_count);
}

/* Several dimensions count as one. */
static const struct lsk_type *array_read(struct reader reader, Dwarf_Die *die)
{
	const struct lsk_type *element = lsk_type_complete(type_read_of(reader, *die));
	uint64_t size = element->size;

	lsk_die_for_each_child(subrange, die) {
		if (__builtin_mul_overflow(size, count_read(subrange), &size) ||
		    size > TYPE_BYTES_MAX)
			size = 0;
	}
	return type_intern(
		reader, (struct lsk_type){ LSK_TYPE_ARRAY, .size = size, .target = element },
		size ? lsk_format("%s[%" PRIu64 "]", element->name, size / element->size) :
		       lsk_format("%s[]", element->name),
		NULL, 0);
}

/* Two files of C may each have a struct of one name. */
static uint64_t members_digest(Dwarf_Die *die)
{
	uint64_t digest = 0;

	lsk_die_for_each_child(member, die) {
		if (dwarf_tag(member) == DW_TAG_member && !dwarf_hasattr(member, DW_AT_declaration))
			digest = lsk_hash_u64(digest + g_str_hash(dwarf_diename(member) ?: "")) +
				 lsk_die_number(member, DW_AT_data_member_location);
	}
	return digest;
}

static bool die_has_variants(Dwarf_Die *die)
{
	lsk_die_for_each_child(child, die) {
		if (dwarf_tag(child) == DW_TAG_variant_part)
			return true;
	}
	return false;
}

/* @alias is the typedef that led to it, or NULL. */
static const struct lsk_type *struct_read(struct reader reader, Dwarf_Die *die, Dwarf_Die *alias)
{
	char *name = lsk_die_index_format_name(reader.index, die);
	bool is_union = dwarf_tag(die) == DW_TAG_union_type || die_has_variants(die);
	struct lsk_type type = { is_union ? LSK_TYPE_UNION : LSK_TYPE_STRUCT,
				 .size = size_read(die) };

	if (!name && alias)
		name = lsk_die_index_format_name(reader.index, alias);
	if (!name)
		return type_intern(reader, type, lsk_strdup("(unnamed)"), die,
				   (uintptr_t)die->addr);
	if (dwarf_hasattr(die, DW_AT_declaration))
		return type_intern(reader, (struct lsk_type){ .kind = LSK_TYPE_DECLARED }, name,
				   die, (uintptr_t)reader.index);
	return type_intern(reader, type, name, die, members_digest(die));
}

static const struct lsk_type *type_convert(struct reader reader, Dwarf_Die die)
{
	Dwarf_Die alias = { 0 };

	for (; reader.nesting < NESTING_MAX; reader.nesting++) {
		if (lsk_die_follow(&die, DW_AT_signature))
			continue;
		switch (dwarf_tag(&die)) {
		case DW_TAG_typedef:
			alias = die;
			/* fall through */
		case DW_TAG_const_type:
		case DW_TAG_volatile_type:
		case DW_TAG_restrict_type:
		case DW_TAG_atomic_type:
			if (!lsk_die_follow(&die, DW_AT_type))
				return void_get(reader, "void");
			break;
		case DW_TAG_pointer_type:
		case DW_TAG_reference_type:
		case DW_TAG_rvalue_reference_type:
			return pointer_read(reader, &die);
		case DW_TAG_array_type:
			return array_read(reader, &die);
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			return struct_read(reader, &die, alias.addr ? &alias : NULL);
		case DW_TAG_subroutine_type:
			return void_get(reader, "function");
		case DW_TAG_enumeration_type:
			return type_intern(
				reader,
				(struct lsk_type){ LSK_TYPE_SCALAR, .size = size_read(&die) },
				lsk_die_index_format_name(reader.index, &die) ?: lsk_strdup("enum"),
				NULL, 0);
		default:
			if (!size_read(&die))
				return void_get(reader, "void");
			return type_intern(
				reader,
				(struct lsk_type){ LSK_TYPE_SCALAR, .size = size_read(&die) },
				lsk_strdup(dwarf_diename(&die) ?: "(unnamed)"), NULL, 0);
		}
	}
	return void_get(reader, "void");
}

static const struct lsk_type *type_read(struct reader reader, Dwarf_Die die)
{
	const struct lsk_type *type = lsk_map_pointer(&reader.types->by_die, (uintptr_t)die.addr);

	if (type)
		return type;
	type = type_convert(reader, die);
	lsk_map_insert(&reader.types->by_die, (uintptr_t)die.addr)->pointer = (void *)type;
	return type;
}

const struct lsk_type *lsk_types_get(struct lsk_types *types, struct lsk_die_index *index,
				     Dwarf_Die die)
{
	return type_read((struct reader){ types, index, 0 }, die);
}

const struct lsk_type *lsk_types_get_of(struct lsk_types *types, struct lsk_die_index *index,
					Dwarf_Die die)
{
	return type_read_of((struct reader){ types, index, 0 }, die);
}

const struct lsk_type *lsk_type_complete(const struct lsk_type *declared)
{
	struct type *type = (struct type *)declared;
	Dwarf_Die die;

	if (declared->kind != LSK_TYPE_DECLARED)
		return declared;
	if (!type->complete)
		type->complete = lsk_die_index_find_definition(type->index, &type->die, &die) ?
					 lsk_types_get(type->types, type->index, die) :
					 declared;
	return type->complete;
}

/* Before DWARF 4, the place of a bit field counts from the top of its storage unit. */
static void bits_place(struct lsk_member *member, Dwarf_Die *die)
{
	uint64_t first = lsk_die_number(die, DW_AT_data_bit_offset);

	if (dwarf_hasattr(die, DW_AT_bit_offset))
		first = 8 * (member->offset +
			     (lsk_die_number(die, DW_AT_byte_size) ?: member->size)) -
			lsk_die_number(die, DW_AT_bit_offset) - member->bits;
	member->offset = first / 8;
	member->size = (first % 8 + member->bits + 7) / 8;
}

/* DWARF 2 gives an offset as an addition. Any other expression finds a virtual base. */
static bool offset_read(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    !dwarf_formudata(&attribute, offset))
		return true;
	if (dwarf_getlocation(&attribute, &steps, &count) || count != 1)
		return false;
	*offset = steps->number;
	return steps->atom == DW_OP_plus_uconst;
}

static void member_add(struct type *type, Dwarf_Die *die, bool is_discriminant)
{
	struct lsk_member member = {
		.name = is_discriminant ? "(discriminant)" : dwarf_diename(die),
		.bits = lsk_die_number(die, DW_AT_bit_size),
		.is_base = dwarf_tag(die) == DW_TAG_inheritance,
		.is_discriminant = is_discriminant,
	};
	size_t at = type->parts.members.count;

	if (dwarf_hasattr(die, DW_AT_declaration) || !offset_read(die, &member.offset))
		return;
	member.type = lsk_type_complete(lsk_types_get_of(type->types, type->index, *die));
	member.size = member.type->size;
	if (member.bits)
		bits_place(&member, die);
	if (member.offset > type->type.size)
		return;

	/* Rust and C++ may lay them out in another order than that of the source. */
	lsk_vec_push(&type->parts.members, member);
	for (; at && type->parts.members.items[at - 1].offset > member.offset; at--)
		type->parts.members.items[at] = type->parts.members.items[at - 1];
	type->parts.members.items[at] = member;
}

static void parts_read(struct type *type, Dwarf_Die *parent, int nesting)
{
	lsk_die_for_each_child(die, parent) {
		switch (dwarf_tag(die)) {
		case DW_TAG_member:
		case DW_TAG_inheritance:
			member_add(type, die, dwarf_tag(parent) == DW_TAG_variant_part);
			break;
		case DW_TAG_template_type_parameter:
			lsk_vec_push(&type->parts.arguments,
				     lsk_types_get_of(type->types, type->index, *die));
			break;
		case DW_TAG_variant_part:
		case DW_TAG_variant:
			if (nesting < NESTING_MAX)
				parts_read(type, die, nesting + 1);
		}
	}
}

const struct lsk_type_parts *lsk_type_parts(const struct lsk_type *whole)
{
	struct type *type = (struct type *)whole;

	if (!type->parts_read && lsk_type_has_members(whole)) {
		type->parts_read = true;
		parts_read(type, &type->die, 0);
	}
	return &type->parts;
}

static bool type_has_argument(const struct lsk_type *type, const struct lsk_type *wanted)
{
	lsk_vec_for_each(argument, &lsk_type_parts(type)->arguments) {
		if ((*argument)->name == wanted->name)
			return true;
	}
	return false;
}

static bool type_begins_with(const struct lsk_type *type, const struct lsk_type *base)
{
	lsk_vec_for_each(member, &lsk_type_parts(type)->members) {
		if (member->is_base && !member->offset && member->type == base)
			return true;
	}
	return false;
}

static const struct lsk_type *subclass_search(const struct lsk_type *base,
					      const struct type *holder)
{
	const struct lsk_type *found = NULL;

	for (const struct lsk_indexed_die *item =
		     lsk_die_index_subclasses(holder->index, &((struct type *)base)->die);
	     item; item = item->next) {
		const struct lsk_type *subclass =
			lsk_types_get(holder->types, holder->index, item->die);
		const struct lsk_type_parts *parts = lsk_type_parts(subclass);

		if (subclass == found || !parts->arguments.count ||
		    !type_has_argument(&holder->type, parts->arguments.items[0]) ||
		    !type_begins_with(subclass, base))
			continue;
		if (found)
			return NULL;
		found = subclass;
	}
	return found;
}

const struct lsk_type *lsk_type_find_subclass(const struct lsk_type *base,
					      const struct lsk_type *holder)
{
	struct lsk_map *known = &((struct type *)base)->subclasses;
	const struct lsk_map_entry *entry = lsk_map_find(known, (uintptr_t)holder);
	const struct lsk_type *found;

	if (entry)
		return entry->pointer;
	if (base->kind != LSK_TYPE_STRUCT || !lsk_type_parts(holder)->arguments.count)
		return NULL;
	found = subclass_search(base, (const struct type *)holder);
	lsk_map_insert(known, (uintptr_t)holder)->pointer = (void *)found;
	return found;
}

static void index_free(void *index)
{
	lsk_die_index_free(index);
	free(index);
}

void lsk_types_free(struct lsk_types *types)
{
	lsk_vec_for_each(item, &types->all) {
		struct type *type = (struct type *)*item;

		lsk_vec_free(&type->parts.members);
		lsk_vec_free(&type->parts.arguments);
		lsk_map_free(&type->subclasses);
		free(type);
	}
	lsk_vec_free(&types->all);
	lsk_intern_free(&types->by_identity);
	lsk_intern_free(&types->names);
	lsk_map_free(&types->by_die);
	lsk_map_free_full(&types->indexes, index_free);
}
