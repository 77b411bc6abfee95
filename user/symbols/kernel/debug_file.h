/* SPDX-License-Identifier: GPL-2.0 */
/* vmlinux, or a module's file, with its debug information. */
#ifndef LSK_SYMBOLS_KERNEL_DEBUG_FILE_H
#define LSK_SYMBOLS_KERNEL_DEBUG_FILE_H

#include <elfutils/libdwfl.h>

#include "symbols/elf/image.h"

#define LSK_KERNEL_NAME "[kernel]"

struct lsk_kernel_search {
	const char *name;    /* LSK_KERNEL_NAME, or a module's in brackets. */
	const char *release; /* As uname has it. */
	const char *root;
	const char *vmlinux;	/* The user's choice, or NULL. Modules are looked for near it. */
	struct lsk_build_id id; /* Empty if the capture has none. */
};

struct lsk_kernel_file {
	char *path;
	Dwfl *relocator; /* A module's sections have no addresses until this lays them out. */
	struct lsk_image *image; /* It has no table of functions. */
	GHashTable *symbols;	 /* By name, the address of a function, or 0 if several have it. */
};

/* NULL if there is none. */
struct lsk_kernel_file *lsk_kernel_file_find(const struct lsk_kernel_search *search);
/* Fails unless it has the build id @id, if that is not empty. */
struct lsk_kernel_file *lsk_kernel_file_open(const char *path, const struct lsk_build_id *id);
void lsk_kernel_file_close(struct lsk_kernel_file *file);

/* 0 unless just one function has the name. */
uint64_t lsk_kernel_file_address(const struct lsk_kernel_file *file, const char *name);
/* Its functions as the text of /proc/kallsyms, with @shift added. Newly allocated. */
char *lsk_kernel_file_format_symbols(const struct lsk_kernel_file *file, uint64_t shift);

#endif
