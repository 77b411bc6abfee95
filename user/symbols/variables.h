/* SPDX-License-Identifier: GPL-2.0 */
/* Names for data addresses, from the symbol tables of programs and libraries. */
#ifndef LSK_SYMBOLS_VARIABLES_H
#define LSK_SYMBOLS_VARIABLES_H

#include "base/containers/map.h"
#include "symbols/symbols.h"

/* One that is not @known stands for a kind of memory, such as "[kernel]" or "[libc.so.6]". */
struct lsk_variable {
	const char *name;		 /* Demangled. */
	const struct lsk_object *object; /* May be NULL. */
	bool known;
};

/* Zero it, then set @symbols. */
struct lsk_variables {
	struct lsk_symbols *symbols;
	struct lsk_map by_object;
};

/*
 * Never NULL, and the same for every address in a variable, until lsk_variables_free(). @offset
 * is how far into a known one @address lies.
 */
const struct lsk_variable *lsk_variables_find(struct lsk_variables *variables, uint32_t pid,
					      uint64_t address, uint64_t *offset);
/*
 * For an address of a file's own: a variable such as "table+0x10", a function, or a slot of the GOT
 * such as "malloc@got". Newly allocated, or NULL.
 */
char *lsk_variables_format_address(struct lsk_variables *variables, const struct lsk_object *object,
				   uint64_t address);
void lsk_variables_free(struct lsk_variables *variables);

#endif
