// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/locations.h"

#include "symbols/elf/die.h"

#define NESTING_MAX 1024
#define NO_REGISTER (LSK_LOCATION_CFA + 1)

struct reader {
	struct lsk_variable_locations *locations;
	struct lsk_types *types;
	struct lsk_die_index *index;
	unsigned int frame_base;
};

/* A register and a constant, which is all that most expressions are. */
struct expression {
	unsigned int reg;
	int64_t addend;
	bool is_value; /* The sum is the variable, and not its address. */
};

static unsigned int register_convert(unsigned int dwarf)
{
	static const uint8_t first[] = { LSK_REG_AX, LSK_REG_DX, LSK_REG_CX, LSK_REG_BX,
					 LSK_REG_SI, LSK_REG_DI, LSK_REG_BP, LSK_REG_SP };

	if (dwarf < LSK_ARRAY_SIZE(first))
		return first[dwarf];
	return dwarf < LSK_REG_FLAGS ? dwarf : NO_REGISTER;
}

static struct expression expression_begin(const struct reader *reader, const Dwarf_Op *step)
{
	if (step->atom >= DW_OP_reg0 && step->atom <= DW_OP_reg31)
		return (struct expression){ register_convert(step->atom - DW_OP_reg0), 0, true };
	if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31)
		return (struct expression){ register_convert(step->atom - DW_OP_breg0),
					    (int32_t)step->number, false };
	if (step->atom == DW_OP_fbreg)
		return (struct expression){ reader->frame_base, (int32_t)step->number, false };
	if (step->atom == DW_OP_call_frame_cfa)
		return (struct expression){ LSK_LOCATION_CFA, 0, false };
	return (struct expression){ .reg = NO_REGISTER };
}

static bool constant_read(const Dwarf_Op *step, int32_t *constant)
{
	*constant = (int32_t)step->number;
	if (step->atom >= DW_OP_lit0 && step->atom <= DW_OP_lit31)
		*constant = step->atom - DW_OP_lit0;
	else if (step->atom < DW_OP_const1u || step->atom > DW_OP_consts)
		return false;
	return true;
}

static struct expression expression_read(const struct reader *reader, const Dwarf_Op *step,
					 const Dwarf_Op *end)
{
	struct expression expression = expression_begin(reader, step);
	int32_t constant;

	for (step++; step < end; step++) {
		int next = step + 1 < end ? step[1].atom : 0;

		if (step->atom == DW_OP_stack_value) {
			expression.is_value = true;
		} else if (step->atom == DW_OP_plus_uconst) {
			expression.addend += (int32_t)step->number;
		} else if (constant_read(step, &constant) &&
			   (next == DW_OP_plus || next == DW_OP_minus)) {
			expression.addend += next == DW_OP_plus ? constant : -(int64_t)constant;
			step++;
		} else if (step->atom != DW_OP_GNU_uninit) {
			expression.reg = NO_REGISTER;
		}
	}
	return expression;
}

/* @location has the range, the size, and the piece's place in its variable. */
static void piece_add(struct reader *reader, struct lsk_variable_location location,
		      struct expression expression)
{
	struct lsk_member_path path;

	if (expression.reg == NO_REGISTER)
		return;
	location.reg = expression.reg;
	location.addend = expression.addend;
	if (!expression.is_value) {
		lsk_vec_push(&reader->locations->in_memory, location);
		return;
	}
	if (expression.reg == LSK_LOCATION_CFA || !lsk_pointer_follow(&path, location.pointer) ||
	    !path.loaded.type)
		return;
	/* An empty class, such as an allocator, has the address of whatever it is in. */
	if (path.loaded.type->kind == LSK_TYPE_STRUCT && path.loaded.type->size <= 1)
		return;
	location.pointer = path.loaded;
	location.pointer.offset = -expression.addend;
	lsk_vec_push(&reader->locations->in_registers, location);
}

static void pieces_add(struct reader *reader, struct lsk_variable_location location,
		       const Dwarf_Op *steps, size_t count)
{
	const Dwarf_Op *first = steps, *end = steps + count;

	for (const Dwarf_Op *step = steps; step < end; step++) {
		if (step->atom == DW_OP_bit_piece)
			return;
		if (step->atom != DW_OP_piece)
			continue;
		location.size = (uint32_t)step->number;
		if (step > first)
			piece_add(reader, location, expression_read(reader, first, step));
		location.pointer.offset += location.size;
		first = step + 1;
	}
	if (first == steps && count)
		piece_add(reader, location, expression_read(reader, steps, end));
}

/* One without a list of locations is in one place for all of its scope. */
static void places_add(struct reader *reader, struct lsk_variable_location location,
		       Dwarf_Attribute *attribute, Dwarf_Die *scope)
{
	Dwarf_Addr base;
	Dwarf_Op *steps;
	ptrdiff_t at = 0;
	size_t count;

	if (!dwarf_getlocation(attribute, &steps, &count)) {
		while ((at = dwarf_ranges(scope, at, &base, &location.start, &location.end)) > 0)
			pieces_add(reader, location, steps, count);
		return;
	}
	while ((at = dwarf_getlocations(attribute, at, &base, &location.start, &location.end,
					&steps, &count)) > 0)
		pieces_add(reader, location, steps, count);
}

static void absence_add(struct reader *reader, const struct lsk_type *target, Dwarf_Die *scope)
{
	struct lsk_variable_location location = { .pointer.type = target };
	Dwarf_Addr base;
	ptrdiff_t at = 0;

	while (target->kind == LSK_TYPE_STRUCT &&
	       (at = dwarf_ranges(scope, at, &base, &location.start, &location.end)) > 0)
		lsk_vec_push(&reader->locations->optimized_out, location);
}

static void variable_add(struct reader *reader, Dwarf_Die *variable, Dwarf_Die *scope)
{
	struct lsk_variable_locations *locations = reader->locations;
	size_t before = locations->in_registers.count + locations->in_memory.count;
	const struct lsk_type *type = lsk_types_get_of(reader->types, reader->index, *variable);
	Dwarf_Attribute attribute;

	if (dwarf_attr(variable, DW_AT_location, &attribute)) {
		type = lsk_type_complete(type);
		places_add(
			reader,
			(struct lsk_variable_location){ .size = type->size, .pointer.type = type },
			&attribute, scope);
	}
	if (type->kind != LSK_TYPE_POINTER || type->target->kind == LSK_TYPE_VOID ||
	    locations->in_registers.count + locations->in_memory.count > before)
		return;
	absence_add(reader, type->target, scope);
	locations->lacks_parameter |= dwarf_tag(scope) == DW_TAG_subprogram &&
				      dwarf_tag(variable) == DW_TAG_formal_parameter;
}

/* @scope is the innermost that has addresses. */
static void scope_read(struct reader *reader, Dwarf_Die *parent, Dwarf_Die *scope, int nesting)
{
	if (dwarf_hasattr(parent, DW_AT_low_pc) || dwarf_hasattr(parent, DW_AT_ranges))
		scope = parent;
	lsk_die_for_each_child(die, parent) {
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			variable_add(reader, die, scope);
		else if (nesting < NESTING_MAX &&
			 (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
			  tag == DW_TAG_GNU_formal_parameter_pack))
			scope_read(reader, die, scope, nesting + 1);
	}
}

void lsk_variable_locations_read(struct lsk_variable_locations *locations, struct lsk_types *types,
				 struct lsk_die_index *index, Dwarf_Die *function)
{
	struct reader reader = { locations, types, index, NO_REGISTER };
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	*locations = (struct lsk_variable_locations){ 0 };
	if (!dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &steps,
			       &count) &&
	    count == 1)
		reader.frame_base = expression_begin(&reader, steps).reg;
	scope_read(&reader, function, function, 0);
}

void lsk_variable_locations_free(struct lsk_variable_locations *locations)
{
	lsk_vec_free(&locations->in_registers);
	lsk_vec_free(&locations->in_memory);
	lsk_vec_free(&locations->optimized_out);
}
