// SPDX-License-Identifier: GPL-2.0
/* dwarf_getscopes() would walk a whole unit for every address, so this keeps indexes. */
#include "symbols/elf/inlines.h"

#include <dwarf.h>
#include <string.h>

#define NESTING_MAX 1024

/* Its name and place are read when an address first falls into it. */
struct call {
	struct lsk_inlined inlined;
	struct call *outer;
	Dwarf_Die die;
	char *made_name;
};

struct range {
	uint64_t start;
	uint64_t end;
	void *owner;
};

typedef LSK_VEC(struct range) range_vec;

struct function {
	Dwarf_Die die;
	bool indexed;
	LSK_VEC(struct call *) calls;
	range_vec ranges; /* Of the calls, each after those of the call that it is in. */
};

struct unit {
	LSK_VEC(struct function *) functions;
	range_vec ranges; /* Of the functions, sorted. */
};

static void ranges_add(range_vec *ranges, Dwarf_Die *die, void *owner)
{
	struct range range = { .owner = owner };
	ptrdiff_t at = 0;
	Dwarf_Addr base;

	while ((at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0) {
		/* The linker moves the code that it discards to address 0. */
		if (range.start && range.start < range.end)
			lsk_vec_push(ranges, range);
	}
}

static void function_add(struct unit *unit, Dwarf_Die *die)
{
	struct function *function;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	function = lsk_alloc(sizeof(*function));
	function->die = *die;
	lsk_vec_push(&unit->functions, function);
	ranges_add(&unit->ranges, die, function);
}

/* A lambda's code is described inside its class, inside the function that has it. */
static void functions_index(struct unit *unit, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die die;

	if (nesting > NESTING_MAX || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			function_add(unit, &die);
			functions_index(unit, &die, nesting + 1);
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			functions_index(unit, &die, nesting + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static void calls_index(struct function *function, Dwarf_Die *parent, struct call *outer,
			int nesting)
{
	Dwarf_Die die;

	if (nesting > NESTING_MAX || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine) {
			struct call *call = lsk_alloc(sizeof(*call));

			call->die = die;
			call->outer = outer;
			lsk_vec_push(&function->calls, call);
			ranges_add(&function->ranges, &die, call);
			calls_index(function, &die, call, nesting + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			calls_index(function, &die, outer, nesting + 1);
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

static struct unit *unit_get(struct lsk_image *image, Dwarf_Die *die)
{
	struct lsk_map_entry *entry = lsk_map_insert(&image->inlines, (uintptr_t)die->addr);
	struct unit *unit = entry->pointer;
	Dwarf_Die split = { 0 };
	uint8_t type;

	if (unit)
		return unit;
	entry->pointer = unit = lsk_alloc(sizeof(*unit));
	/* With -gsplit-dwarf, the functions are described in a file that the unit names. */
	if (!dwarf_cu_info(die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr)
		die = &split;
	functions_index(unit, die, 0);
	lsk_vec_sort(&unit->ranges, range_compare);
	return unit;
}

static struct function *function_find(struct lsk_image *image, uint64_t address)
{
	Dwarf_Die *die = lsk_image_unit(image, address);
	const struct unit *unit = die ? unit_get(image, die) : NULL;
	const struct range *range;

	if (!unit || !unit->ranges.count)
		return NULL;
	range = bsearch(&address, unit->ranges.items, unit->ranges.count, sizeof(*range),
			range_locate);
	return range ? range->owner : NULL;
}

static const char *text_read(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_read(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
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

static bool die_follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
}

static bool type_follow(Dwarf_Die *die)
{
	return die_follow(die, DW_AT_type) && !dwarf_peel_type(die, die);
}

/* GCC gives every lambda one name and no place. The class of its "this" has a place. */
static char *lambda_name(Dwarf_Die die)
{
	const char *file;

	if (!die_follow(&die, DW_AT_object_pointer) || !type_follow(&die) || !type_follow(&die))
		return NULL;
	if (dwarf_diename(&die))
		return lsk_format("%s::operator()", dwarf_diename(&die));
	file = file_read(&die, DW_AT_decl_file);
	return file ? lsk_format("{lambda at %s:%u}", basename(file),
				 (unsigned int)number_read(&die, DW_AT_decl_line)) :
		      NULL;
}

static const char *call_name(struct call *call)
{
	const char *name = text_read(&call->die, DW_AT_linkage_name);

	if (!name)
		name = text_read(&call->die, DW_AT_MIPS_linkage_name);
	if (!name)
		name = text_read(&call->die, DW_AT_name) ?: "[inlined]";
	if (strncmp(name, "operator()", strlen("operator()")) == 0)
		call->made_name = lambda_name(call->die);
	return call->made_name ?: name;
}

static void call_read(struct call *call)
{
	call->inlined = (struct lsk_inlined){
		.name = call_name(call),
		.source_name = text_read(&call->die, DW_AT_name),
		.file = file_read(&call->die, DW_AT_decl_file),
		.line = number_read(&call->die, DW_AT_decl_line),
		.call_file = file_read(&call->die, DW_AT_call_file),
		.call_line = number_read(&call->die, DW_AT_call_line),
		.outer = call->outer ? &call->outer->inlined : NULL,
	};
}

const struct lsk_inlined *lsk_inlines_find(struct lsk_image *image, uint64_t address)
{
	struct function *function = function_find(image, address);
	struct call *innermost = NULL;

	if (!function)
		return NULL;
	if (!function->indexed)
		calls_index(function, &function->die, NULL, 0);
	function->indexed = true;

	lsk_vec_for_each(range, &function->ranges) {
		if (address >= range->start && address < range->end)
			innermost = range->owner;
	}
	for (struct call *call = innermost; call && !call->inlined.name; call = call->outer)
		call_read(call);
	return innermost ? &innermost->inlined : NULL;
}

const char *lsk_inlines_host_name(struct lsk_image *image, uint64_t address)
{
	struct function *function = function_find(image, address);

	return function ? text_read(&function->die, DW_AT_name) : NULL;
}

static void function_free(struct function *function)
{
	lsk_vec_for_each(call, &function->calls) {
		free((*call)->made_name);
		free(*call);
	}
	lsk_vec_free(&function->calls);
	lsk_vec_free(&function->ranges);
	free(function);
}

void lsk_inlines_free(struct lsk_image *image)
{
	lsk_map_for_each(entry, &image->inlines) {
		struct unit *unit = entry->pointer;

		lsk_vec_for_each(function, &unit->functions)
			function_free(*function);
		lsk_vec_free(&unit->functions);
		lsk_vec_free(&unit->ranges);
		free(unit);
	}
	lsk_map_free(&image->inlines);
}
