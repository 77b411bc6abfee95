/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction as text, with the mnemonics that objdump and perf show. */
#ifndef LSK_SYMBOLS_CODE_SYNTAX_H
#define LSK_SYMBOLS_CODE_SYNTAX_H

#include "symbols/elf/image.h"

enum lsk_syntax {
	LSK_SYNTAX_ATT,
	LSK_SYNTAX_INTEL,
};

/* Each is newly allocated, or NULL. */
char *lsk_code_disassemble(const struct lsk_image *image, uint64_t address, enum lsk_syntax syntax);
char *lsk_code_disassemble_bytes(const uint8_t *code, size_t size, uint64_t address,
				 size_t *length);

/* The address in its RIP-relative operand, or 0. */
uint64_t lsk_code_data_address(const struct lsk_image *image, uint64_t address);

#endif
