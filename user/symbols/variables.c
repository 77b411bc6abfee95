// SPDX-License-Identifier: GPL-2.0
/* Only executable mappings are recorded. A file's data lies at a fixed distance from its code. */
#include "symbols/variables.h"

#include <inttypes.h>

#include "symbols/elf/sections.h"
#include "symbols/names/demangler.h"
#include "symbols/tasks.h"

struct data {
	struct lsk_symtab symtab;
	struct lsk_variable *variables; /* One for each extent, named when it is first met. */
	struct lsk_variable rest;
	uint64_t start; /* Of all of the file's segments. */
	uint64_t end;
	struct lsk_map slots; /* By address: the symbol that the loader puts there. */
	bool slots_read;
};

static const struct lsk_variable in_kernel = { .name = "[kernel]" };
static const struct lsk_variable dynamic = { .name = "[heap, stack or mmap]" };
static const struct lsk_variable unknown = { .name = "[unknown]" };

static void symbol_add(struct data *data, const GElf_Sym *symbol, const char *name)
{
	bool global = GELF_ST_BIND(symbol->st_info) == STB_GLOBAL;

	if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || !symbol->st_size || !name || !*name ||
	    symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return;
	lsk_vec_push(&data->symtab.extents,
		     (struct lsk_extent){ symbol->st_value, symbol->st_value + symbol->st_size,
					  name,
					  .binding = global ? LSK_BINDING_GLOBAL : LSK_BINDING_WEAK,
					  .sized = true });
}

static void symbols_add(struct data *data, Elf *elf)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	lsk_elf_for_each_section(section, &header, elf) {
		bool is_table = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
		Elf_Data *table = is_table ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getsym(table, i, &symbol); i++)
			symbol_add(data, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name));
	}
}

static struct data *data_read(const struct lsk_binary *binary)
{
	struct data *data = lsk_alloc(sizeof(*data));
	GElf_Phdr segment;

	data->start = UINT64_MAX;
	for (int i = 0; gelf_getphdr(binary->image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		data->start = LSK_MIN(data->start, segment.p_vaddr);
		data->end = LSK_MAX(data->end, segment.p_vaddr + segment.p_memsz);
	}
	symbols_add(data, binary->image->elf);
	symbols_add(data, binary->image->debug);
	lsk_symtab_finish(&data->symtab);
	data->variables = lsk_alloc_array(data->symtab.extents.count, sizeof(*data->variables));
	data->rest.name = lsk_format("[%s]", binary->object.name);
	data->rest.object = &binary->object;
	return data;
}

/* NULL if the file cannot be read. */
static struct data *data_get(struct lsk_variables *variables, struct lsk_binary *binary)
{
	struct lsk_map_entry *entry;

	if (!lsk_binary_image(binary))
		return NULL;
	entry = lsk_map_insert(&variables->by_object, binary->object.id);
	if (!entry->pointer)
		entry->pointer = data_read(binary);
	return entry->pointer;
}

static char *name_demangle(const char *name)
{
	g_autofree char *bare = g_strndup(name, strcspn(name, "@"));

	return cplus_demangle(bare, DMGL_AUTO) ?: g_steal_pointer(&bare);
}

/* @address is the file's own. NULL if it lies outside the file. */
static const struct lsk_variable *data_find(struct data *data, uint64_t address, uint64_t *offset)
{
	const struct lsk_extent *extent;
	struct lsk_variable *variable;

	if (address < data->start || address >= data->end)
		return NULL;
	extent = lsk_symtab_find(&data->symtab, address);
	if (!extent)
		return &data->rest;
	variable = &data->variables[extent - data->symtab.extents.items];
	if (!variable->name)
		*variable = (struct lsk_variable){ name_demangle(extent->name), data->rest.object,
						   true };
	*offset = address - extent->start;
	return variable;
}

/* NULL if @address is known not to belong to the mapping's file. */
static const struct lsk_variable *mapping_find(struct lsk_variables *variables,
					       const struct lsk_mapping *mapping, uint64_t address,
					       uint64_t *offset)
{
	struct data *data = data_get(variables, mapping->binary);

	if (!data)
		return &unknown;
	lsk_vec_for_each(segment, &mapping->binary->image->segments) {
		/* A mapping begins on a page, which may be before its segment does. */
		if (mapping->offset < segment->p_offset + segment->p_filesz)
			return data_find(data,
					 address - mapping->start + mapping->offset -
						 segment->p_offset + segment->p_vaddr,
					 offset);
	}
	return &unknown;
}

/* The first mapping of a file from @index on, in the direction of @step, or NULL. */
static const struct lsk_mapping *neighbour_find(const struct lsk_space *space, size_t index,
						int step)
{
	for (; index < space->mappings.count; index += step) {
		if (space->mappings.items[index].binary->object.path[0] == '/')
			return &space->mappings.items[index];
	}
	return NULL;
}

const struct lsk_variable *lsk_variables_find(struct lsk_variables *variables, uint32_t pid,
					      uint64_t address, uint64_t *offset)
{
	const struct lsk_space *space = lsk_symbols_space(variables->symbols, pid);
	const struct lsk_variable *otherwise = &dynamic;
	const struct lsk_mapping *neighbours[2];
	size_t next;

	*offset = 0;
	if (lsk_address_is_kernel(address))
		return &in_kernel;
	if (!space || !address)
		return &unknown;

	/* Writable data follows the code, and constants may come before it. */
	next = lsk_space_search(space, address);
	neighbours[0] = neighbour_find(space, next - 1, -1);
	neighbours[1] = neighbour_find(space, next, 1);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(neighbours); i++) {
		const struct lsk_variable *variable =
			neighbours[i] ? mapping_find(variables, neighbours[i], address, offset) :
					NULL;

		if (variable == &unknown)
			otherwise = variable;
		else if (variable)
			return variable;
	}
	return otherwise;
}

/* In a position-independent file, a slot for one of its own functions has only the address. */
static const char *relocation_target(const struct lsk_image *image, const GElf_Shdr *header,
				     const GElf_Rela *relocation)
{
	Elf_Scn *symbols = elf_getscn(image->elf, header->sh_link);
	const struct lsk_extent *function;
	GElf_Shdr symbols_header;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_RELATIVE:
		function = lsk_symtab_find(&image->symtab, relocation->r_addend);
		return function && function->start == (uint64_t)relocation->r_addend ?
			       function->name :
			       NULL;
	case R_X86_64_GLOB_DAT:
	case R_X86_64_JUMP_SLOT:
		if (!gelf_getshdr(symbols, &symbols_header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info),
				 &symbol))
			return NULL;
		return elf_strptr(image->elf, symbols_header.sh_link, symbol.st_name);
	default:
		return NULL;
	}
}

static void slots_read(struct data *data, const struct lsk_image *image)
{
	GElf_Rela relocation;
	GElf_Shdr header;

	data->slots_read = true;
	lsk_elf_for_each_section(section, &header, image->elf) {
		Elf_Data *table = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getrela(table, i, &relocation); i++)
			lsk_map_insert(&data->slots, relocation.r_offset)->pointer =
				(char *)relocation_target(image, &header, &relocation);
	}
}

char *lsk_variables_format_address(struct lsk_variables *variables, const struct lsk_object *object,
				   uint64_t address)
{
	struct lsk_binary *binary = (struct lsk_binary *)object;
	struct data *data = data_get(variables, binary);
	const struct lsk_variable *variable;
	const struct lsk_symbol *function;
	g_autofree char *name = NULL;
	uint64_t offset = 0;

	if (!data)
		return NULL;
	variable = data_find(data, address, &offset);
	if (variable && variable->known)
		return offset ? lsk_format("%s+0x%" PRIx64, variable->name, offset) :
				lsk_strdup(variable->name);
	function = &lsk_binary_function(binary, address)->symbol;
	if (function->known && function->start == address)
		return lsk_strdup(function->name);

	if (!data->slots_read)
		slots_read(data, binary->image);
	if (lsk_map_pointer(&data->slots, address))
		name = name_demangle(lsk_map_pointer(&data->slots, address));
	return name ? lsk_format("%s@got", name) : NULL;
}

void lsk_variables_free(struct lsk_variables *variables)
{
	lsk_map_for_each(entry, &variables->by_object) {
		struct data *data = entry->pointer;

		for (size_t i = 0; i < data->symtab.extents.count; i++)
			free((char *)data->variables[i].name);
		free((char *)data->rest.name);
		free(data->variables);
		lsk_vec_free(&data->symtab.extents);
		lsk_map_free(&data->slots);
		free(data);
	}
	lsk_map_free(&variables->by_object);
}
