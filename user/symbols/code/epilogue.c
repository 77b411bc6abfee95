// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/epilogue.h"

#include "base/containers/map.h"
#include "symbols/code/code.h"
#include "symbols/code/decoded.h"

#define MAX_INSTRUCTIONS 8192
#define MAX_FRAME_BYTES	 (1 << 24)
#define WORD		 8

/* One way through the code. */
struct path {
	uint64_t address;
	struct lsk_stack_place sp;
	struct lsk_stack_place bp;	/* What it points to, */
	struct lsk_stack_place bp_from; /* or else where it was loaded from. */
	bool bp_is_stored; /* Before it changed, so what is loaded is what it holds now. */
	/* To drop its arguments, V8's code pops the return address, and pushes it again to return. */
	ZydisRegister popped; /* The last that was, unless it has changed since. */
	struct lsk_stack_place popped_from;
	ZydisRegister pushed; /* By the instruction before. */
};

struct search {
	const struct lsk_image *image;
	/* The first have made no call. One that never returns would lead into other code. */
	LSK_VEC(struct path) waiting[2];
	struct lsk_map seen;
};

static const struct lsk_stack_place unknown = { LSK_PLACE_UNKNOWN, 0 };

static struct lsk_stack_place place_add(struct lsk_stack_place place, int64_t bytes)
{
	if (bytes < -MAX_FRAME_BYTES || bytes > MAX_FRAME_BYTES ||
	    abs(place.offset) > MAX_FRAME_BYTES)
		return unknown;
	return (struct lsk_stack_place){ place.base, place.offset + (int32_t)bytes };
}

static bool path_has_first_bp(const struct path *path)
{
	return path->bp.base == LSK_PLACE_BP && !path->bp.offset;
}

static struct lsk_stack_place register_place(const struct path *path, ZydisRegister name)
{
	if (name == ZYDIS_REGISTER_RSP)
		return path->sp;
	return name == ZYDIS_REGISTER_RBP ? path->bp : unknown;
}

static struct lsk_stack_place memory_place(const struct path *path,
					   const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE)
		return unknown;
	return place_add(register_place(path, operand->mem.base), operand->mem.disp.value);
}

static ZydisRegister operand_register(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return ZYDIS_REGISTER_NONE;
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
}

/* What the instruction puts in its first operand, which is a register. */
static struct lsk_stack_place result_place(const struct path *path,
					   const struct lsk_decoded *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0], *from = to + 1;
	bool is_number = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (instruction->is.operand_width != 64)
		return unknown;
	if (instruction->is.mnemonic == ZYDIS_MNEMONIC_MOV)
		return register_place(path, operand_register(from));
	if (instruction->is.mnemonic == ZYDIS_MNEMONIC_LEA)
		return memory_place(path, from);
	if (instruction->is.mnemonic == ZYDIS_MNEMONIC_ADD && is_number)
		return place_add(register_place(path, to->reg.value), from->imm.value.s);
	if (instruction->is.mnemonic == ZYDIS_MNEMONIC_SUB && is_number)
		return place_add(register_place(path, to->reg.value), -from->imm.value.s);
	return unknown;
}

static void bp_load(struct path *path, struct lsk_stack_place from)
{
	path->bp = unknown;
	path->bp_from = from;
}

static void operands_apply(struct path *path, const struct lsk_decoded *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	bool is_move = instruction->is.mnemonic == ZYDIS_MNEMONIC_MOV;

	if (is_move && operand_register(&operands[1]) == ZYDIS_REGISTER_RBP &&
	    memory_place(path, &operands[0]).base)
		path->bp_is_stored |= path_has_first_bp(path);
	for (size_t i = 0; i < instruction->is.operand_count; i++) {
		ZydisRegister name = operand_register(&operands[i]);
		struct lsk_stack_place result;

		if (!(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (name == path->popped)
			path->popped = ZYDIS_REGISTER_NONE;
		if (name != ZYDIS_REGISTER_RSP && name != ZYDIS_REGISTER_RBP)
			continue;
		result = i ? unknown : result_place(path, instruction);
		if (name == ZYDIS_REGISTER_RSP) {
			path->sp = result;
			continue;
		}
		bp_load(path, is_move ? memory_place(path, &operands[1]) : unknown);
		path->bp = result;
	}
}

static void stack_apply(struct path *path, const struct lsk_decoded *instruction)
{
	ZydisRegister name = operand_register(&instruction->operands[0]);

	path->pushed = instruction->is.mnemonic == ZYDIS_MNEMONIC_PUSH ? name : ZYDIS_REGISTER_NONE;
	switch (instruction->is.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		path->popped = ZYDIS_REGISTER_NONE;
		break;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		path->bp_is_stored |= name == ZYDIS_REGISTER_RBP && path_has_first_bp(path);
		path->sp = place_add(path->sp, -WORD);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		path->sp = place_add(path->bp, WORD);
		bp_load(path, path->bp);
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		if (instruction->is.mnemonic == ZYDIS_MNEMONIC_POP && name == ZYDIS_REGISTER_RBP)
			bp_load(path, path->sp);
		path->popped = name;
		path->popped_from = path->sp;
		path->sp = place_add(path->sp, WORD);
		break;
	default:
		operands_apply(path, instruction);
	}
}

/* A jump through the GOT is a tail call. Any other indirect one may as well be a switch. */
static bool instruction_leaves(const struct lsk_decoded *instruction)
{
	const ZydisDecodedOperand *target = &instruction->operands[0];

	return instruction->is.mnemonic == ZYDIS_MNEMONIC_RET ||
	       (instruction->is.mnemonic == ZYDIS_MNEMONIC_JMP &&
		target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		target->mem.base == ZYDIS_REGISTER_RIP);
}

/* Of a path that has come to its return. */
static struct lsk_stack_place return_address_place(const struct path *path)
{
	if (path->pushed == ZYDIS_REGISTER_NONE)
		return path->sp;
	return path->pushed == path->popped ? path->popped_from : unknown;
}

static bool function_ends_at(const struct lsk_image *image, uint64_t address)
{
	const struct lsk_extent *extent = lsk_symtab_find(&image->symtab, address - 1);

	return extent != lsk_symtab_find(&image->symtab, address) && (!extent || extent->sized);
}

/* Returns whether @path has come to a return. Its branches are left waiting at @level. */
static bool path_follow(struct search *search, struct path *path, size_t level)
{
	struct lsk_decoded instruction;
	struct lsk_instruction flow;

	while (search->seen.count < MAX_INSTRUCTIONS &&
	       !lsk_map_insert(&search->seen, path->address)->number++ &&
	       lsk_code_decode_operands(search->image, path->address, &instruction) &&
	       lsk_code_decode(search->image, path->address, &flow)) {
		if (instruction_leaves(&instruction))
			return return_address_place(path).base;
		if (flow.control == LSK_CONTROL_TRAP || flow.control == LSK_CONTROL_RETURN)
			return false;
		stack_apply(path, &instruction);
		if (flow.target && flow.control != LSK_CONTROL_CALL)
			lsk_vec_push(&search->waiting[level], *path)->address = flow.target;
		path->address += flow.length;
		if (flow.control == LSK_CONTROL_JUMP ||
		    function_ends_at(search->image, path->address))
			return false;
		if (flow.control == LSK_CONTROL_CALL && !level) {
			lsk_vec_push(&search->waiting[1], *path);
			return false;
		}
	}
	return false;
}

bool lsk_epilogue_find(struct lsk_epilogue *epilogue, const struct lsk_image *image,
		       uint64_t address)
{
	struct path path = { address, { LSK_PLACE_SP, 0 }, .bp = { LSK_PLACE_BP, 0 } };
	struct search search = { .image = image };
	bool found = false;

	if (gelf_getclass(image->elf) != ELFCLASS64)
		return false;
	lsk_vec_push(&search.waiting[0], path);
	for (size_t level = 0; level < LSK_ARRAY_SIZE(search.waiting); level++) {
		for (size_t i = 0; !found && i < search.waiting[level].count; i++) {
			path = search.waiting[level].items[i];
			found = path_follow(&search, &path, level);
		}
		lsk_vec_free(&search.waiting[level]);
	}
	lsk_map_free(&search.seen);
	*epilogue = (struct lsk_epilogue){ return_address_place(&path), path.bp_from,
					   path.bp_is_stored || path_has_first_bp(&path) };
	return found && epilogue->return_address.offset >= 0;
}
