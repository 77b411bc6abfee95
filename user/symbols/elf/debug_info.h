/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions, from DWARF. Each part is read when it is first needed. */
#ifndef LSK_SYMBOLS_ELF_DEBUG_INFO_H
#define LSK_SYMBOLS_ELF_DEBUG_INFO_H

#include <stdint.h>

#include <elfutils/libdw.h>

/* One inlined call. It and its strings last as long as the debug information. */
struct lsk_inlined {
	const char *name;	 /* Not demangled. */
	const char *source_name; /* As the source has it. This and @file may be NULL. */
	const char *file;	 /* Where it is defined. */
	unsigned int line;
	const char *call_file;
	unsigned int call_line;
	const char *directory; /* That @call_file is in, unless that is absolute. It may be NULL. */
	const struct lsk_inlined *outer; /* The inlined call that it is in, or NULL. */
};

struct lsk_debug_info;

struct lsk_debug_files {
	const char *name; /* Its path, or NULL for no warnings. */
	const char *root; /* Under which split units are, or NULL to look for none. */
	Elf *elf;
	Elf *separate; /* Its debug file, or NULL. */
	Elf *alt;      /* The file that dwz shares between several, or NULL. */
};

/* The files must outlast it. */
struct lsk_debug_info *lsk_debug_info_new(struct lsk_debug_files files);
void lsk_debug_info_free(struct lsk_debug_info *info);

/* Each of these gives NULL for what is not known. */
Dwarf *lsk_debug_info_dwarf(struct lsk_debug_info *info);
/* The path of the source file, newly allocated, and the line's number. */
char *lsk_debug_info_source(struct lsk_debug_info *info, uint64_t address, unsigned int *number);
/*
 * The paths that a line at @address could be confused with: that of each unit, and the files of
 * its own unit. Each is listed by the first call that needs it, and by no later one.
 */
void lsk_debug_info_list_sources(struct lsk_debug_info *info, uint64_t address,
				 void (*visit)(void *context, const char *path), void *context);
/* The innermost inlined call. */
const struct lsk_inlined *lsk_debug_info_inlined(struct lsk_debug_info *info, uint64_t address);
/* The function that has the code, whatever is inlined there, and what the source calls it. */
bool lsk_debug_info_function(struct lsk_debug_info *info, uint64_t address, Dwarf_Die *die);
const char *lsk_debug_info_function_name(struct lsk_debug_info *info, uint64_t address);

void lsk_debug_info_list_units(struct lsk_debug_info *info,
			       void (*visit)(void *context, Dwarf_Die *unit), void *context);

/* Passes each split unit's id and a descriptor of a file with that unit alone, until one fails. */
int lsk_debug_info_list_split_files(struct lsk_debug_info *info,
				    int (*visit)(void *context, uint64_t id, int fd),
				    void *context);

struct lsk_inlined_search {
	const char *source_name; /* Without a class or a namespace. */
	uint64_t near;		 /* An address, to search only its source file. Or 0. */
	/* For each piece of each copy. @mangled may be NULL. */
	void (*visit)(void *context, const char *mangled, uint64_t address);
	void *context;
};

void lsk_debug_info_find_inlined(struct lsk_debug_info *info,
				 const struct lsk_inlined_search *search);

#endif
