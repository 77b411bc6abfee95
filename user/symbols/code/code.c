// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/code.h"

#include "symbols/code/decoded.h"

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

bool lsk_code_decode_minimal(const struct lsk_image *image, uint64_t address,
			     ZydisDecodedInstruction *is)
{
	ZydisDecoder decoder = decoder_make(image_is_32_bit(image));
	size_t size;
	const uint8_t *code = lsk_image_code(image, address, &size);

	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return code && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, is));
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
