// SPDX-License-Identifier: GPL-2.0
/*
 * A function's calls and the jumps that leave it. Decoding all of it takes a third of a flame graph
 * of a large program. But what matters here follows from the bytes before an instruction's
 * displacement and immediate, and few such beginnings make up most code, so each is decoded once.
 */
#include <string.h>

#include "base/containers/map.h"
#include "symbols/code/code.h"
#include "symbols/code/decoded.h"

#define LONG_SLOTS (1U << 14)

#define MOD_REGISTER	   3
#define RSP_NUMBER	   4
#define OPCODE_MOVE_TO_RSP 0xbc

enum kind {
	KIND_OTHER, /* Which includes the direct jumps. */
	KIND_CALL,
	KIND_INDIRECT_JUMP,
	KIND_STACK_SWITCH,
};

/* One word, so that threads can share the tables without a lock. All zeroes is none. */
union skim {
	struct {
		uint32_t first_bytes;
		uint8_t length;
		uint8_t kind;
		uint8_t distance_bytes; /* Of a direct branch, which ends in them. */
	};
	uint64_t word;
};

/* For 64-bit code: those that the first two bytes settle, and those that the first four do. */
static union skim short_skims[UINT16_MAX + 1], long_skims[LONG_SLOTS];

static ZydisRegister operand_register(const struct lsk_decoded *instruction, int i)
{
	const ZydisDecodedOperand *operand = &instruction->operands[i];

	return i < instruction->is.operand_count && operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       operand->reg.value :
		       ZYDIS_REGISTER_NONE;
}

/*
 * As longjmp and the unwinder do. An epilogue takes its stack pointer from %rbp, and code that has
 * aligned the stack takes it from there.
 */
static bool move_switches_stack(const struct lsk_image *image, uint64_t address)
{
	struct lsk_decoded move;
	const ZydisDecodedOperand *from = &move.operands[1];

	if (!lsk_code_decode_operands(image, address, &move) ||
	    operand_register(&move, 0) != ZYDIS_REGISTER_RSP)
		return false;
	if (from->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return from->mem.base != ZYDIS_REGISTER_RSP;
	return operand_register(&move, 1) != ZYDIS_REGISTER_RBP;
}

static enum kind kind_of(const struct lsk_image *image, uint64_t address,
			 const ZydisDecodedInstruction *is)
{
	bool may_name_rsp = is->raw.modrm.reg == RSP_NUMBER ||
			    (is->raw.modrm.mod == MOD_REGISTER && is->raw.modrm.rm == RSP_NUMBER) ||
			    is->opcode == OPCODE_MOVE_TO_RSP;

	if (is->mnemonic == ZYDIS_MNEMONIC_CALL)
		return KIND_CALL;
	if (is->mnemonic == ZYDIS_MNEMONIC_JMP && !is->raw.imm[0].is_relative)
		return KIND_INDIRECT_JUMP;
	if (is->mnemonic == ZYDIS_MNEMONIC_MOV && may_name_rsp &&
	    move_switches_stack(image, address))
		return KIND_STACK_SWITCH;
	return KIND_OTHER;
}

/* @settled_by gets the number of bytes on which the result depends. */
static union skim skim_decode(const struct lsk_image *image, uint64_t address, size_t *settled_by)
{
	union skim skim = { .word = 0 };
	ZydisDecodedInstruction is;

	*settled_by = SIZE_MAX;
	if (!lsk_code_decode_minimal(image, address, &is))
		return skim;
	*settled_by = is.length;
	if (is.raw.imm[0].size)
		*settled_by = is.raw.imm[0].offset;
	if (is.raw.disp.size)
		*settled_by = is.raw.disp.offset;
	skim.length = is.length;
	skim.kind = kind_of(image, address, &is);
	skim.distance_bytes = is.raw.imm[0].is_relative ? is.raw.imm[0].size / 8 : 0;
	return skim;
}

/* @code has at least four bytes. */
static union skim skim_recall(const struct lsk_image *image, uint64_t address, const uint8_t *code)
{
	union skim *by_two, *by_four, skim;
	uint32_t first_bytes;
	size_t settled_by;

	memcpy(&first_bytes, code, sizeof(first_bytes));
	by_two = &short_skims[(uint16_t)first_bytes];
	skim.word = __atomic_load_n(&by_two->word, __ATOMIC_RELAXED);
	if (skim.length)
		return skim;
	by_four = &long_skims[lsk_hash_u64(first_bytes) % LONG_SLOTS];
	skim.word = __atomic_load_n(&by_four->word, __ATOMIC_RELAXED);
	if (skim.length && skim.first_bytes == first_bytes)
		return skim;

	skim = skim_decode(image, address, &settled_by);
	skim.first_bytes = first_bytes;
	if (settled_by <= sizeof(first_bytes))
		__atomic_store_n(settled_by <= sizeof(uint16_t) ? &by_two->word : &by_four->word,
				 skim.word, __ATOMIC_RELAXED);
	return skim;
}

/* The signed number in the @bytes before @end. */
static int64_t distance_read(const uint8_t *end, unsigned int bytes)
{
	uint64_t raw = 0;

	memcpy((uint8_t *)&raw + sizeof(raw) - bytes, end - bytes, bytes);
	return (int64_t)raw >> 8 * (sizeof(raw) - bytes);
}

/* A switch statement adds a table's entry to its base, and so stays inside the function. */
static bool jump_is_switch(const struct lsk_image *image, uint64_t address, uint64_t previous)
{
	struct lsk_decoded jump, sum;

	if (!lsk_code_decode_operands(image, address, &jump))
		return false;
	if (jump.is.attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return true;
	return lsk_code_decode_operands(image, previous, &sum) &&
	       sum.is.mnemonic == ZYDIS_MNEMONIC_ADD &&
	       operand_register(&sum, 0) != ZYDIS_REGISTER_NONE &&
	       operand_register(&sum, 0) == operand_register(&jump, 0);
}

bool lsk_flow_read(struct lsk_flow *flow, const struct lsk_image *image, uint64_t start,
		   uint64_t end)
{
	bool is_64_bit = gelf_getclass(image->elf) != ELFCLASS32, switches_stack = false;
	size_t left = 0, unused;
	const uint8_t *code = lsk_image_code(image, start, &left);

	for (uint64_t at = start, previous = start; code && at < end;) {
		union skim skim = is_64_bit && left >= sizeof(skim.first_bytes) ?
					  skim_recall(image, at, code) :
					  skim_decode(image, at, &unused);
		struct lsk_transfer transfer = { .from = at, .next = at + skim.length };

		if (!skim.length || skim.length > left)
			break;
		code += skim.length;
		left -= skim.length;
		if (skim.distance_bytes)
			transfer.to = transfer.next + distance_read(code, skim.distance_bytes);

		if (skim.kind == KIND_CALL)
			lsk_vec_push(&flow->calls, transfer);
		else if (transfer.to && (transfer.to < start || transfer.to >= end))
			lsk_vec_push(&flow->jumps, transfer);
		else if (skim.kind == KIND_INDIRECT_JUMP)
			flow->jumps_anywhere |= !jump_is_switch(image, at, previous);
		switches_stack |= skim.kind == KIND_STACK_SWITCH;
		previous = at;
		at = transfer.next;
	}
	if (switches_stack)
		flow->jumps_anywhere = false;
	return true;
}

void lsk_flow_free(struct lsk_flow *flow)
{
	lsk_vec_free(&flow->calls);
	lsk_vec_free(&flow->jumps);
}
