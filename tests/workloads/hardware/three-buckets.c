// SPDX-License-Identifier: GPL-2.0
/* Takes turns between three functions, each with another Top-Down bucket on top, or runs one alone. */

#include <string.h>

#include "../workload.h"

#define ARGUMENTS "TURNS [divide|guess|fetch]"

static LSK_NAMED uint64_t divide(uint64_t value)
{
	for (int step = 0; step < 40000; step++)
		value = ~(value / (value % 2 + 7));
	return value;
}

static LSK_NAMED uint64_t guess(uint64_t state)
{
	for (int step = 0; step < 60000; step++)
		state = lsk_random_branch_take(state);
	return state;
}

/* 47 KiB of code without a branch, which is too much for L1 and little for L2. */
static LSK_NAMED uint64_t fetch(uint64_t value)
{
	for (int pass = 0; pass < 70; pass++)
		asm volatile(".rept 4800; movabs $0x0123456789abcdef, %%rdx; .endr" : : : "rdx");
	return value;
}

static const struct {
	const char *name;
	uint64_t (*run)(uint64_t state);
} functions[] = { { "divide", divide }, { "guess", guess }, { "fetch", fetch } };

int main(int argc, char **argv)
{
	uint64_t turns, state = 1;

	if (argc != 2 && argc != 3)
		lsk_usage_exit(ARGUMENTS);
	for (turns = lsk_amount_parse(argv[1], ARGUMENTS); turns; turns--) {
		for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++) {
			if (!argv[2] || strcmp(argv[2], functions[i].name) == 0)
				state = functions[i].run(state + turns);
		}
	}
	return 0;
}
