// SPDX-License-Identifier: GPL-2.0
/* Writes a capture whose waits are known to the nanosecond, for offcpu and export. */
#include <err.h>
#include <string.h>

#include <lowskid/netlink.h>

#include "base/memory.h"
#include "format/stamps/layout.h"
#include "support/c/capture.h"

#define KERNEL	 0xffffffff81000000
#define ENGINE	 7
#define CHILD	 8
#define HOG	 9
#define STRANGER 10
#define PARENT	 11

static struct lsk_fake *fake;

static void cpu_switch(uint64_t tsc, uint32_t from, enum lsk_switch_reason reason, uint32_t to)
{
	struct lsk_record_switch record = { { LSK_RECORD_SWITCH, reason, 0, from }, tsc, to, to };

	lsk_fake_record(fake, 0, &record, sizeof(record));
}

static void engine_wake(uint64_t tsc)
{
	struct lsk_record_wakeup record = { { LSK_RECORD_WAKEUP, 0, 0, ENGINE }, tsc, CHILD, 0 };

	lsk_fake_record(fake, 1, &record, sizeof(record));
}

static void stack_take(uint64_t tsc, uint64_t caller)
{
	const uint64_t stack[] = { KERNEL + 0x008, KERNEL + 0x108, caller };

	lsk_fake_sample(fake, &(struct lsk_fake_sample){
				      0, tsc, ENGINE, ENGINE, LSK_SLOT_BLOCK, .kernel_stack = stack,
				      .nr_kernel_stack = LSK_ARRAY_SIZE(stack) });
}

static void tasks_write(void)
{
	static const char symbols[] = "ffffffff81000000 T __traceiter_sched_switch\n"
				      "ffffffff81000100 t __schedule\n"
				      "ffffffff81000200 T futex_wait\n"
				      "ffffffff81000300 T irq_return\n"
				      "ffffffff81000400 T _etext\n";
	const struct lsk_record_task running[] = {
		{ { .type = LSK_RECORD_RUNNING }, 1000, ENGINE, ENGINE },
		{ { .type = LSK_RECORD_RUNNING }, 1000, CHILD, CHILD },
	};

	lsk_fake_chunk(fake, LSK_CHUNK_KSYMS, 0, symbols, strlen(symbols));
	lsk_fake_comm(fake, 0, ENGINE, ENGINE, "engine", false);
	lsk_fake_comm(fake, 0, HOG, HOG, "=\"hog\"\033", false);
	lsk_fake_fork(fake, 1, CHILD, CHILD, ENGINE);
	lsk_fake_comm(fake, 2, CHILD, CHILD, "child", true);
	for (int cpu = 0; cpu < 2; cpu++)
		lsk_fake_record(fake, cpu, &running[cpu], sizeof(*running));
}

/*
 * A stranger has a third CPU to itself. The parent of the hog and the engine never runs. Of its
 * names and mappings, only those that the engine inherits are needed.
 */
static void strangers_write(void)
{
	static const char map[] = "1000 10 private_function\n";
	const struct lsk_record_task running = {
		{ .type = LSK_RECORD_RUNNING }, 1000, STRANGER, STRANGER
	};

	lsk_fake_describe(fake, "{'command': ['lowskid', 'record', '-g', '--', './engine',"
				" '--password=private', '--', 'private']}");
	lsk_fake_comm(fake, 0, STRANGER, STRANGER, "private-task", false);
	lsk_fake_mmap(fake, 0, STRANGER, 0x1000, 0x1000, 0, "/private/program");
	lsk_fake_mmap_self(fake, 0, STRANGER);
	lsk_fake_chunk(fake, LSK_CHUNK_JIT, STRANGER, map, strlen(map));
	lsk_fake_record(fake, 2, &running, sizeof(running));

	lsk_fake_comm(fake, 0, PARENT, PARENT, "private-shell", false);
	lsk_fake_fork(fake, 0, HOG, HOG, PARENT);
	lsk_fake_comm(fake, 0, PARENT, PARENT, "starter", true);
	lsk_fake_mmap(fake, 0, PARENT, 0x1000, 0x1000, 0, "//inherited");
	lsk_fake_fork(fake, 0, ENGINE, ENGINE, PARENT);
	lsk_fake_mmap(fake, 0, PARENT, 0x2000, 0x1000, 0, "/private/library");
	lsk_fake_comm(fake, 0, PARENT, PARENT, "private-later", false);
}

/* A softirq of 500 ns with 100 ns of a device's interrupt inside it, then two ticks. */
static void interrupts_write(void)
{
	lsk_fake_timed(fake, 0, 1100, LSK_RECORD_SOFTIRQ_ENTRY, 3);
	lsk_fake_timed(fake, 0, 1200, LSK_RECORD_IRQ_ENTRY, 1);
	lsk_fake_timed(fake, 0, 1300, LSK_RECORD_IRQ_EXIT, 1);
	lsk_fake_timed(fake, 0, 1600, LSK_RECORD_SOFTIRQ_EXIT, 3);
	lsk_fake_timed(fake, 0, 1700, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	lsk_fake_timed(fake, 0, 1730, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	lsk_fake_timed(fake, 0, 1800, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	lsk_fake_timed(fake, 0, 1810, LSK_RECORD_OWN_WORK, 0);
	lsk_fake_timed(fake, 0, 1820, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	lsk_fake_pebs(fake,
		      &(struct lsk_fake_sample){ 0, 1900, ENGINE, ENGINE, .ip = KERNEL + 0x200 });
}

/* Two sleeps of 3 and 1 us, each 200 ns late in running again, and a preemption of 700 ns. */
static void waits_write(bool stacks, bool second_wakeup, bool loss)
{
	if (stacks)
		stack_take(1999, KERNEL + 0x208);
	cpu_switch(2000, ENGINE, LSK_SWITCH_SLEEP, 0);
	engine_wake(5000);
	cpu_switch(5200, 0, LSK_SWITCH_PREEMPTED, ENGINE);

	if (stacks)
		stack_take(5999, KERNEL + 0x218);
	cpu_switch(6000, ENGINE, LSK_SWITCH_SLEEP, 0);
	if (second_wakeup)
		engine_wake(7000);
	if (loss)
		lsk_fake_lost(fake, 1, 7100, LSK_LOSS_EVENTS, 5);
	cpu_switch(7200, 0, LSK_SWITCH_PREEMPTED, ENGINE);

	if (stacks)
		stack_take(7999, KERNEL + 0x308);
	cpu_switch(8000, ENGINE, LSK_SWITCH_PREEMPTED, HOG);
	cpu_switch(8700, HOG, LSK_SWITCH_SLEEP, ENGINE);
}

/* Two messages that overlap, and cross from the child to the engine. Then @crowd at once. */
static void stamps_write(uint64_t crowd)
{
	static const uint64_t side = 'b' | 'u' << 8 | 'y' << 16;
	static const struct {
		uint32_t ring;
		struct lsk_stamp_entry entry;
	} stamps[] = {
		{ 0, { LSK_ENTRY_BEGIN, .tsc = 4000, .id = 1 } },
		{ 0, { LSK_ENTRY_TAG, .nr_values = 1, .tsc = 4000, .id = 1, .values = &side } },
		{ 0, { LSK_ENTRY_STAGE, .tsc = 4500, .id = 1 } },
		{ 0, { LSK_ENTRY_BEGIN, .tsc = 4600, .id = 2 } },
		{ 0, { LSK_ENTRY_STAGE, .tsc = 4900, .id = 2 } },
		{ 1, { LSK_ENTRY_END, 1, .tsc = 5300, .id = 1 } },
		{ 1, { LSK_ENTRY_END, 1, .tsc = 5400, .id = 2 } },
	};
	struct lsk_stamp_encoder encoder = { 0 };

	for (int ring = 0; ring < 2; ring++) {
		json_t *description = json_pack("{si si ss s[ss] s[s]}", "pid", CHILD - ring, "tid",
						CHILD - ring, "thread", ring ? "engine" : "child",
						"stages", "decode", "queue", "tags", "side:text");

		lsk_stamp_encoder_add_ring(&encoder, ring, description);
		json_decref(description);
	}
	for (size_t i = 0; i < LSK_ARRAY_SIZE(stamps); i++)
		lsk_stamp_encoder_add(&encoder, stamps[i].ring, &stamps[i].entry);
	for (uint64_t i = 0; i < 2 * crowd; i++)
		lsk_stamp_encoder_add(
			&encoder, 0,
			&(struct lsk_stamp_entry){ i < crowd ? LSK_ENTRY_BEGIN : LSK_ENTRY_END,
						   .tsc = 6000 + i, .id = i % crowd });
	lsk_fake_chunk(fake, LSK_CHUNK_STAMPS, 0, encoder.bytes.items, encoder.bytes.count);
	lsk_stamp_encoder_free(&encoder);
}

int main(int argc, char **argv)
{
	const char *kind = argc == 3 ? argv[1] : "";
	bool bare = strcmp(kind, "bare") == 0, partial = strcmp(kind, "partial") == 0;
	bool lossy = strcmp(kind, "lossy") == 0, crowded = strcmp(kind, "crowded") == 0;
	bool strangers = strcmp(kind, "strangers") == 0;
	char *capture;

	if (!bare && !partial && !lossy && !crowded && !strangers && strcmp(kind, "whole") != 0)
		errx(2, "usage: fake-waits whole|bare|partial|lossy|crowded|strangers FILE");
	fake = lsk_fake_new(argv[2], strangers ? 3 : 2);
	capture = lsk_format("{'irqs': {'1': 'eth0'}, 'capture': {'pids': [%d], 'some_cpus': %s,"
			     " 'kernel_events': %d}}",
			     ENGINE, partial ? "true" : "false",
			     LSK_KEVENT_IRQ | LSK_KEVENT_SCHED | LSK_KEVENT_FAULT |
				     (bare ? 0 : LSK_KEVENT_STACKS));
	lsk_fake_describe(fake, capture);
	lsk_fake_describe_end(fake, "{'start_tsc': 1000, 'stop_tsc': 10000}");
	if (strangers)
		strangers_write();
	tasks_write();
	interrupts_write();
	waits_write(!bare, !partial && !lossy, lossy);
	stamps_write(crowded ? 100 : 0);
	lsk_fake_finish(fake, true);
	lsk_fake_free(fake);
	free(capture);
	return 0;
}
