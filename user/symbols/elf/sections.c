// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/sections.h"

#include <string.h>

const char *lsk_elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

bool lsk_elf_has_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		if (strcmp(lsk_elf_section_name(elf, &header), name) == 0)
			return true;
	}
	return false;
}

Elf_Data *lsk_elf_named_data(Elf *elf, const char *name)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		Elf_Data *data = strcmp(lsk_elf_section_name(elf, &header), name) == 0 ?
					 elf_getdata(section, NULL) :
					 NULL;

		if (data && data->d_buf)
			return data;
	}
	return NULL;
}

Elf_Data *lsk_elf_section_data(Elf *elf, GElf_Word type)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		if (header.sh_type == type)
			return elf_getdata(section, NULL);
	}
	return NULL;
}
