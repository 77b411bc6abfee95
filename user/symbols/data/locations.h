/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function's variables are, those of its inlined calls too. */
#ifndef LSK_SYMBOLS_DATA_LOCATIONS_H
#define LSK_SYMBOLS_DATA_LOCATIONS_H

#include "format/event.h"
#include "symbols/data/pointer.h"

/* In place of a register: the canonical frame address. */
#define LSK_LOCATION_CFA LSK_REGS

/* A variable, or one piece of it, while the instructions from @start to @end run. */
struct lsk_variable_location {
	uint64_t start;
	uint64_t end;
	unsigned int reg; /* An enum lsk_register. */
	int64_t addend;
	/* Of one in memory: its size, and what the sum of those two points to. */
	uint64_t size;
	/* Of any other, which is a pointer: the register's value. */
	struct lsk_pointer pointer;
};

/* In each, a variable comes after those of the scopes around it. */
struct lsk_variable_locations {
	LSK_VEC(struct lsk_variable_location) in_registers;
	LSK_VEC(struct lsk_variable_location) in_memory;
	/* Pointers to structs that are nowhere. Each has only a range and what it would point to. */
	LSK_VEC(struct lsk_variable_location) optimized_out;
	bool lacks_parameter; /* The compiler may then pass something else, such as a member of it. */
};

void lsk_variable_locations_read(struct lsk_variable_locations *locations, struct lsk_types *types,
				 struct lsk_die_index *index, Dwarf_Die *function);
void lsk_variable_locations_free(struct lsk_variable_locations *locations);

#endif
