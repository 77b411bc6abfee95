// SPDX-License-Identifier: GPL-2.0
/*
 * Each round takes a random branch and loads from a random place in a table. With a table larger
 * than the caches memory holds it back most, and with a small one the branch does.
 */

#include <err.h>
#include <string.h>

#include "../workload.h"

#define ARGUMENTS "ROUNDS TABLE_KIB"

static LSK_NAMED uint64_t rounds_run(uint64_t rounds, const uint8_t *table, uint64_t mask)
{
	uint64_t state = 1;

	while (rounds--)
		state = lsk_random_branch_take(state + table[state >> 24 & mask]);
	return state;
}

int main(int argc, char **argv)
{
	uint64_t rounds, bytes;
	uint8_t *table;

	if (argc != 3)
		lsk_usage_exit(ARGUMENTS);
	rounds = lsk_amount_parse(argv[1], ARGUMENTS);
	bytes = lsk_amount_parse(argv[2], ARGUMENTS) << 10;
	if (!bytes || (bytes & (bytes - 1)))
		errx(2, "the table's size must be a power of two");
	table = malloc(bytes);
	if (!table)
		err(1, "malloc");
	memset(table, 2, bytes);
	rounds_run(rounds, table, bytes - 1);
	free(table);
	return 0;
}
