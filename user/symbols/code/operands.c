// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/operands.h"

#include <glib.h>

#include "symbols/code/decoded.h"
#include "symbols/code/listing.h"
#include "symbols/objects.h"

/* How far from a sample the ends of its loop are looked for. */
#define REACH_BYTES 2048

struct range {
	uint64_t start;
	uint64_t end;
};

/*
 * A timer's interrupt favours some instructions, so a sample stands for the innermost loop around
 * it or, outside any, for the code up to the next branch.
 */
static struct range range_around(const struct lsk_image *image, uint64_t address)
{
	struct range straight = { address, address };
	struct lsk_instruction instruction;
	bool has_branched = false;

	for (uint64_t at = address;
	     at - address < REACH_BYTES && lsk_code_decode(image, at, &instruction);) {
		bool jumps = instruction.control == LSK_CONTROL_JUMP;

		at += instruction.length;
		if ((jumps || instruction.control == LSK_CONTROL_CONDITIONAL) &&
		    instruction.target && address - instruction.target < REACH_BYTES)
			return (struct range){ instruction.target, at };
		if (!has_branched)
			straight.end = at;
		has_branched |= instruction.control != LSK_CONTROL_NONE;
		if (jumps || instruction.control == LSK_CONTROL_RETURN ||
		    instruction.control == LSK_CONTROL_TRAP)
			break;
	}
	return straight;
}

/* 32 or 64 for what the counters take for arithmetic, and else 0. */
static unsigned int arithmetic_bits(const ZydisDecodedInstruction *instruction,
				    const ZydisDecodedOperand *result)
{
	static const char *const operations[] = { "add", "sub",	 "hadd",  "hsub", "mul",
						  "div", "sqrt", "rsqrt", "rcp",  "min",
						  "max", "dp",	 "fm",	  "fnm" };
	const char *name = ZydisMnemonicGetString(instruction->mnemonic);

	if (!instruction->operand_count || (result->element_type != ZYDIS_ELEMENT_TYPE_FLOAT32 &&
					    result->element_type != ZYDIS_ELEMENT_TYPE_FLOAT64))
		return 0;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(operations); i++) {
		if (g_str_has_prefix(name + (*name == 'v'), operations[i]))
			return result->element_size;
	}
	return 0;
}

static void instruction_add(struct lsk_operands *sums, const ZydisDecodedInstruction *instruction,
			    const ZydisDecodedOperand *operands)
{
	unsigned int bits = arithmetic_bits(instruction, operands);

	sums->samples++;
	sums->singles += bits == 32;
	sums->doubles += bits == 64;
	if (instruction->meta.category == ZYDIS_CATEGORY_WIDENOP ||
	    instruction->meta.category == ZYDIS_CATEGORY_PREFETCH)
		return;
	for (size_t i = 0; i < instruction->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
			sums->loads++;
			sums->load_bytes += LSK_MIN(operand->size, 512) / 8.0;
		}
	}
}

/* With one sample for each instruction. */
static struct lsk_operands range_read(const struct lsk_image *image, struct range range)
{
	struct lsk_operands sums = { 0 };
	struct lsk_decoded decoded;

	for (uint64_t at = range.start;
	     at < range.end && lsk_code_decode_operands(image, at, &decoded);
	     at += decoded.is.length)
		instruction_add(&sums, &decoded.is, decoded.operands);
	return sums;
}

void lsk_operands_add(struct lsk_operands *operands, const struct lsk_frame *frame,
		      uint64_t samples)
{
	const struct lsk_image *image = lsk_frame_site(frame)->function->binary->image;
	struct lsk_operands loop = { 0 };
	double weight;

	if (image && !frame->inexact)
		loop = range_read(image, range_around(image, frame->address));
	operands->samples += samples;
	if (!loop.samples) {
		operands->unread += samples;
		return;
	}
	weight = samples / loop.samples;
	operands->singles += weight * loop.singles;
	operands->doubles += weight * loop.doubles;
	operands->loads += weight * loop.loads;
	operands->load_bytes += weight * loop.load_bytes;
}
