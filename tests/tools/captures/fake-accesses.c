// SPDX-License-Identifier: GPL-2.0
/* Writes a capture of loads and stores to its own variables, as Ice Lake's PEBS reports them. */
#include "base/memory.h"
#include "support/c/capture.h"
#include "workloads/workload.h"

#define PID 7

enum slot {
	LOAD,
	STORE
};

enum source {
	L1 = 1,
	L2 = 3,
	HITM = 7,
	DRAM = 0xa,
	TLB_MISS = 0x10,
	LOCKED = 0x20,
};

static _Alignas(4096) char book[2 * 4096];
static _Alignas(64) uint64_t counters[8], lock[8], handed_on[8], moved[8], only_read[8];
static const char constants[] = "in another segment";

static struct lsk_fake *fake;
static int cpu;
static uint32_t pid = PID, tid = PID;

static LSK_NAMED void access_add(enum slot slot, const void *address, uint64_t source,
				 uint64_t latency)
{
	static uint64_t now;
	struct {
		struct lsk_record_pebs batch;
		uint64_t words[8];
	} record = {
		{ { .type = LSK_RECORD_PEBS, .arg = 1 }, ++now, pid, tid },
		{ (uint64_t)sizeof(record.words) << 48 | 1, (uintptr_t)access_add, 1 << slot, now,
		  (uintptr_t)address, source, latency },
	};

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}

static void thread_become(int thread)
{
	cpu = thread;
	tid = PID + thread;
}

static void sharing_add(void)
{
	for (int round = 0; round < 10; round++) {
		thread_become(round % 2);
		access_add(STORE, &counters[round % 2], 0, 0);
		access_add(LOAD, lock, HITM | LOCKED, 100);
		access_add(LOAD, only_read, L2, 40);
		/* One thread that changes CPU shares nothing. */
		tid = PID;
		access_add(STORE, moved, 0, 0);
		/* Nor do two processes that use the same address. */
		pid = tid = PID + 2 + round % 2;
		access_add(STORE, (void *)0x1000, L1, 0);
		pid = PID;
	}
	thread_become(0);
	access_add(STORE, handed_on, L1, 0);
	thread_become(1);
	access_add(LOAD, handed_on, L2, 40);
}

int main(int argc, char **argv)
{
	void *heap = lsk_alloc(8);

	if (argc != 2 && argc != 3)
		lsk_usage_exit("FILE [DESCRIPTION]");
	fake = lsk_fake_new(argv[1], 2);
	lsk_fake_describe(
		fake,
		"{'events': [{'name': 'mem-loads', 'slot': 0, 'config': 461, 'precise': 2, 'period': 10},"
		"{'name': 'mem-stores', 'slot': 1, 'config': 33488, 'precise': 2, 'period': 1000}]}");
	if (argv[2])
		lsk_fake_describe(fake, argv[2]);
	lsk_fake_comm(fake, 0, PID, PID, "engine", true);
	lsk_fake_mmap_self(fake, 0, PID);
	lsk_fake_fork(fake, 0, PID, PID + 1, PID);

	for (size_t at = 0; at < sizeof(book); at += 1024)
		access_add(LOAD, &book[at], DRAM | TLB_MISS, 300);
	access_add(LOAD, &book[8], L1, 32);
	access_add(LOAD, &constants[3], L1, 63);
	access_add(LOAD, heap, L1, 64);
	access_add(LOAD, (void *)0xffff888000001000, L1, 1);
	sharing_add();

	lsk_fake_finish(fake, true);
	lsk_fake_free(fake);
	free(heap);
	return 0;
}
