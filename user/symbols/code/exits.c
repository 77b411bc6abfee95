// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/exits.h"

#include <inttypes.h>

#include "symbols/code/listing.h"

/* The function, its cold part, and those that it jumps to. */
#define PARTS_MAX 16
/* Go compares the stack pointer with its limit in so many instructions at most. */
#define GO_CHECK_INSTRUCTIONS 6
#define GO_SPILL_INSTRUCTIONS 32

#define PREFIX_NOTRACK 0x3e
#define OPCODE_JUMP    0xff
#define MODRM_INDEXED  0x24

struct walk {
	struct lsk_exits *exits;
	const struct lsk_image *image;
	const struct lsk_extent *parts[PARTS_MAX];
	size_t nr_parts;
};

static bool extent_has(const struct lsk_extent *extent, uint64_t address)
{
	return address >= extent->start && address < extent->end;
}

/* Data among the code shows as a byte that is no instruction, or a jump into the middle of one. */
static bool listing_read(struct lsk_listing *listing, const struct lsk_image *image,
			 const struct lsk_extent *part)
{
	struct lsk_instruction instruction;
	uint64_t at = part->start;

	for (; at < part->end && lsk_code_decode(image, at, &instruction); at += instruction.length)
		lsk_vec_push(&listing->all, instruction);
	lsk_vec_for_each(branch, &listing->all) {
		if (extent_has(part, branch->target) && !lsk_listing_find(listing, branch->target))
			return false;
	}
	return part->sized && at == part->end;
}

/* Whether that part is among those that are walked, now. */
static bool part_follow(struct walk *walk, const struct lsk_extent *part)
{
	for (size_t i = 0; i < walk->nr_parts; i++) {
		if (walk->parts[i] == part)
			return true;
	}
	if (!part || part->stub || !part->sized || walk->nr_parts == PARTS_MAX)
		return false;
	walk->parts[walk->nr_parts++] = part;
	return true;
}

/* Those of a switch statement, which are marked for CET or take a table at a fixed address. */
static bool jump_is_local(const struct lsk_image *image, const struct lsk_instruction *jump)
{
	size_t size;
	const uint8_t *code = lsk_image_code(image, jump->address, &size);

	if (code[0] == PREFIX_NOTRACK)
		return true;
	code += (code[0] & 0xf0) == 0x40;
	return code[0] == OPCODE_JUMP && code[1] == MODRM_INDEXED && (code[2] & 7) == 5;
}

static void branch_take(struct walk *walk, const struct lsk_instruction *branch)
{
	const struct lsk_extent *to = lsk_symtab_find(&walk->image->symtab, branch->target);

	walk->exits->loops |= branch->target == walk->exits->entry;
	/* A probe on a conditional jump could not tell that it left. That call is incomplete. */
	if (!part_follow(walk, to) && branch->control == LSK_CONTROL_JUMP)
		lsk_vec_push(&walk->exits->list,
			     (struct lsk_exit){ branch->address, true, to ? to->name : NULL });
}

static int part_walk(struct walk *walk, const struct lsk_extent *part)
{
	struct lsk_listing listing = { 0 };
	struct lsk_flow flow = { 0 };

	if (!listing_read(&listing, walk->image, part)) {
		lsk_vec_free(&listing.all);
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"the code at %#" PRIx64 " has data in it, or its size is not known",
				part->start);
	}
	lsk_flow_read(&flow, walk->image, part->start, part->end);
	lsk_vec_for_each(instruction, &listing.all) {
		bool is_jump = instruction->control == LSK_CONTROL_JUMP;

		if (instruction->control == LSK_CONTROL_RETURN)
			lsk_vec_push(&walk->exits->list,
				     (struct lsk_exit){ .address = instruction->address });
		else if (instruction->target &&
			 (is_jump || instruction->control == LSK_CONTROL_CONDITIONAL))
			branch_take(walk, instruction);
		else if (is_jump && flow.jumps_anywhere && !jump_is_local(walk->image, instruction))
			lsk_vec_push(&walk->exits->list,
				     (struct lsk_exit){ instruction->address, .is_jump = true });
	}
	lsk_flow_free(&flow);
	lsk_vec_free(&listing.all);
	return 0;
}

static bool code_grows_stack(const struct lsk_image *image, uint64_t at)
{
	struct lsk_instruction next;

	for (int i = 0; i < GO_SPILL_INSTRUCTIONS && lsk_code_decode(image, at, &next); i++) {
		const struct lsk_extent *callee = lsk_symtab_find(&image->symtab, next.target);

		if (next.control != LSK_CONTROL_NONE)
			return callee && callee->name &&
			       g_str_has_prefix(callee->name, "runtime.morestack");
		at += next.length;
	}
	return false;
}

/* A Go function starts again after its stack has grown, so its call begins past that check. */
static uint64_t go_entry_find(const struct lsk_image *image, uint64_t start)
{
	uint64_t entry = start, at = start;
	struct lsk_instruction next;

	for (int i = 0; i < GO_CHECK_INSTRUCTIONS && lsk_code_decode(image, at, &next); i++) {
		at += next.length;
		if (next.control == LSK_CONTROL_NONE)
			continue;
		if (next.control != LSK_CONTROL_CONDITIONAL ||
		    !code_grows_stack(image, next.target))
			break;
		entry = at;
	}
	return entry;
}

int lsk_exits_find(struct lsk_exits *exits, const struct lsk_image *image,
		   const struct lsk_extent *function)
{
	struct walk walk = { exits, image, { function }, .nr_parts = 1 };
	int err = 0;

	*exits = (struct lsk_exits){ .entry = image->is_go ? go_entry_find(image, function->start) :
							     function->start };
	for (size_t i = 0; !err && i < walk.nr_parts; i++)
		err = part_walk(&walk, walk.parts[i]);
	return err;
}
