// SPDX-License-Identifier: GPL-2.0
/*
 * Drives CPU 0's modelled PMU by hand, for the conformance tests: what stock perf cannot show, and
 * the mistakes that it does not make. The arguments are steps, taken in order:
 *
 *	MSR		print it
 *	MSR=VALUE	write it; the value "ds" is the address of this program's own DS area
 *	ds.OFFSET=VALUE	change a word of that DS area
 *	rdpmc=SELECTOR	print that counter
 *	flags		print how often RDPMC changed the flags, which it must never do
 *	work		run ROUNDS marked loads, each between two readings of the TSC
 *	idle		let the CPU halt
 *	records		print, as JSON, how the marked loads' PEBS records differ from the truth
 *
 * "records" expects the memory, register and LBR groups, with one LBR.
 */

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#include "../model/control.h"

#define ROUNDS	1000
#define IDLE_US 50000

enum {
	DS_BASE = 4,
	DS_INDEX,
	DS_MAXIMUM,
	DS_THRESHOLD,
	DS_WORDS = 32
};

struct lsk_record {
	uint64_t format, ip, counters, tsc;
	uint64_t address, source, latency, tsx;
	uint64_t flags, next_ip, rax, rcx, rdx, rbx, others[12];
	uint64_t from, to, info;
};

extern const char marked_jump[], marked_load[], marked_next[];

static uint64_t debug_store[DS_WORDS];
static struct lsk_record records[4 * ROUNDS];
static uint64_t stamps[ROUNDS + 1];
static int msr_fd;

/* On real hardware these steps would corrupt the machine. */
static void model_require(void)
{
	static struct lsk_control control = { .op = LSK_CONTROL_MSRS };
	uint64_t leaf = LSK_CONTROL_LEAF, address = (uintptr_t)&control;

	asm volatile("cpuid" : "+a"(leaf), "+b"(address) : : "rcx", "rdx", "memory");
	if (control.status != LSK_CONTROL_DONE)
		errx(EXIT_FAILURE, "this runs only in the rig, on a CPU with a PMU model");
}

/* The DS area is in this process's memory, so no other may run on the CPU meanwhile. */
static void cpu_take(void)
{
	const struct sched_param priority = { .sched_priority = 1 };
	cpu_set_t only;

	if (mlockall(MCL_CURRENT))
		err(EXIT_FAILURE, "mlockall");
	model_require();

	CPU_ZERO(&only);
	CPU_SET(0, &only);
	if (sched_setaffinity(0, sizeof(only), &only) ||
	    sched_setscheduler(0, SCHED_FIFO, &priority))
		err(EXIT_FAILURE, "cannot take CPU 0");
	msr_fd = open("/dev/cpu/0/msr", O_RDWR);
	if (msr_fd < 0)
		err(EXIT_FAILURE, "/dev/cpu/0/msr");

	debug_store[DS_BASE] = (uintptr_t)records;
	debug_store[DS_INDEX] = (uintptr_t)records;
	debug_store[DS_MAXIMUM] = (uintptr_t)records + sizeof(records);
	debug_store[DS_THRESHOLD] = UINT64_MAX;
}

static __attribute__((noinline)) void work_run(void)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		stamps[round] = __rdtsc();
		asm volatile("marked_jump:	jmp	1f\n"
			     "		ud2\n"
			     "1:		nop\n"
			     "marked_load:	mov	(%[stamp]), %%rax\n"
			     "marked_next:	not	%%rbx\n"
			     "		not	%%rbx\n"
			     :
			     : [stamp] "r"(&stamps[round]), "b"(round)
			     : "rax", "memory");
	}
	stamps[ROUNDS] = __rdtsc();
}

static void flags_check(void)
{
	unsigned int changed = 0;

	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint8_t below;

		/* The jump starts a block whose flags come from another kind of instruction. */
		asm volatile("test %%eax, %%eax; jmp 1f; 1:"
			     "cmp %[half], %[round]; rdpmc; setb %[below]"
			     : [below] "=&r"(below)
			     : [round] "r"(round), [half] "i"(ROUNDS / 2), "c"(0)
			     : "rax", "rdx");
		changed += below != (round < ROUNDS / 2);
	}
	printf("%u\n", changed);
}

static void records_print(void)
{
	for (struct lsk_record *at = records; (uintptr_t)at < debug_store[DS_INDEX]; at++) {
		uint64_t round = at->rbx;

		if (at->format >> 48 != sizeof(*at))
			errx(EXIT_FAILURE, "a record has the format %#" PRIx64, at->format);
		if (at->next_ip != (uintptr_t)marked_next)
			continue;
		if (round >= ROUNDS)
			errx(EXIT_FAILURE, "a record has %#" PRIx64 " in RBX", round);
		printf("{\"round\": %" PRIu64 ", \"ip\": %" PRId64 ", \"address\": %" PRId64
		       ", \"rax\": %" PRId64 ", \"lbr\": %" PRId64
		       ", \"interrupted\": %d, \"since\": %" PRId64 ", \"until\": %" PRId64 "}\n",
		       round, (int64_t)(at->ip - (uintptr_t)marked_load),
		       (int64_t)(at->address - (uintptr_t)&stamps[round]),
		       (int64_t)(at->rax - stamps[round]),
		       (int64_t)(at->from - (uintptr_t)marked_jump), (int64_t)at->from < 0,
		       (int64_t)(at->tsc - stamps[round]), (int64_t)(stamps[round + 1] - at->tsc));
	}
}

static void step_take(const char *step)
{
	const char *equals = strchr(step, '=');
	uint64_t value = 0;

	if (equals)
		value = strcmp(equals, "=ds") ? strtoull(equals + 1, NULL, 0) :
						(uintptr_t)debug_store;

	if (!strcmp(step, "work")) {
		work_run();
	} else if (!strcmp(step, "flags")) {
		flags_check();
	} else if (!strcmp(step, "idle")) {
		usleep(IDLE_US);
	} else if (!strcmp(step, "records")) {
		records_print();
	} else if (!strncmp(step, "rdpmc=", 6)) {
		printf("%llu\n", __rdpmc((int)value));
	} else if (!strncmp(step, "ds.", 3)) {
		debug_store[strtoul(step + 3, NULL, 0) / sizeof(value) % DS_WORDS] = value;
	} else if (equals) {
		if (pwrite(msr_fd, &value, sizeof(value), strtol(step, NULL, 0)) < 0)
			err(EXIT_FAILURE, "%s", step);
	} else {
		if (pread(msr_fd, &value, sizeof(value), strtol(step, NULL, 0)) < 0)
			err(EXIT_FAILURE, "%s", step);
		printf("%" PRIu64 "\n", value);
	}
}

int main(int argc, char **argv)
{
	cpu_take();
	for (int i = 1; i < argc; i++)
		step_take(argv[i]);
	return EXIT_SUCCESS;
}
