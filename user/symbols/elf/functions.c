// SPDX-License-Identifier: GPL-2.0
/* Where an ELF file's functions are: its symbol tables, its PLT and its unwind tables. */
#include <limits.h>
#include <string.h>

#include "base/containers/map.h"
#include "symbols/elf/image.h"
#include "symbols/elf/sections.h"

#define STUB_ALIGN 8
/* In a symbol's version: the linker no longer chooses it. */
#define VERSION_HIDDEN 0x8000

static void symbol_add(struct lsk_image *image, Elf *elf, const GElf_Sym *symbol,
		       struct lsk_extent extent)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	const char *name = extent.name;
	GElf_Shdr home;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !name || !*name ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &home) ||
	    !(home.sh_flags & SHF_EXECINSTR) || extent.start - home.sh_addr >= home.sh_size)
		return;

	extent.sized = symbol->st_size;
	extent.end = extent.sized ? extent.start + symbol->st_size : home.sh_addr + home.sh_size;
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		extent.binding = LSK_BINDING_LOCAL;
	else if (GELF_ST_BIND(symbol->st_info) != STB_WEAK)
		extent.binding = LSK_BINDING_GLOBAL;
	/* The linker makes hidden symbols local too, but does not list them under their files. */
	if (extent.binding != LSK_BINDING_LOCAL ||
	    GELF_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT)
		extent.origin = NULL;
	extent.superseded |= strchr(name, '@') && !strstr(name, "@@");
	lsk_vec_push(&image->symtab.extents, extent);
}

static void table_add(struct lsk_image *image, Elf *elf, Elf_Data *data, const GElf_Shdr *header)
{
	Elf_Data *versions =
		header->sh_type == SHT_DYNSYM ? lsk_elf_section_data(elf, SHT_GNU_versym) : NULL;
	const char *file = NULL;
	GElf_Versym version;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);

		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			file = name;
		symbol_add(image, elf, &symbol,
			   (struct lsk_extent){
				   .start = symbol.st_value,
				   .name = name,
				   .origin = file,
				   .superseded = versions &&
						 gelf_getversym(versions, i, &version) &&
						 version & VERSION_HIDDEN,
			   });
	}
}

static void symbols_add(struct lsk_image *image, Elf *elf)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			table_add(image, elf, elf_getdata(section, NULL), &header);
	}
}

/* The stub that would jump through a relocation's slot of the GOT. It has no name if none could. */
static struct lsk_extent relocation_stub(const struct lsk_image *image, const GElf_Shdr *header,
					 const GElf_Rela *relocation)
{
	struct lsk_extent stub = { .sized = true, .stub = true };
	const struct lsk_extent *resolver;
	GElf_Shdr symbols_header;
	Elf_Scn *symbols;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_IRELATIVE:
		resolver = lsk_symtab_find(&image->symtab, relocation->r_addend);
		stub.name = resolver && resolver->name ? resolver->name : "*ABS*";
		break;
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		symbols = elf_getscn(image->elf, header->sh_link);
		if (!gelf_getshdr(symbols, &symbols_header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info),
				 &symbol))
			break;
		stub.name = elf_strptr(image->elf, symbols_header.sh_link, symbol.st_name);
		stub.imported = symbol.st_shndx == SHN_UNDEF;
	}
	return stub;
}

static void slots_read(const struct lsk_image *image, struct lsk_map *slots)
{
	GElf_Rela relocation;
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, image->elf) {
		Elf_Data *data = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			struct lsk_extent stub = relocation_stub(image, &header, &relocation);

			if (stub.name)
				memcpy(lsk_map_object(slots, relocation.r_offset, sizeof(stub)),
				       &stub, sizeof(stub));
		}
	}
}

/* A stub is "[endbr64] [bnd] jmp *SLOT(%rip)". Returns the slot, or 0. */
static uint64_t stub_slot(const struct lsk_image *image, uint64_t address)
{
	uint8_t code[16] = { 0 };
	size_t size, at;
	const uint8_t *bytes = lsk_image_code(image, address, &size);
	int32_t distance;

	if (!bytes)
		return 0;
	memcpy(code, bytes, LSK_MIN(size, sizeof(code)));
	at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
	at += code[at] == 0xf2;
	if (code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	memcpy(&distance, code + at + 2, sizeof(distance));
	return address + at + 2 + sizeof(distance) + distance;
}

static void stubs_add(struct lsk_image *image, const GElf_Shdr *header, const struct lsk_map *slots)
{
	size_t size;

	if (!lsk_image_code(image, header->sh_addr, &size))
		return;
	for (size_t at = 0; at < LSK_MIN(size, header->sh_size); at += STUB_ALIGN) {
		uint64_t start = header->sh_addr + at;
		const struct lsk_extent *slot = lsk_map_pointer(slots, stub_slot(image, start));
		struct lsk_extent *stub;

		if (!slot)
			continue;
		stub = lsk_vec_push(&image->symtab.extents, *slot);
		stub->start = start;
		/* Until lsk_symtab_finish() ends it at the next. */
		stub->end = header->sh_addr + header->sh_size;
	}
}

/* After the length, the zero and the version comes a string of letters, with S for a signal. */
static bool common_entry_is_signal(const Elf_Data *data, size_t at)
{
	const char *letters = (const char *)data->d_buf + at + 2 * sizeof(uint32_t) + 1;

	return memchr(letters, 'S', strnlen(letters, data->d_size - at - 2 * sizeof(uint32_t) - 1));
}

/*
 * A stripped file still has an unwind entry for each function. Compilers for x86-64 give its
 * range as two 32-bit numbers, the first relative to itself. Any other kind fails the check.
 */
static void unwind_entries_add(struct lsk_image *image, const GElf_Shdr *header,
			       const Elf_Data *data)
{
	struct unwind_entry {
		uint32_t length;
		uint32_t common; /* 0 in a common entry, which has no range. */
		int32_t start;
		uint32_t size;
	} entry;

	for (size_t at = 0; data && data->d_buf && at + sizeof(entry) <= data->d_size;
	     at += sizeof(entry.length) + entry.length) {
		uint64_t start;
		size_t room;

		memcpy(&entry, (const char *)data->d_buf + at, sizeof(entry));
		start = header->sh_addr + at + offsetof(struct unwind_entry, start) + entry.start;
		if (entry.length && !entry.common)
			image->may_have_signal_frames |= common_entry_is_signal(data, at);
		if (entry.length && entry.common && entry.size &&
		    lsk_image_code(image, start, &room) && entry.size <= room)
			lsk_vec_push(
				&image->symtab.extents,
				(struct lsk_extent){ start, start + entry.size, .sized = true });
	}
}

void lsk_image_read_functions(struct lsk_image *image)
{
	struct lsk_map slots = { 0 };
	struct lsk_extent *binder;
	uint64_t plt = 0;
	GElf_Shdr header;

	/* Only .eh_frame is read here. */
	image->may_have_signal_frames =
		!lsk_elf_has_section(image->elf, ".eh_frame") ||
		lsk_elf_has_section(image->debug ?: image->elf, ".debug_frame");
	symbols_add(image, image->elf);
	symbols_add(image, image->debug ?: image->mini);
	if (!lsk_elf_has_section(image->elf, ".symtab"))
		lsk_go_table_add_functions(&image->go, &image->symtab);
	lsk_symtab_finish(&image->symtab);
	slots_read(image, &slots);

	lsk_elf_for_each_section(section, &header, image->elf) {
		const char *name = lsk_elf_section_name(image->elf, &header);

		if (strcmp(name, ".plt") == 0)
			plt = header.sh_addr;
		if (strncmp(name, ".plt", 4) == 0 || strcmp(name, ".iplt") == 0)
			stubs_add(image, &header, &slots);
		else if (strcmp(name, ".eh_frame") == 0)
			unwind_entries_add(image, &header, elf_getdata(section, NULL));
	}
	lsk_symtab_finish(&image->symtab);
	binder = plt ? lsk_symtab_find(&image->symtab, plt) : NULL;
	if (binder)
		binder->binds = !binder->stub;
	lsk_map_free_full(&slots, free);
}

/* Narrows the dynamic symbols that can have @name to one chain of the GNU hash table, if any. */
static void exports_narrow(Elf *elf, const char *name, uint32_t *first, uint32_t *end)
{
	uint32_t hash = elf_gnu_hash(name);
	const uint32_t *table;
	size_t count, buckets, chains;
	const Elf_Data *data = lsk_elf_section_data(elf, SHT_GNU_HASH);

	if (!data || !data->d_buf || data->d_size < 4 * sizeof(*table))
		return;

	/* The numbers of buckets, of unhashed symbols and of filter words, and a shift. */
	table = data->d_buf;
	count = data->d_size / sizeof(*table);
	buckets = 4 + (size_t)table[2] * (gelf_getclass(elf) == ELFCLASS64 ? 2 : 1);
	chains = buckets + table[0];
	if (!table[0] || chains > count)
		return;
	*first = *end = table[buckets + hash % table[0]];
	while (*first >= table[1] && chains + *end - table[1] < count) {
		if (table[chains + (*end)++ - table[1]] & 1)
			break;
	}
}

uint64_t lsk_image_find_export(const struct lsk_image *image, const char *name)
{
	uint64_t found = 0;
	GElf_Shdr header;
	uint32_t first = 0, end = INT_MAX;
	GElf_Sym symbol;

	exports_narrow(image->elf, name, &first, &end);
	lsk_elf_for_each_section(section, &header, image->elf) {
		Elf_Data *data = header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;

		for (uint32_t i = first; i < end && gelf_getsym(data, (int)i, &symbol); i++) {
			const char *own = elf_strptr(image->elf, header.sh_link, symbol.st_name);

			if (!symbol.st_shndx || !own || strcmp(own, name) != 0)
				continue;
			/* The loader chooses among versions, and an IFUNC's resolver among bodies. */
			if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
			    (found && found != symbol.st_value))
				return 0;
			found = symbol.st_value;
		}
	}
	return found;
}
