// SPDX-License-Identifier: GPL-2.0
/* Bad speculation: one branch a round, labelled random_branch, follows a pseudo-random bit. */

#include "../workload.h"

static LSK_NAMED void branches_take(uint64_t rounds)
{
	uint64_t state = 1;

	while (rounds--) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;

		/* In C, the compiler would be free to use a conditional move. */
		asm volatile("	test	%[state], %[state]\n"
			     "	.globl	random_branch\n"
			     "random_branch:\n"
			     "	js	1f\n"
			     "	nop\n"
			     "1:\n"
			     :
			     : [state] "r"(state));
	}
}

int main(int argc, char **argv)
{
	branches_take(lsk_amount_get(argc, argv, "ROUNDS"));
	return 0;
}
