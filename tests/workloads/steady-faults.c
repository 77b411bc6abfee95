// SPDX-License-Identifier: GPL-2.0
/* One function takes a page fault after each short stretch of work, and then another takes none. */

#include <err.h>
#include <sys/mman.h>

#include "workload.h"

#define ARGUMENTS  "PAGES"
#define PAGE_BYTES 4096
#define STEPS	   5000

static inline __attribute__((always_inline)) uint64_t work(uint64_t value)
{
	for (int step = 0; step < STEPS; step++)
		value = ~(value / (value % 2 + 7));
	return value;
}

static LSK_NAMED uint64_t faulting(volatile uint8_t *memory, uint64_t pages)
{
	uint64_t value = pages;

	for (uint64_t page = 0; page < pages; page++) {
		value = work(value);
		memory[page * PAGE_BYTES] = value;
	}
	return value;
}

static LSK_NAMED uint64_t computing(uint64_t value, uint64_t rounds)
{
	while (rounds--)
		value = work(value);
	return value;
}

int main(int argc, char **argv)
{
	uint64_t pages;
	uint8_t *memory;

	if (argc != 2)
		lsk_usage_exit(ARGUMENTS);
	pages = lsk_amount_parse(argv[1], ARGUMENTS);
	memory = mmap(NULL, pages * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, pages * PAGE_BYTES, MADV_NOHUGEPAGE);
	*memory = computing(faulting(memory, pages), pages);
	return 0;
}
