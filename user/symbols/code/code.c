// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/code.h"

#include "symbols/code/decoded.h"

#define MODRM_SP 4

static bool image_is_32_bit(const struct lsk_image *image)
{
	return gelf_getclass(image->elf) == ELFCLASS32;
}

static ZydisDecoder decoder_make(bool is_32_bit)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return decoder;
}

bool lsk_code_decode_operands(const struct lsk_image *image, uint64_t address,
			      struct lsk_decoded *instruction)
{
	ZydisDecoder decoder = decoder_make(image_is_32_bit(image));
	size_t size;
	const uint8_t *code = lsk_image_code(image, address, &size);

	return code && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction->is,
							   instruction->operands));
}

/* Operands take as long again to decode, and only these few matter to the flow. */
static bool instruction_skim(const ZydisDecoder *decoder, const uint8_t *code, size_t size,
			     struct lsk_decoded *instruction)
{
	ZydisDecodedInstruction *is = &instruction->is;
	ZydisDecoderContext context;

	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, &context, code, size, is)))
		return false;
	if (is->mnemonic == ZYDIS_MNEMONIC_ADD || is->mnemonic == ZYDIS_MNEMONIC_JMP ||
	    (is->mnemonic == ZYDIS_MNEMONIC_MOV &&
	     (is->raw.modrm.reg == MODRM_SP || is->raw.modrm.rm == MODRM_SP)))
		return ZYAN_SUCCESS(ZydisDecoderDecodeOperands(
			decoder, &context, is, instruction->operands, is->operand_count));
	is->operand_count = 0;
	return true;
}

static enum lsk_control control_of(const ZydisDecodedInstruction *is)
{
	switch (is->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return LSK_CONTROL_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return LSK_CONTROL_CALL;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return LSK_CONTROL_SYSTEM;
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
		return LSK_CONTROL_TRAP;
	default:
		break;
	}
	if (is->meta.category == ZYDIS_CATEGORY_RET)
		return LSK_CONTROL_RETURN;
	/* Zydis also files XEND here, which has no target. */
	if (is->meta.category == ZYDIS_CATEGORY_COND_BR && is->raw.imm[0].is_relative)
		return LSK_CONTROL_CONDITIONAL;
	return LSK_CONTROL_NONE;
}

bool lsk_code_decode_bytes(const uint8_t *code, size_t size, uint64_t address, bool is_32_bit,
			   struct lsk_instruction *instruction)
{
	ZydisDecoder decoder = decoder_make(is_32_bit);
	ZydisDecodedInstruction is;

	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &is)))
		return false;
	*instruction = (struct lsk_instruction){
		.address = address,
		.target =
			is.raw.imm[0].is_relative ? address + is.length + is.raw.imm[0].value.s : 0,
		.control = control_of(&is),
		.length = is.length,
		.far = is.meta.category == ZYDIS_CATEGORY_SYSRET ||
		       (is.meta.category == ZYDIS_CATEGORY_RET &&
			is.mnemonic != ZYDIS_MNEMONIC_RET) ||
		       (is.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR &&
			control_of(&is) != LSK_CONTROL_SYSTEM),
	};
	return true;
}

bool lsk_code_decode(const struct lsk_image *image, uint64_t address,
		     struct lsk_instruction *instruction)
{
	size_t size;
	const uint8_t *code = lsk_image_code(image, address, &size);

	return code &&
	       lsk_code_decode_bytes(code, size, address, image_is_32_bit(image), instruction);
}

static ZydisRegister operand_register(const struct lsk_decoded *instruction, int i)
{
	const ZydisDecodedOperand *operand = &instruction->operands[i];

	return i < instruction->is.operand_count && operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       operand->reg.value :
		       ZYDIS_REGISTER_NONE;
}

/* As longjmp and the unwinder do. An epilogue takes its stack pointer from %rbp. */
static bool instruction_switches_stack(const struct lsk_decoded *instruction)
{
	return instruction->is.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       operand_register(instruction, 0) == ZYDIS_REGISTER_RSP &&
	       operand_register(instruction, 1) != ZYDIS_REGISTER_RBP;
}

/* A switch statement adds a table's entry to its base, and so stays inside the function. */
static bool jump_is_switch(const struct lsk_decoded *jump, ZydisRegister just_added)
{
	return (jump->is.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) ||
	       (just_added != ZYDIS_REGISTER_NONE && operand_register(jump, 0) == just_added);
}

bool lsk_flow_read(struct lsk_flow *flow, const struct lsk_image *image, uint64_t start,
		   uint64_t end)
{
	ZydisRegister just_added = ZYDIS_REGISTER_NONE;
	struct lsk_decoded instruction;
	ZydisDecoder decoder = decoder_make(image_is_32_bit(image));
	bool switches_stack = false;
	size_t size = 0;
	const uint8_t *code = lsk_image_code(image, start, &size);

	for (uint64_t at = start;
	     code && at < end &&
	     instruction_skim(&decoder, code + (at - start), size - (at - start), &instruction);
	     at += instruction.is.length) {
		struct lsk_transfer transfer = { .from = at, .next = at + instruction.is.length };
		ZydisInstructionCategory category = instruction.is.meta.category;

		if (instruction.is.raw.imm[0].is_relative)
			transfer.to = transfer.next + instruction.is.raw.imm[0].value.s;

		if (category == ZYDIS_CATEGORY_CALL)
			lsk_vec_push(&flow->calls, transfer);
		else if (transfer.to && (transfer.to < start || transfer.to >= end))
			lsk_vec_push(&flow->jumps, transfer);
		else if (category == ZYDIS_CATEGORY_UNCOND_BR && !transfer.to)
			flow->jumps_anywhere |= !jump_is_switch(&instruction, just_added);

		switches_stack |= instruction_switches_stack(&instruction);
		just_added = instruction.is.mnemonic == ZYDIS_MNEMONIC_ADD ?
				     operand_register(&instruction, 0) :
				     ZYDIS_REGISTER_NONE;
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

bool lsk_code_is_return(const struct lsk_image *image, uint64_t address)
{
	struct lsk_decoded instruction;

	return lsk_code_decode_operands(image, address, &instruction) &&
	       instruction.is.mnemonic == ZYDIS_MNEMONIC_RET;
}

bool lsk_code_is_nop(const struct lsk_image *image, uint64_t address)
{
	struct lsk_decoded instruction;

	return lsk_code_decode_operands(image, address, &instruction) &&
	       instruction.is.mnemonic == ZYDIS_MNEMONIC_NOP;
}
