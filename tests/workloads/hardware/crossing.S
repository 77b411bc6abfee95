/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A graph whose block counts do not tell its edge counts. Each of ROUNDS rounds goes through
 * `left` or `right`, and then through `up` or `down`, so each of the four runs in half of them:
 *
 *			left -> up	left -> down	right -> up	right -> down
 *	no argument	3/8		1/8		1/8		3/8
 *	an argument	1/8		3/8		3/8		1/8
 *
 * `down` calls `spin`, whose loop makes 5 trips.
 */
#define ROUNDS 400000

	.text
	.globl _start
	.type _start, @function
_start:
	mov $6, %ebx
	cmpq $1, (%rsp)
	je 1f
	mov $2, %ebx
1:	mov $ROUNDS, %ecx
round:
	mov %ecx, %eax
	and $6, %eax
	test $1, %cl
	jnz right
left:
	cmp %ebx, %eax
left_to_down:
	jae down
up:
	inc %esi
	jmp next
right:
	cmp %ebx, %eax
right_to_up:
	jae up
down:
	call spin
next:
	dec %ecx
	jnz round
	mov $60, %eax
	xor %edi, %edi
	syscall
	.size _start, . - _start

	.type spin, @function
spin:
	mov $5, %edx
trip:
	dec %edx
	jnz trip
	ret
	.size spin, . - spin

	.section .note.GNU-stack, "", @progbits
