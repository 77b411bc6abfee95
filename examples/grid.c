// SPDX-License-Identifier: GPL-2.0
/* The slow program of docs/tutorial.md: it adds up a grid in the wrong order. */
#include <stdio.h>
#include <string.h>

#define SIZE   2000
#define PASSES 4

static int cells[SIZE][SIZE];

static __attribute__((noinline)) long grid_sum(void)
{
	long sum = 0;

	for (int outer = 0; outer < SIZE; outer++) {
		for (int inner = 0; inner < SIZE; inner++)
			sum += cells[inner][outer];
	}
	return sum;
}

int main(void)
{
	long total = 0;

	memset(cells, 1, sizeof(cells));
	for (int pass = 0; pass < PASSES; pass++) {
		cells[pass][pass] = pass;
		total += grid_sum();
	}
	printf("%ld\n", total);
	return 0;
}
