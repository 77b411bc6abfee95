/* SPDX-License-Identifier: GPL-2.0 */
/*
 * known-loop N retires exactly 5 N + 132 instructions in user mode, of which 3 N + 16 are branches:
 * N calls, N returns, N + 15 conditional branches and one system call.
 */

#define MAX_DIGITS 12
#define SYS_WRITE 1
#define SYS_EXIT 60

	.text
	.globl	_start
	.type	_start, @function
_start:
	.cfi_startproc
	.cfi_undefined rip
	cmpq	$2, (%rsp)		/* 5 instructions, 1 branch */
	jne	.Lusage
	mov	16(%rsp), %rsi
	xor	%ebx, %ebx
	mov	$MAX_DIGITS, %ecx

	/* The same work however long the number is: 120 instructions, 12 branches. */
.Ldigit:
	movzbl	(%rsi), %eax
	sub	$'0', %eax
	imul	$10, %rbx, %rdx
	add	%rax, %rdx
	lea	1(%rsi), %rdi
	cmp	$9, %eax
	cmovbe	%rdx, %rbx
	cmovbe	%rdi, %rsi
	dec	%ecx
	jnz	.Ldigit

	cmpb	$0, (%rsi)		/* 4 instructions, 2 branches */
	jne	.Lusage
	test	%rbx, %rbx
	jz	.Lusage

.Lloop:
	call	step			/* with step: 5 instructions, 3 branches a round */
	dec	%rbx
	jnz	.Lloop

	mov	$SYS_EXIT, %eax		/* 3 instructions, 1 branch */
	xor	%edi, %edi
	syscall

.Lusage:
	mov	$SYS_WRITE, %eax
	mov	$2, %edi
	lea	.Ltext(%rip), %rsi
	mov	$.Ltext_end - .Ltext, %edx
	syscall
	mov	$SYS_EXIT, %eax
	syscall
	.cfi_endproc
	.size	_start, . - _start

	.globl	step
	.type	step, @function
step:
	.cfi_startproc
	add	%rbx, %rdx
	ret
	.cfi_endproc
	.size	step, . - step

	.section .rodata
.Ltext:
	.ascii	"Usage: known-loop ITERATIONS\n"
.Ltext_end:

	.section .note.GNU-stack, "", @progbits
