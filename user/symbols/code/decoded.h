/* SPDX-License-Identifier: GPL-2.0 */
/* All that Zydis knows of an instruction. Only sources that without/zydis.c replaces may use it. */
#ifndef LSK_SYMBOLS_CODE_DECODED_H
#define LSK_SYMBOLS_CODE_DECODED_H

#include <Zydis/Zydis.h>

#include "symbols/elf/image.h"

struct lsk_decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool lsk_code_decode_operands(const struct lsk_image *image, uint64_t address,
			      struct lsk_decoded *instruction);
/* Faster, for only its mnemonic, its opcode, its length and its raw fields. */
bool lsk_code_decode_minimal(const struct lsk_image *image, uint64_t address,
			     ZydisDecodedInstruction *is);

#endif
