/* SPDX-License-Identifier: GPL-2.0 */
/* Split DWARF: a skeleton unit's other half, in a .dwo file of its own or in a .dwp package. */
#ifndef LSK_SYMBOLS_ELF_SPLIT_H
#define LSK_SYMBOLS_ELF_SPLIT_H

#include <elfutils/libdw.h>

#include "symbols/elf/compressed.h"

#define LSK_SPLIT_TREE "/.dwo"

/* Zero it, then set the first two. */
struct lsk_split_files {
	const char *root; /* NULL looks for none. */
	const char *path; /* The binary's. */

	Elf_Data *strings;
	bool is_package_searched;
	Elf *package;
	lsk_inflated inflated;
};

/* Before libdw opens @elf, which has the skeletons. */
void lsk_split_files_prepare(struct lsk_split_files *files, Elf *elf);
void lsk_split_files_free(struct lsk_split_files *files);

/* 0 unless it is a skeleton. */
uint64_t lsk_skeleton_id(Dwarf_Die *unit);
/* A descriptor of a .dwo file with just that unit, or -1 with the reason. */
int lsk_split_unit_extract(struct lsk_split_files *files, Dwarf_Die *skeleton);
/* Links the two. It fails with the reason. */
int lsk_split_unit_open(struct lsk_split_files *files, Dwarf_Die *skeleton, Dwarf_Die *split);

#endif
