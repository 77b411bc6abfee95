// SPDX-License-Identifier: GPL-2.0
/* Front-end bound: each pass runs 16,384 instructions, 160 KiB of code without a branch. */

#include "../workload.h"

static LSK_NAMED void body_run(void)
{
	asm volatile("	.rept	16384\n"
		     "	movabs	$0x0123456789abcdef, %%rax\n"
		     "	.endr\n"
		     :
		     :
		     : "rax");
}

int main(int argc, char **argv)
{
	for (uint64_t passes = lsk_amount_get(argc, argv, "PASSES"); passes; passes--)
		body_run();
	return 0;
}
