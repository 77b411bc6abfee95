/* SPDX-License-Identifier: GPL-2.0 */
/* Walking an ELF file's sections. The Elf may be NULL, and then has none. */
#ifndef LSK_SYMBOLS_ELF_SECTIONS_H
#define LSK_SYMBOLS_ELF_SECTIONS_H

#include <stdbool.h>

#include <gelf.h>

/* Declares @section, and fills in the GElf_Shdr that @header points to. */
#define lsk_elf_for_each_section(section, header, elf)                                 \
	for (Elf_Scn *section = elf_nextscn(elf, NULL); gelf_getshdr(section, header); \
	     section = elf_nextscn(elf, section))

/* "" if it has none. */
const char *lsk_elf_section_name(Elf *elf, const GElf_Shdr *header);
bool lsk_elf_has_section(Elf *elf, const char *name);
/* The contents of the section with this name. NULL if there is none, or it has no bytes. */
Elf_Data *lsk_elf_named_data(Elf *elf, const char *name);
/* The contents of the first section of this type, or NULL. */
Elf_Data *lsk_elf_section_data(Elf *elf, GElf_Word type);

#endif
