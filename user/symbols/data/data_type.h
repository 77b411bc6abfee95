/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Data types from DWARF, without typedefs and qualifiers. Every unit and file has its own copy of a
 * type, and here equal ones have one address. Members are read when they are first asked for.
 */
#ifndef LSK_SYMBOLS_DATA_DATA_TYPE_H
#define LSK_SYMBOLS_DATA_DATA_TYPE_H

#include "symbols/data/die_index.h"

enum lsk_type_kind {
	LSK_TYPE_VOID, /* Or a function. */
	LSK_TYPE_DECLARED,
	LSK_TYPE_SCALAR,
	LSK_TYPE_POINTER, /* Or a reference. */
	LSK_TYPE_ARRAY,
	LSK_TYPE_STRUCT,
	LSK_TYPE_UNION, /* Or an enum of Rust's, whose members are its variants. */
};

struct lsk_type {
	enum lsk_type_kind kind;
	const char *name;	       /* Qualified. */
	uint64_t size;		       /* 0 for an array without a bound. */
	const struct lsk_type *target; /* Of a pointer, or an array's element. */
	bool is_library;	       /* It is from the standard library of C++ or Rust. */
};

struct lsk_member {
	const char *name; /* NULL for a base class, and for an anonymous struct or union. */
	const struct lsk_type *type;
	uint64_t offset;
	uint64_t size;	   /* The bytes that it touches. */
	unsigned int bits; /* Of a bit field, or 0. */
	bool is_base;
	bool is_discriminant;
};

struct lsk_type_parts {
	LSK_VEC(struct lsk_member)
	members; /* By offset. Static members and virtual bases are left out. */
	LSK_VEC(const struct lsk_type *) arguments; /* The types that its template was given. */
};

/* All zeroes is empty. */
struct lsk_types {
	struct lsk_intern by_identity;
	struct lsk_intern names;
	struct lsk_map by_die;
	struct lsk_map indexes;
	LSK_VEC(struct lsk_type *) all;
};

struct lsk_die_index *lsk_types_index(struct lsk_types *types, struct lsk_debug_info *info);
/* Neither gives NULL. The second is for the DIE of a variable, a member or a function. */
const struct lsk_type *lsk_types_get(struct lsk_types *types, struct lsk_die_index *index,
				     Dwarf_Die die);
const struct lsk_type *lsk_types_get_of(struct lsk_types *types, struct lsk_die_index *index,
					Dwarf_Die die);
void lsk_types_free(struct lsk_types *types);

/* For a declared type, the definition if its file has one. That may read every unit. */
const struct lsk_type *lsk_type_complete(const struct lsk_type *declared);
const struct lsk_type_parts *lsk_type_parts(const struct lsk_type *whole);
/* The one template that derives from @base and is given one of @holder's arguments first, or NULL. */
const struct lsk_type *lsk_type_find_subclass(const struct lsk_type *base,
					      const struct lsk_type *holder);

static inline bool lsk_type_has_members(const struct lsk_type *type)
{
	return type->kind == LSK_TYPE_STRUCT || type->kind == LSK_TYPE_UNION;
}

static inline bool lsk_type_is_byte(const struct lsk_type *type)
{
	return type->kind == LSK_TYPE_SCALAR && type->size == 1;
}

#endif
