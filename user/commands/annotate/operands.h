/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the addresses in an instruction. */
#ifndef LSK_COMMANDS_ANNOTATE_OPERANDS_H
#define LSK_COMMANDS_ANNOTATE_OPERANDS_H

#include "symbols/code/syntax.h"
#include "symbols/variables.h"

/* Such as "lea 0x2e1a(%rip), %rdi  # 0x4040 <table>". Newly allocated. */
char *lsk_instruction_describe(const struct lsk_frame *frame, enum lsk_syntax syntax,
			       struct lsk_variables *variables);

#endif
