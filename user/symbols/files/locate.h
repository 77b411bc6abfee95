/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the exact file that a capture saw, and its separate debug file. */
#ifndef LSK_SYMBOLS_FILES_LOCATE_H
#define LSK_SYMBOLS_FILES_LOCATE_H

#include "symbols/files/build_id.h"

#define LSK_DEBUG_DIRECTORY "/usr/lib/debug"

/* Whatever file is there. */
Elf *lsk_elf_open(const char *path);
/* Only if it has @id, unless that is empty. Frees @path, which may be NULL. */
Elf *lsk_elf_open_matching(char *path, const struct lsk_build_id *id);
/* The error says what is wrong with the file, without naming it. */
Elf *lsk_locate_file(const char *root, const char *path, const struct lsk_build_id *id);
/* By build id, then by .gnu_debuglink if @path is not NULL, then from debuginfod. */
Elf *lsk_locate_debug_file(const char *root, const char *path, Elf *elf);
/* The name by which @elf links to the file that dwz shares between several, or NULL. */
const char *lsk_elf_alt_link(Elf *elf, struct lsk_build_id *id);
/* That file. @elf is the binary at @path, or its debug file. */
Elf *lsk_locate_alt_file(const char *root, const char *path, Elf *elf);

#endif
