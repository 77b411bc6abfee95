/* SPDX-License-Identifier: GPL-2.0 */
/* What can be asked of a frame, a symbol or a stack. */
#ifndef LSK_SYMBOLS_FRAMES_H
#define LSK_SYMBOLS_FRAMES_H

#include "symbols/types.h"

/*
 * Such as "book.c:42" and "mov (%rax), %rax", or NULL. Slow the first time for each frame. The
 * line is the innermost; lsk_frame_srcline() has the one to show.
 */
const char *lsk_frame_source_line(const struct lsk_frame *frame);
const char *lsk_frame_instruction(const struct lsk_frame *frame);
/* Such as "main+0x47", or "libc.so.6+0x27189" without a symbol. Newly allocated. */
char *lsk_frame_format(const struct lsk_frame *frame);

/* The name, but for "[unknown]" its object's in brackets: for where no object is shown. */
const char *lsk_symbol_label(const struct lsk_symbol *symbol);
/* The name as perf shows it, which overloads and static functions may share. */
const char *lsk_symbol_brief_name(const struct lsk_symbol *symbol);
/* As the symbol table has it, with what sets it apart from another of that name. Newly allocated. */
char *lsk_symbol_format_mangled(const struct lsk_symbol *symbol);
/* For one without a name: if its file is stripped, the user is told at the end where to get names. */
void lsk_symbol_note_stripped(const struct lsk_symbol *symbol);
/* Whether @text is its name, its label, or a shorter or longer form of its name. */
bool lsk_symbol_is_called(const struct lsk_symbol *symbol, const char *text);

/* The root frame to show under a stack that is not whole, such as "[truncated]", or NULL. */
const char *lsk_stack_marker(const struct lsk_stack *stack);

#endif
