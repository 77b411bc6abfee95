// SPDX-License-Identifier: GPL-2.0
/* dwarf_getscopes() would walk a whole unit for every address, so this keeps indexes. */
#include "symbols/elf/debug_info.h"

#include <string.h>
#include <unistd.h>

#include "base/containers/vec.h"
#include "symbols/elf/compressed.h"
#include "symbols/elf/die.h"
#include "symbols/elf/sections.h"
#include "symbols/elf/split.h"
#include "symbols/files/locate.h"

#define NESTING_MAX 1024

struct range {
	uint64_t start;
	uint64_t end;
	struct scope *scope;
};

/* The whole file, a unit, a function or an inlined call. */
struct scope {
	Dwarf_Die die;
	bool indexed;
	bool sources_listed;
	Dwarf_Die contents; /* Of a unit, once it is read: itself, or its split half. */
	/* Of the scopes in it, sorted. In a function, each call comes after the one that it is in. */
	LSK_VEC(struct range) ranges;

	/* Of an inlined call, read when an address first falls into it. */
	struct lsk_inlined inlined;
	struct scope *outer;
	char *made_name;
};

struct lsk_debug_info {
	struct lsk_debug_files files;
	lsk_inflated inflated;
	struct lsk_split_files split;
	bool lacks_split_unit;
	Dwarf *dwarf;
	Dwarf *alt;
	struct scope file;
	LSK_VEC(struct scope *) scopes; /* The units come first. */
	size_t nr_units;
};

struct lsk_debug_info *lsk_debug_info_new(struct lsk_debug_files files)
{
	struct lsk_debug_info *info = lsk_alloc(sizeof(*info));

	info->files = files;
	info->files.name = g_intern_string(files.name);
	info->split.root = g_intern_string(files.root);
	info->split.path = info->files.name;
	return info;
}

void lsk_debug_info_free(struct lsk_debug_info *info)
{
	lsk_vec_for_each(scope, &info->scopes) {
		lsk_vec_free(&(*scope)->ranges);
		free((*scope)->made_name);
		free(*scope);
	}
	lsk_vec_free(&info->scopes);
	lsk_vec_free(&info->file.ranges);
	dwarf_end(info->dwarf);
	dwarf_end(info->alt);
	lsk_inflated_free(&info->inflated);
	lsk_split_files_free(&info->split);
	free(info);
}

static struct scope *scope_add(struct lsk_debug_info *info, struct scope *parent, Dwarf_Die *die)
{
	struct range range = { .scope = lsk_alloc(sizeof(*range.scope)) };
	ptrdiff_t at = 0;
	Dwarf_Addr base;

	range.scope->die = *die;
	while ((at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0) {
		/* The linker moves the code that it discards to address 0. */
		if (range.start && range.start < range.end)
			lsk_vec_push(&parent->ranges, range);
	}
	return *lsk_vec_push(&info->scopes, range.scope);
}

/* A lambda's code is described inside its class, inside the function that has it. */
static void functions_index(struct lsk_debug_info *info, struct scope *unit, Dwarf_Die *parent,
			    int nesting)
{
	Dwarf_Die die;

	if (nesting > NESTING_MAX || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			if (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))
				scope_add(info, unit, &die);
			functions_index(info, unit, &die, nesting + 1);
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			functions_index(info, unit, &die, nesting + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static void calls_index(struct lsk_debug_info *info, struct scope *function, Dwarf_Die *parent,
			struct scope *outer, int nesting)
{
	Dwarf_Die die;

	if (nesting > NESTING_MAX || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine) {
			struct scope *call = scope_add(info, function, &die);

			call->outer = outer;
			calls_index(info, function, &die, call, nesting + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			calls_index(info, function, &die, outer, nesting + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static int range_compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return LSK_COMPARE(a->start, b->start);
}

static int range_locate(const void *key, const void *item)
{
	const struct range *range = item;
	uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

static struct scope *scope_find(const struct scope *parent, uint64_t address)
{
	const struct range *range;

	if (!parent->ranges.count)
		return NULL;
	range = bsearch(&address, parent->ranges.items, parent->ranges.count, sizeof(*range),
			range_locate);
	return range ? range->scope : NULL;
}

static void trouble_warn(const struct lsk_debug_info *info, const char *reason)
{
	if (info->files.name)
		lsk_warn("the debug information of %s cannot be read: %s", info->files.name,
			 reason);
}

static Dwarf *dwarf_open(struct lsk_debug_info *info, Elf *elf)
{
	Dwarf *dwarf;

	if (lsk_elf_inflate_zstd(elf, &info->inflated)) {
		trouble_warn(info, lsk_error_message());
		return NULL;
	}
	lsk_split_files_prepare(&info->split, elf);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!dwarf && lsk_elf_named_data(elf, ".debug_info"))
		trouble_warn(info, dwarf_errmsg(-1));
	return dwarf;
}

static void alt_open(struct lsk_debug_info *info)
{
	struct lsk_build_id id;
	const char *link = lsk_elf_alt_link(dwarf_getelf(info->dwarf), &id);

	info->alt = link ? dwarf_open(info, info->files.alt) : NULL;
	if (info->alt)
		dwarf_setalt(info->dwarf, info->alt);
	else if (link && !info->files.alt && info->files.name)
		lsk_warn(
			"some names in the debug information of %s are in dwz's file %s, which is missing",
			info->files.name, link);
}

/* libdw's own index needs .debug_aranges, which clang and rustc may leave out. */
Dwarf *lsk_debug_info_dwarf(struct lsk_debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (info->file.indexed)
		return info->dwarf;
	info->file.indexed = true;
	info->dwarf = dwarf_open(info, info->files.separate) ?: dwarf_open(info, info->files.elf);
	if (info->dwarf)
		alt_open(info);
	while (info->dwarf && !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL))
		scope_add(info, &info->file, &die);
	info->nr_units = info->scopes.count;
	lsk_vec_sort(&info->file.ranges, range_compare);
	return info->dwarf;
}

static struct scope *unit_find(struct lsk_debug_info *info, uint64_t address)
{
	return lsk_debug_info_dwarf(info) ? scope_find(&info->file, address) : NULL;
}

/* With -gsplit-dwarf, the functions are described in a file that the unit names. */
static Dwarf_Die unit_contents(struct lsk_debug_info *info, struct scope *unit)
{
	if (unit->contents.addr)
		return unit->contents;
	if (!lsk_skeleton_id(&unit->die) ||
	    !lsk_split_unit_open(&info->split, &unit->die, &unit->contents))
		return unit->contents.addr ? unit->contents : unit->die;
	if (info->files.name && !info->lacks_split_unit)
		lsk_warn("some inlined calls and types of %s are not known: %s", info->files.name,
			 lsk_error_message());
	info->lacks_split_unit = true;
	return unit->contents = unit->die;
}

int lsk_debug_info_list_split_files(struct lsk_debug_info *info,
				    int (*visit)(void *context, uint64_t id, int fd), void *context)
{
	int err = 0;

	/* Opening the debug information would inflate all of it. */
	if (!lsk_elf_has_section(info->files.separate ?: info->files.elf, ".debug_addr"))
		return 0;
	lsk_debug_info_dwarf(info);
	for (size_t i = 0; !err && i < info->nr_units; i++) {
		Dwarf_Die *unit = &info->scopes.items[i]->die;
		int fd = lsk_skeleton_id(unit) ? lsk_split_unit_extract(&info->split, unit) : -1;

		if (fd < 0)
			continue;
		err = visit(context, lsk_skeleton_id(unit), fd);
		close(fd);
	}
	return err;
}

static struct scope *unit_index(struct lsk_debug_info *info, struct scope *unit)
{
	Dwarf_Die contents;

	if (unit->indexed)
		return unit;
	contents = unit_contents(info, unit);
	functions_index(info, unit, &contents, 0);
	lsk_vec_sort(&unit->ranges, range_compare);
	unit->indexed = true;
	return unit;
}

void lsk_debug_info_list_units(struct lsk_debug_info *info,
			       void (*visit)(void *context, Dwarf_Die *unit), void *context)
{
	lsk_debug_info_dwarf(info);
	for (size_t i = 0; i < info->nr_units; i++) {
		Dwarf_Die contents = unit_contents(info, info->scopes.items[i]);

		visit(context, &contents);
	}
}

static void function_index(struct lsk_debug_info *info, struct scope *function)
{
	if (!function->indexed)
		calls_index(info, function, &function->die, NULL, 0);
	function->indexed = true;
}

static struct scope *function_find(struct lsk_debug_info *info, uint64_t address)
{
	struct scope *unit = unit_find(info, address);

	return unit ? scope_find(unit_index(info, unit), address) : NULL;
}

static char *source_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (*file != '/' && directory && *directory == '/')
		return lsk_format("%s/%s", directory, file);
	return lsk_strdup(file);
}

char *lsk_debug_info_source(struct lsk_debug_info *info, uint64_t address, unsigned int *number)
{
	struct scope *unit = unit_find(info, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	const char *file = dwarf_linesrc(line, NULL, NULL);

	*number = 0;
	if (!unit || !file || dwarf_lineno(line, (int *)number))
		return NULL;
	return source_path(&unit->die, file);
}

static void source_visit(Dwarf_Die *unit, const char *file,
			 void (*visit)(void *context, const char *path), void *context)
{
	g_autofree char *path = file ? source_path(unit, file) : NULL;

	if (path)
		visit(context, path);
}

void lsk_debug_info_list_sources(struct lsk_debug_info *info, uint64_t address,
				 void (*visit)(void *context, const char *path), void *context)
{
	struct scope *unit = unit_find(info, address);
	Dwarf_Files *files;
	size_t count;

	if (!unit || unit->sources_listed)
		return;
	unit->sources_listed = true;
	if (dwarf_getsrcfiles(&unit->die, &files, &count))
		count = 0;
	for (size_t i = 0; i < count; i++)
		source_visit(&unit->die, dwarf_filesrc(files, i, NULL, NULL), visit, context);

	if (info->file.sources_listed)
		return;
	info->file.sources_listed = true;
	/* dwarf_diename() would have libdw look for every skeleton's other half. */
	lsk_vec_for_each(range, &info->file.ranges) {
		Dwarf_Attribute name;

		source_visit(&range->scope->die,
			     dwarf_formstring(dwarf_attr(&range->scope->die, DW_AT_name, &name)),
			     visit, context);
	}
}

/* The number is that of a file in the unit that has the attribute, which may be another. */
static const char *file_read(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

/* GCC gives every lambda one name and no place. The class of its "this" has a place. */
static char *lambda_name(Dwarf_Die die)
{
	const char *file;

	if (!lsk_die_follow(&die, DW_AT_object_pointer) || !lsk_die_follow_type(&die) ||
	    !lsk_die_follow_type(&die))
		return NULL;
	if (dwarf_diename(&die))
		return lsk_format("%s::operator()", dwarf_diename(&die));
	file = file_read(&die, DW_AT_decl_file);
	return file ? lsk_format("{lambda at %s:%u}", basename(file),
				 (unsigned int)lsk_die_number(&die, DW_AT_decl_line)) :
		      NULL;
}

static const char *call_name(struct scope *call)
{
	const char *name = lsk_die_text(&call->die, DW_AT_linkage_name);

	if (!name)
		name = lsk_die_text(&call->die, DW_AT_MIPS_linkage_name);
	if (!name)
		name = lsk_die_text(&call->die, DW_AT_name) ?: "[inlined]";
	if (strncmp(name, "operator()", strlen("operator()")) == 0)
		call->made_name = lambda_name(call->die);
	return call->made_name ?: name;
}

static const char *directory_read(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? lsk_die_text(&unit, DW_AT_comp_dir) : NULL;
}

static void call_read(struct scope *call)
{
	call->inlined = (struct lsk_inlined){
		.name = call_name(call),
		.source_name = lsk_die_text(&call->die, DW_AT_name),
		.file = file_read(&call->die, DW_AT_decl_file),
		.line = lsk_die_number(&call->die, DW_AT_decl_line),
		.call_file = file_read(&call->die, DW_AT_call_file),
		.call_line = lsk_die_number(&call->die, DW_AT_call_line),
		.directory = directory_read(&call->die),
		.outer = call->outer ? &call->outer->inlined : NULL,
	};
}

const struct lsk_inlined *lsk_debug_info_inlined(struct lsk_debug_info *info, uint64_t address)
{
	struct scope *function = function_find(info, address);
	struct scope *innermost = NULL;

	if (!function)
		return NULL;
	function_index(info, function);
	lsk_vec_for_each(range, &function->ranges) {
		if (address >= range->start && address < range->end)
			innermost = range->scope;
	}
	for (struct scope *call = innermost; call && !call->inlined.name; call = call->outer)
		call_read(call);
	return innermost ? &innermost->inlined : NULL;
}

bool lsk_debug_info_function(struct lsk_debug_info *info, uint64_t address, Dwarf_Die *die)
{
	const struct scope *function = function_find(info, address);

	if (function)
		*die = function->die;
	return function;
}

const char *lsk_debug_info_function_name(struct lsk_debug_info *info, uint64_t address)
{
	struct scope *function = function_find(info, address);

	return function ? lsk_die_text(&function->die, DW_AT_name) : NULL;
}

static void copies_visit(struct lsk_debug_info *info, struct scope *function,
			 const struct lsk_inlined_search *search)
{
	function_index(info, function);
	lsk_vec_for_each(call, &function->ranges) {
		if (g_strcmp0(lsk_die_text(&call->scope->die, DW_AT_name), search->source_name) ==
		    0)
			search->visit(search->context,
				      lsk_die_text(&call->scope->die, DW_AT_linkage_name),
				      call->start);
	}
}

void lsk_debug_info_find_inlined(struct lsk_debug_info *info,
				 const struct lsk_inlined_search *search)
{
	struct scope *only = unit_find(info, search->near);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	if (search->near && !only)
		return;
	/* A unit has a range for each of its sections. */
	lsk_vec_for_each(unit, &info->file.ranges) {
		if ((search->near && unit->scope != only) || !g_hash_table_add(seen, unit->scope))
			continue;
		unit_index(info, unit->scope);
		lsk_vec_for_each(function, &unit->scope->ranges)
			copies_visit(info, function->scope, search);
	}
}
