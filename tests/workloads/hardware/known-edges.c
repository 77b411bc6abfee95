// SPDX-License-Identifier: GPL-2.0
/*
 * A function whose every edge has a known count. "straight" and "crossed" run each of its blocks
 * equally often, by different edges:
 *
 *            straight  crossed
 *   A to C     7/8       1/8
 *   A to D     1/8       7/8
 *   B to C     1/8       7/8
 *   B to D     7/8       1/8
 *
 * With "edges" or "blocks" last, it prints the counts instead of running.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "../workload.h"

#define USAGE	   "straight|crossed PAIRS [edges|blocks]"
#define MULTIPLIER 0x5851f42d4c957f2dULL

/*
 * Rounds come in pairs that draw the same number, and go one through A and one through B. Its top
 * three bits choose the rare way on, the next three the inner loop's trips, and two more a case.
 */
void walk(uint64_t rounds, uint64_t crossed, uint64_t multiplier);
asm(".text\n"
    ".globl walk\n"
    ".type walk, @function\n"
    "walk:		mov	$1, %r8d\n"
    ".Ltop:		mov	%r8, %rax\n"
    "		shr	$61, %rax\n"
    "		sete	%al\n"
    "		xor	%sil, %al\n"
    "		test	$1, %dil\n"
    ".Ltop_end:	jnz	.Lb\n"
    ".La:		test	%al, %al\n"
    ".La_end:	jnz	.Ld\n"
    ".Lc:		mov	%r8, %rcx\n"
    "		shr	$58, %rcx\n"
    "		and	$7, %ecx\n"
    ".Lc_end:	inc	%ecx\n"
    ".Linner:	dec	%ecx\n"
    ".Linner_end:	jnz	.Linner\n"
    ".Lleave:	jmp	.Ljoin\n"
    ".Lb:		test	%al, %al\n"
    ".Lb_end:	jnz	.Lc\n"
    ".Ld:		mov	%r8, %rcx\n"
    "		shr	$56, %rcx\n"
    "		and	$3, %ecx\n"
    "		lea	.Lcases(%rip), %r9\n"
    "		movslq	(%r9, %rcx, 4), %rcx\n"
    "		add	%r9, %rcx\n"
    ".Ld_end:	jmp	*%rcx\n"
    ".Lcall:	call	walk_leaf\n"
    ".Lcall_end:	nop\n"
    ".Ljoin:	test	$1, %dil\n"
    ".Ljoin_end:	jz	.Lnext\n"
    ".Ldraw:	imul	%rdx, %r8\n"
    ".Ldraw_end:	inc	%r8\n"
    ".Lnext:	dec	%rdi\n"
    ".Lnext_end:	jnz	.Ltop\n"
    "		ret\n"
    ".size walk, . - walk\n"
    ".type walk_leaf, @function\n"
    "walk_leaf:	ret\n"
    ".size walk_leaf, . - walk_leaf\n"
    ".section .rodata\n"
    ".Lcases: .long .Lcall - .Lcases, .Ljoin - .Lcases, .Ljoin - .Lcases, .Ljoin - .Lcases\n"
    "walk_places: .long .Ltop - walk, .Ltop_end - walk, .La - walk, .La_end - walk, .Lb - walk\n"
    "	.long .Lb_end - walk, .Lc - walk, .Lc_end - walk, .Linner - walk, .Linner_end - walk\n"
    "	.long .Lleave - walk, .Ld - walk, .Ld_end - walk, .Lcall - walk, .Lcall_end - walk\n"
    "	.long .Ljoin - walk, .Ljoin_end - walk, .Ldraw - walk, .Ldraw_end - walk, .Lnext - walk\n"
    "	.long .Lnext_end - walk, walk_leaf - walk\n"
    ".text\n");

/* clang-format off */
enum place {
	TOP, TOP_END, A, A_END, B, B_END, C, C_END, INNER, INNER_END, LEAVE, D, D_END, CALL,
	CALL_END, JOIN, JOIN_END, DRAW, DRAW_END, NEXT, NEXT_END, LEAF, PLACES
};
/* clang-format on */

extern const uint32_t walk_places[PLACES];
static uint64_t counts[PLACES][PLACES];

static void round_count(uint64_t round, bool crossed, uint64_t number)
{
	bool through_b = round & 1, swaps = !(number >> 61) != crossed;
	bool through_c = through_b == swaps;

	counts[TOP_END][through_b ? B : A]++;
	counts[through_b ? B_END : A_END][through_c ? C : D]++;
	if (through_c) {
		counts[C_END][INNER]++;
		counts[INNER_END][INNER] += number >> 58 & 7;
		counts[INNER_END][LEAVE]++;
		counts[LEAVE][JOIN]++;
	} else if (number >> 56 & 3) {
		counts[D_END][JOIN]++;
	} else {
		counts[D_END][CALL]++;
		counts[CALL][LEAF]++;
		counts[LEAF][CALL_END]++;
		counts[CALL_END][JOIN]++;
	}
	counts[JOIN_END][through_b ? DRAW : NEXT]++;
	counts[DRAW_END][NEXT] += through_b;
	counts[NEXT_END][TOP] += round > 1;
}

static void place_print(enum place place)
{
	if (place == LEAF)
		printf("walk_leaf+0x0 ");
	else
		printf("walk+0x%" PRIx32 " ", walk_places[place]);
}

static void counts_print(bool edges)
{
	for (enum place to = 0; to < PLACES; to++) {
		uint64_t arrivals = 0;

		for (enum place from = 0; from < PLACES; from++) {
			arrivals += counts[from][to];
			if (!edges || !counts[from][to])
				continue;
			place_print(from);
			place_print(to);
			printf("%" PRIu64 "\n", counts[from][to]);
		}
		if (!edges && arrivals) {
			place_print(to);
			printf("%" PRIu64 "\n", arrivals);
		}
	}
}

int main(int argc, char **argv)
{
	uint64_t rounds, number = 1;
	bool crossed;

	if (argc != 3 && argc != 4)
		lsk_usage_exit(USAGE);
	crossed = strcmp(argv[1], "crossed") == 0;
	rounds = 2 * lsk_amount_parse(argv[2], USAGE);
	if (argc == 3) {
		walk(rounds, crossed, MULTIPLIER);
		return 0;
	}
	for (uint64_t round = rounds; round; round--) {
		round_count(round, crossed, number);
		if (round & 1)
			number = number * MULTIPLIER + 1;
	}
	counts_print(strcmp(argv[3], "edges") == 0);
	return 0;
}
