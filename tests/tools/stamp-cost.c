// SPDX-License-Identifier: GPL-2.0
/* Prints the TSC ticks of a bare rdtsc and store, of a stamp, a fenced one, and one that is off. */
#include <err.h>
#include <stdio.h>

#include <lowskid/stamp.h>

#include "commands/tail/statistics.h"

#define BATCH  16384
#define ROUNDS 2001

enum {
	BARE,
	PLAIN,
	FENCED,
	OFF,
	WAYS
};

/* Both go through a ring of the same size, as a program would. */
static uint64_t bare[LSK_STAMP_DEFAULT_SLOTS];

static __attribute__((noinline)) void bare_run(uint64_t first)
{
	for (uint64_t id = first; id < first + BATCH; id++)
		*(volatile uint64_t *)&bare[id % LSK_STAMP_DEFAULT_SLOTS] = lsk_stamp_now();
}

static __attribute__((noinline)) void plain_run(struct lsk_stamper *stamper, uint64_t first)
{
	for (uint64_t id = first; id < first + BATCH; id++)
		lsk_stamp(stamper, id, 0);
}

static __attribute__((noinline)) void fenced_run(struct lsk_stamper *stamper, uint64_t first)
{
	for (uint64_t id = first; id < first + BATCH; id++)
		lsk_stamp_fenced(stamper, id, 0);
}

int main(void)
{
	struct lsk_stamper *stamper = lsk_stamper_open(&(struct lsk_stamp_config){ .stages = "a" });
	static uint64_t ticks[WAYS][ROUNDS];
	struct lsk_stamp_ring *ring;

	if (!stamper)
		err(1, "cannot open a stamper");
	ring = lsk_stamp_writer_ring(stamper->writer);
	ring->state |= LSK_STAMP_RECORDING;

	/* The ways take turns, so that a change in the machine's speed meets them all. */
	for (uint64_t round = 0; round < ROUNDS * WAYS; round++) {
		int way = round % WAYS;
		uint64_t start;

		ring->tail = ring->head;
		lsk_stamper_enable(stamper, way != OFF);
		start = lsk_stamp_now_fenced();
		if (way == BARE)
			bare_run(round * BATCH / WAYS);
		else
			(way == FENCED ? fenced_run : plain_run)(stamper, round * BATCH);
		ticks[way][round / WAYS] = lsk_stamp_now_fenced() - start;
	}
	if (ring->head != 2ULL * ROUNDS * BATCH || ring->dropped)
		errx(1, "the stamps were not all written");

	for (int way = 0; way < WAYS; way++)
		printf("%.2f%c", (double)lsk_values_percentile(ticks[way], ROUNDS, 50) / BATCH,
		       way == WAYS - 1 ? '\n' : ' ');
	return 0;
}
