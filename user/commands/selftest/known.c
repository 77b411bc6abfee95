// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/known.h"

/* clang-format off */
#define LABEL(name)	".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define FUNCTION(name)	".p2align 6\n.type " #name ", @function\n" LABEL(name)
#define END(name)	".size " #name ", . - " #name "\n"

asm(".pushsection .text\n"

    FUNCTION(lsk_known_loop)
    LABEL(lsk_known_top)
    "	nop\n"
    "	nop\n"
    "	dec	%rdi\n"
    /* The load keeps the decrement from fusing with the branch, which would blur its address. */
    LABEL(lsk_known_load)
    "	mov	(%rsi), %rax\n"
    LABEL(lsk_known_branch)
    "	jnz	lsk_known_top\n"
    "	ret\n"
    END(lsk_known_loop)

    FUNCTION(lsk_known_middle)
    "	push	%rdi\n"
    "	push	%rsi\n"
    "	push	%rsi\n"
    "	call	*%rdx\n"
    "	pop	%rsi\n"
    "	mov	(%rsp), %rsi\n"
    "	mov	8(%rsp), %rdi\n"
    LABEL(lsk_known_middle_call)
    "	call	lsk_known_loop\n"
    "	add	$16, %rsp\n"
    "	ret\n"
    END(lsk_known_middle)

    FUNCTION(lsk_known_outer)
    "	push	%rax\n"
    LABEL(lsk_known_outer_call)
    "	call	lsk_known_middle\n"
    "	pop	%rax\n"
    "	ret\n"
    END(lsk_known_outer)

    FUNCTION(lsk_known_divide)
    "	mov	$-1, %rax\n"
    "	mov	$7, %ecx\n"
    "1:	xor	%edx, %edx\n"
    "	div	%rcx\n"
    "	not	%rax\n"
    "	dec	%rdi\n"
    "	jnz	1b\n"
    "	ret\n"
    END(lsk_known_divide)

    ".popsection\n");
/* clang-format on */
