/* SPDX-License-Identifier: GPL-2.0 */
/* The extents and names of functions, by address. All zeroes is empty. */
#ifndef LSK_SYMBOLS_ELF_SYMTAB_H
#define LSK_SYMBOLS_ELF_SYMTAB_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

/* Of several names for one address, the highest is shown. */
enum __attribute__((packed)) lsk_binding {
	LSK_BINDING_WEAK,
	LSK_BINDING_LOCAL,
	LSK_BINDING_GLOBAL,
};

struct lsk_extent {
	uint64_t start;
	uint64_t end;	  /* If not @sized, the furthest it can reach. */
	const char *name; /* Not demangled. NULL if only the unwind tables know of it. */
	/* The kernel's module, in brackets. Or a static function's file, if the symbol table says. */
	const char *origin;
	struct lsk_function *function; /* Once it has been met. */
	enum lsk_binding binding;
	bool sized;
	bool superseded; /* It is a version that only programs linked long ago call. */
	bool stub;	 /* A PLT entry, whose @name is what it leads to. */
	bool imported;	 /* A stub that leads out of its file. */
	bool binds; /* PLT0, which passes a stub's first call to the loader for lazy binding. */
	/* Once the image's references are counted. */
	uint8_t branches_in; /* The direct calls and jumps to @start, up to 2. */
	bool address_taken;
};

struct lsk_symtab {
	LSK_VEC(struct lsk_extent) extents;
};

/* Sorts what was pushed, and leaves one extent for each address. */
void lsk_symtab_finish(struct lsk_symtab *symtab);
struct lsk_extent *lsk_symtab_find(const struct lsk_symtab *symtab, uint64_t address);

/* From the lines of /proc/kallsyms, which it changes and goes on pointing into. */
void lsk_symtab_read_kallsyms(struct lsk_symtab *symtab, char *text);

#endif
