// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/listing.h"

#include "base/libraries.h"
#include "symbols/origin.h"

/* No code runs this far without a taken branch. */
#define RANGE_MAX_BYTES (1U << 20)

static struct lsk_function *function_of(const struct lsk_symbol *symbol)
{
	return (struct lsk_function *)symbol;
}

static const struct lsk_image *image_of(const struct lsk_symbol *symbol)
{
	return lsk_function_code(function_of(symbol));
}

/* Branch records are checked only against code that cannot have changed since. */
static const struct lsk_image *file_of(const struct lsk_symbol *symbol)
{
	return function_of(symbol)->binary->image;
}

uint64_t lsk_symbol_end(const struct lsk_symbol *symbol)
{
	return function_of(symbol)->extent ? function_of(symbol)->extent->end : 0;
}

bool lsk_symbol_has_code(const struct lsk_symbol *symbol)
{
	size_t size;

	return lsk_library_is_present(LSK_LIBRARY_ZYDIS) && image_of(symbol) &&
	       lsk_symbol_end(symbol) > symbol->start &&
	       lsk_image_code(image_of(symbol), symbol->start, &size) &&
	       lsk_symbol_end(symbol) - symbol->start <= size;
}

const struct lsk_frame *lsk_symbol_frame_at(const struct lsk_symbol *symbol, uint64_t address)
{
	struct lsk_function *function = function_of(symbol);

	if (address < symbol->start || address >= lsk_symbol_end(symbol))
		function = lsk_binary_function(function->binary, address);
	return &lsk_function_site(function, address, false)->frame;
}

bool lsk_frame_decode(const struct lsk_frame *frame, struct lsk_instruction *instruction)
{
	const struct lsk_image *image = image_of(frame->symbol);

	return image && lsk_code_decode(image, frame->address, instruction);
}

char *lsk_frame_describe(const struct lsk_frame *frame, enum lsk_syntax syntax)
{
	struct lsk_instruction instruction;
	g_autofree char *text = NULL, *name = NULL;
	const struct lsk_frame *target;

	if (!frame->inexact && lsk_frame_decode(frame, &instruction))
		text = lsk_code_disassemble(image_of(frame->symbol), frame->address, syntax);
	if (!text || !instruction.target)
		return lsk_strdup(text ?: "(bad)");
	target = lsk_symbol_frame_at(frame->symbol, instruction.target);
	/* What a JIT had at the target may have changed since. */
	if (!target->symbol->known || lsk_function_jit(function_of(frame->symbol)) ||
	    (target->symbol == frame->symbol && instruction.control != LSK_CONTROL_CALL))
		return g_steal_pointer(&text);
	name = target->address == target->symbol->start ? lsk_strdup(target->symbol->name) :
							  lsk_frame_format(target);
	return lsk_format("%s <%s>", text, name);
}

uint64_t lsk_frame_data_address(const struct lsk_frame *frame)
{
	const struct lsk_image *image = image_of(frame->symbol);

	return image ? lsk_code_data_address(image, frame->address) : 0;
}

bool lsk_listing_read(struct lsk_listing *listing, const struct lsk_symbol *symbol)
{
	struct lsk_instruction instruction;

	*listing = (struct lsk_listing){ 0 };
	if (!lsk_symbol_has_code(symbol))
		return false;
	for (uint64_t at = symbol->start; at < lsk_symbol_end(symbol); at += instruction.length) {
		if (!lsk_code_decode(image_of(symbol), at, &instruction))
			instruction =
				(struct lsk_instruction){ at, 0, LSK_CONTROL_TRAP, .length = 1 };
		lsk_vec_push(&listing->all, instruction);
	}
	return true;
}

void lsk_listing_free(struct lsk_listing *listing)
{
	lsk_vec_free(&listing->all);
}

static int instruction_locate(const void *key, const void *item)
{
	return LSK_COMPARE(*(const uint64_t *)key, ((const struct lsk_instruction *)item)->address);
}

const struct lsk_instruction *lsk_listing_find(const struct lsk_listing *listing, uint64_t address)
{
	return bsearch(&address, listing->all.items, listing->all.count,
		       sizeof(*listing->all.items), instruction_locate);
}

static bool branch_fits(const struct lsk_instruction *branch, const struct lsk_frame *from,
			const struct lsk_frame *to)
{
	if (branch->control == LSK_CONTROL_NONE || branch->control == LSK_CONTROL_TRAP)
		return false;
	return !branch->target ||
	       (branch->target == to->address && from->symbol->object == to->symbol->object);
}

const struct lsk_frame *lsk_branch_source(const struct lsk_frame *from, const struct lsk_frame *to)
{
	struct lsk_instruction first, second;

	if (file_of(from->symbol) && lsk_frame_decode(from, &first) &&
	    first.control == LSK_CONTROL_NONE &&
	    lsk_code_decode(image_of(from->symbol), first.address + first.length, &second) &&
	    second.control == LSK_CONTROL_CONDITIONAL && branch_fits(&second, from, to))
		return lsk_symbol_frame_at(from->symbol, second.address);
	return from;
}

/* Without the kernel's branches, a system call looks like any other instruction. */
static bool can_fall_through(const struct lsk_instruction *instruction)
{
	return instruction->control == LSK_CONTROL_NONE ||
	       instruction->control == LSK_CONTROL_CONDITIONAL ||
	       instruction->control == LSK_CONTROL_SYSTEM ||
	       instruction->target == instruction->address + instruction->length;
}

struct lsk_code_range lsk_code_range_check(const struct lsk_frame *start,
					   const struct lsk_frame *from, const struct lsk_frame *to)
{
	const struct lsk_code_range broken = { .verdict = LSK_RANGE_BROKEN };
	const struct lsk_image *image = file_of(from->symbol);
	struct lsk_code_range range = { .verdict = LSK_RANGE_FITS };
	struct lsk_instruction instruction;

	if (!start)
		return (struct lsk_code_range){ .verdict = LSK_RANGE_ABSENT };
	if (start->symbol->object != from->symbol->object ||
	    from->address - start->address > RANGE_MAX_BYTES)
		return broken;
	if (!image || !lsk_library_is_present(LSK_LIBRARY_ZYDIS))
		return (struct lsk_code_range){ .verdict = LSK_RANGE_UNCHECKED };

	for (uint64_t at = start->address;; at += instruction.length) {
		if (at > from->address || !lsk_code_decode(image, at, &instruction))
			return broken;
		/* An interrupt comes before the instruction that it names. */
		if (at == from->address && lsk_branch_enters_kernel(from, to) &&
		    instruction.control != LSK_CONTROL_SYSTEM)
			return range;
		range.instructions++;
		range.branches += instruction.control != LSK_CONTROL_NONE;
		if (at == from->address)
			return branch_fits(&instruction, from, to) ? range : broken;
		if (!can_fall_through(&instruction))
			return broken;
	}
}
