// SPDX-License-Identifier: GPL-2.0
/*
 * Single-steps some compiled code of its own and of the C library, and writes the capture that
 * sampling it with 32 LBRs would give. It prints, as JSON, what really ran.
 *
 * An instruction takes one cycle and a division 40. A conditional branch is predicted to do what
 * it did last.
 */
#include <err.h>
#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include <Zydis/Zydis.h>

#include <lowskid/netlink.h>

#include "base/containers/vec.h"
#include "format/event.h"
#include "support/c/capture.h"
#include "support/c/random.h"
#include "workloads/workload.h"

#define DEPTH	  32
#define STEPS_MAX (1U << 20)
#define TRAP_FLAG 0x100
#define PID	  7
#define USAGE	  "FILE EVENT PERIOD [DESCRIPTION]"

static uintptr_t steps[STEPS_MAX];
static volatile size_t nr_steps;
static volatile bool stepping;
static volatile uint64_t sink;
static jmp_buf escape;

static LSK_NAMED void nest(int rounds, int outer, int inner)
{
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < outer; i++) {
			for (int j = 0; j < inner; j++)
				sink = j; /* The innermost loop. */
		}
	}
}

static LSK_NAMED void divide(int rounds)
{
	for (int i = 1; i <= rounds; i++)
		sink = sink / i + 1;
}

static LSK_NAMED void dispatch(int rounds)
{
	uint64_t seed = 1;

	while (rounds--) {
		switch (lsk_random_below(&seed, 8)) {
		case 0:
			sink += 3;
			/* fall through */
		case 1:
			sink ^= 5;
			break;
		case 2:
			sink <<= 1;
			break;
		case 3:
			sink *= 7;
			break;
		case 4:
			sink = ~sink;
			break;
		case 5:
			sink--;
		}
	}
}

static LSK_NAMED void recurse(int depth)
{
	for (int i = 0; depth && i < 2; i++)
		recurse(depth - 1);
	sink = depth;
}

static LSK_NAMED void leave_often(int round)
{
	if (round % 4)
		longjmp(escape, 1);
}

static LSK_NAMED void leak(int round)
{
	leave_often(round);
	sink = round;
}

static LSK_NAMED int compare(const void *left, const void *right)
{
	return LSK_COMPARE(*(const int *)left, *(const int *)right);
}

static LSK_NAMED void work(void)
{
	int numbers[100];

	nest(20, 12, 9);
	divide(2000);
	dispatch(600);
	recurse(7);
	for (volatile int round = 0; round < 120; round++) {
		if (!setjmp(escape))
			leak(round);
	}
	for (size_t i = 0; i < LSK_ARRAY_SIZE(numbers); i++)
		numbers[i] = lsk_hash_u64(i) % 1000;
	qsort(numbers, LSK_ARRAY_SIZE(numbers), sizeof(*numbers), compare);
}

static void trap_handle(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal;
	(void)info;
	registers[REG_EFL] &= ~TRAP_FLAG;
	if (!stepping || nr_steps == STEPS_MAX)
		return;
	registers[REG_EFL] |= TRAP_FLAG;
	/* A REP instruction traps at each repeat. */
	if (!nr_steps || steps[nr_steps - 1] != (uintptr_t)registers[REG_RIP])
		steps[nr_steps++] = registers[REG_RIP];
}

static void work_step(void)
{
	/* Once unseen, so that the loader has bound every call. */
	work();
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = trap_handle, .sa_flags = SA_SIGINFO }, NULL);
	stepping = true;
	raise(SIGTRAP);
	work();
	stepping = false;
}

struct machine {
	struct lsk_fake *fake;
	const char *event;
	uint64_t period;
	uint64_t counter;
	uint64_t cycles; /* Since the last taken branch. */
	struct lsk_branch lbr[DEPTH];
	struct lsk_map last_taken;
	json_t *truth;
};

/* Its object, and where objdump has it. */
static char *place_name(uintptr_t address)
{
	struct link_map *map;
	Dl_info info;

	if (!dladdr1((void *)address, &info, (void **)&map, RTLD_DL_LINKMAP))
		errx(1, "%#lx is in no object", address);
	return lsk_format("%s:0x%lx", *map->l_name ? "lib" : "own", address - map->l_addr);
}

static void truth_add(struct machine *machine, const char *kind, uintptr_t from, uintptr_t to)
{
	static struct lsk_map names;
	json_t *counts = json_object_get(machine->truth, kind);
	const char *ends[2] = { 0 };
	char *key;

	for (int i = 0; i < 2 && (i ? to : from); i++) {
		struct lsk_map_entry *entry = lsk_map_insert(&names, i ? to : from);

		ends[i] = entry->pointer = entry->pointer ?: place_name(i ? to : from);
	}
	key = lsk_format("%s%s%s", ends[0], to ? " " : "", ends[1] ?: "");
	json_object_set_new(counts, key,
			    json_integer(json_integer_value(json_object_get(counts, key)) + 1));
	free(key);
}

static void branch_take(struct machine *machine, uintptr_t from, uintptr_t to, bool wrong)
{
	memmove(machine->lbr + 1, machine->lbr, (DEPTH - 1) * sizeof(*machine->lbr));
	machine->lbr[0] =
		(struct lsk_branch){ from, to,
				     machine->cycles | (wrong ? LSK_BRANCH_INFO_MISPREDICT : 0) };
	machine->cycles = 0;
	truth_add(machine, "taken", from, to);
	if (wrong)
		truth_add(machine, "mispredicted", from, 0);
}

static void step_retire(struct machine *machine, size_t step)
{
	uintptr_t ip = steps[step], next = steps[step + 1];
	ZydisDecodedInstruction is;
	ZydisDecoder decoder;
	bool taken, wrong = false;
	uint64_t cycles;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, (const void *)ip,
							ZYDIS_MAX_INSTRUCTION_LENGTH, &is)))
		errx(1, "cannot decode the instruction at %#lx", ip);
	taken = next != ip + is.length || is.mnemonic == ZYDIS_MNEMONIC_JMP;
	cycles = is.mnemonic == ZYDIS_MNEMONIC_DIV ? 40 : 1;
	machine->cycles += cycles;
	if (is.meta.category == ZYDIS_CATEGORY_COND_BR) {
		struct lsk_map_entry *last = lsk_map_insert(&machine->last_taken, ip);

		wrong = last->number != taken;
		last->number = taken;
	}
	truth_add(machine, "instructions", ip, 0);
	if (taken)
		branch_take(machine, ip, next, wrong);
	else
		truth_add(machine, "fall_throughs", ip, next);

	if (strcmp(machine->event, "instructions") == 0)
		machine->counter++;
	else
		machine->counter += strstr(machine->event, "taken") ? taken : cycles;
	for (; machine->counter >= machine->period; machine->counter -= machine->period)
		lsk_fake_pebs(machine->fake,
			      &(struct lsk_fake_sample){ 0, step + 1, PID, PID, .ip = ip,
							 .branches = machine->lbr,
							 .nr_branches = DEPTH });
}

int main(int argc, char **argv)
{
	static struct machine machine;
	char *description;

	if (argc != 4 && argc != 5)
		lsk_usage_exit(USAGE);
	machine.event = argv[2];
	machine.period = lsk_amount_parse(argv[3], USAGE);
	machine.truth = json_pack("{s{} s{} s{} s{}}", "instructions", "taken", "fall_throughs",
				  "mispredicted");
	machine.fake = lsk_fake_new(argv[1], 1);
	description = lsk_format(
		"{'capture': {'branches': %d}, 'events': [{'name': '%s:upp', 'slot': 0, 'period': %lu, 'precise': 2, 'user': true}]}",
		LSK_BRANCH_ANY | LSK_BRANCH_USER, machine.event, machine.period);
	lsk_fake_describe(machine.fake, description);
	lsk_fake_describe(machine.fake, argv[4] ?: "{}");
	lsk_fake_comm(machine.fake, 0, PID, PID, "stepped", true);
	lsk_fake_mmap_self(machine.fake, 0, PID);

	work_step();
	for (size_t step = 0; step + 1 < nr_steps; step++)
		step_retire(&machine, step);
	lsk_fake_finish(machine.fake, true);
	lsk_fake_free(machine.fake);
	free(description);
	return json_dumpf(machine.truth, stdout, 0) != 0;
}
