// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a capture of its own functions whose samples carry counters, as Lunar Lake's P core (CPU 0)
 * and E core (CPU 1) would. Each function runs with known shares.
 */
#include <math.h>
#include <string.h>

#include <lowskid/netlink.h>

#include "base/memory.h"
#include "support/c/capture.h"
#include "workloads/workload.h"

#define ARGUMENTS "FILE 6|15 cycles|branches [DESCRIPTION]"

#define PID	7
#define PERIOD	1000 /* In cycles. */
#define WIDTH	8
#define NUMBERS 64

/* In the order of the metrics' bytes. */
enum {
	RETIRING,
	BAD_SPECULATION,
	FRONTEND,
	BACKEND,
	MEMORY = 7,
	BYTES
};

enum slot {
	CYCLES = 0,
	MISSES = 2,
	E_BACKEND = 3,
	INSTRUCTIONS = 32,
	SLOTS = 35,
	E_BAD_SPECULATION,
	E_FRONTEND,
	E_RETIRING,
};

struct code {
	void (*function)(void);
	double ipc;
	double misses; /* In an interval. */
	double shares[BYTES];
};

struct core {
	int cpu;
	uint32_t tid;
	uint32_t number;
	uint64_t absent; /* Counters that its records lack. */
	double counts[64];
	double metrics[BYTES];
};

static struct lsk_fake *fake;
static unsigned int format;
static uint64_t now;

#define CODE(name, ...)                   \
	static LSK_NAMED void name(void)  \
	{                                 \
		asm volatile("# " #name); \
	}                                 \
	static const struct code name##_code = { name, __VA_ARGS__ }

CODE(flowing, 4, 1, { 0.7, 0.05, 0.1, 0.15 });
CODE(stalling, 0.25, 2, { 0.05, 0.02, 0.03, 0.9, [MEMORY] = 0.8 });
CODE(guessing, 1, 40, { 0.2, 0.6, 0.1, 0.1, [5] = 0.55 });
CODE(caller, 2, 0, { 0.25, 0.25, 0.25, 0.25 });
CODE(callee, 3, 0, { 0.25, 0.25, 0.25, 0.25 });
CODE(brief, 3, 0, { 0.25, 0.25, 0.25, 0.25 });
CODE(interrupted, 1, 40, { 0.25, 0.25, 0.25, 0.25 });
CODE(uncounted, 3, 5, { 0.1, 0.1, 0.7, 0.1 });

static void counters_advance(struct core *core, const struct code *code)
{
	core->counts[INSTRUCTIONS] += PERIOD * code->ipc / (1 + core->cpu);
	core->counts[MISSES] += code->misses;
	core->counts[SLOTS] += PERIOD * WIDTH;
	for (int byte = 0; byte < BYTES; byte++)
		core->metrics[byte] += PERIOD * WIDTH * code->shares[byte];
	core->counts[E_RETIRING] = core->metrics[RETIRING];
	core->counts[E_BAD_SPECULATION] = core->metrics[BAD_SPECULATION];
	core->counts[E_FRONTEND] = core->metrics[FRONTEND];
	core->counts[E_BACKEND] = core->metrics[BACKEND];
}

static uint64_t *readings_write(const struct core *core, uint64_t *at)
{
	uint64_t slots = 1ULL << MISSES | 1ULL << INSTRUCTIONS, metrics = 0;

	slots |= core->cpu ? 1ULL << E_BACKEND | 7ULL << E_BAD_SPECULATION : 1ULL << SLOTS;
	slots &= ~core->absent;
	*at++ = slots;
	*at++ = (uint64_t)core->number << 32 | (core->cpu ? 0 : 3);
	for (; slots; slots &= slots - 1) {
		int slot = __builtin_ctzll(slots);

		/* Beside the metrics, the slots counter's own word does not count. */
		*at++ = slot == SLOTS ? 1 : llround(core->counts[slot]) % (1LL << 48);
	}
	if (core->cpu)
		return at;
	for (int byte = 0; byte < BYTES; byte++)
		metrics |= (uint64_t)lround(255 * core->metrics[byte] / core->counts[SLOTS])
			   << 8 * byte;
	*at++ = core->counts[SLOTS];
	*at++ = metrics;
	return at;
}

static void sample_write(const struct core *core, const struct code *code)
{
	bool is_arch = format == LSK_PEBS_FORMAT_ARCH;
	struct {
		struct lsk_record_pebs batch;
		uint64_t words[24];
	} record = { .batch = { { .type = LSK_RECORD_PEBS, .arg = 1 }, ++now, PID, core->tid } };
	uint64_t *basic = record.words + (is_arch ? 2 : 1);
	uint64_t *end = readings_write(core, record.words + (is_arch ? 8 : 4));
	uint64_t bytes = (end - record.words) * sizeof(*end);

	record.words[0] = is_arch ? 1ULL << 63 | 7ULL << 36 | bytes : bytes << 48 | 0x30;
	basic[0] = (uintptr_t)code->function;
	basic[1] = 1 << CYCLES;
	basic[2] = now;
	lsk_fake_record(fake, core->cpu, &record, sizeof(record.batch) + bytes);
}

static void numbers_restart(struct core *core)
{
	core->number = 0;
	core->counts[SLOTS] = 0;
	memset(core->metrics, 0, sizeof(core->metrics));
}

static void code_run(struct core *core, const struct code *code, int samples)
{
	while (samples--) {
		counters_advance(core, code);
		sample_write(core, code);
		if (++core->number == NUMBERS)
			numbers_restart(core);
	}
}

/* No sample tells of this. */
static void code_run_unseen(struct core *core, const struct code *code, int periods)
{
	for (; periods; periods--, now++)
		counters_advance(core, code);
}

static void core_run(int cpu)
{
	/* The instructions wrap around in the first function. */
	struct core core = { cpu, PID + cpu, .counts[INSTRUCTIONS] = 0x1p48 - 20000 };

	for (int turn = 0; turn < 10; turn++) {
		code_run(&core, &flowing_code, 30);
		code_run(&core, &stalling_code, 20);
		code_run(&core, &guessing_code, 10);
	}
	for (int turn = 0; turn < 25; turn++) {
		code_run(&core, &caller_code, 1);
		code_run(&core, &callee_code, 1);
	}
	code_run(&core, &brief_code, 10);
	core.absent = 1ULL << INSTRUCTIONS;
	code_run(&core, &uncounted_code, 40);
	core.absent = 0;

	/* Much else runs before a restart of the numbers, and in a flight recording's gap. */
	numbers_restart(&core);
	code_run(&core, &flowing_code, 5);
	numbers_restart(&core);
	code_run_unseen(&core, &stalling_code, 1);
	core.counts[INSTRUCTIONS] += 1e9;
	code_run(&core, &flowing_code, 5);
	lsk_fake_timed(fake, cpu, ++now, LSK_FILE_GAP, 0);
	core.counts[INSTRUCTIONS] += 1e9;
	code_run(&core, &flowing_code, 5);
}

/* What a sampling event that some code lacks would leave. */
static void unseen_run(void)
{
	struct core core = { 0, .tid = PID + 2 };

	code_run(&core, &interrupted_code, 30);
	code_run_unseen(&core, &flowing_code, 100);
	code_run(&core, &interrupted_code, 30);
}

static void capture_describe(const char *sampled)
{
	static const char cpu[] = "'vendor': 'intel', 'family': 6, 'model': 189, 'pebs_format'";
	char *json = lsk_format(
		"{'cpus': [{'cpu': 0, 'core_type': 1073741827, %s: %u},"
		" {'cpu': 1, 'core_type': 536870915, %s: %u}],"
		" 'counters': [{'slot': 0, 'config': '%s', 'samples': true},"
		" {'name': 'instructions', 'slot': 32, 'config': '0xc0'},"
		" {'name': 'cpu/event=0xc5,umask=0/', 'slot': 2, 'config': '0xc5', 'named': true},"
		" {'name': 'topdown-be-bound', 'slot': 35, 'config': '0x400', 'metric': 4, 'core_type': 1073741827},"
		" {'name': 'backend', 'slot': 3, 'config': '0x2a4', 'core_type': 536870915},"
		" {'name': 'speculation', 'slot': 36, 'config': '0x73', 'core_type': 536870915},"
		" {'name': 'frontend', 'slot': 37, 'config': '0x19c', 'core_type': 536870915},"
		" {'name': 'retiring', 'slot': 38, 'config': '0x2c2', 'core_type': 536870915}]}",
		cpu, format, cpu, format, sampled);

	lsk_fake_describe(fake, json);
	free(json);
}

int main(int argc, char **argv)
{
	bool samples_cycles;

	if (argc != 4 && argc != 5)
		lsk_usage_exit(ARGUMENTS);
	format = lsk_amount_parse(argv[2], ARGUMENTS);
	fake = lsk_fake_new(argv[1], 2);
	samples_cycles = strcmp(argv[3], "cycles") == 0;
	capture_describe(samples_cycles ? "0x3c" : "0xc4");
	if (argv[4])
		lsk_fake_describe(fake, argv[4]);
	lsk_fake_comm(fake, 0, PID, PID, "engine", true);
	lsk_fake_mmap_self(fake, 0, PID);
	lsk_fake_fork(fake, 0, PID, PID + 1, PID);
	lsk_fake_fork(fake, 0, PID, PID + 2, PID);
	core_run(0);
	core_run(1);
	if (!samples_cycles)
		unseen_run();
	lsk_fake_finish(fake, true);
	lsk_fake_free(fake);
	return 0;
}
