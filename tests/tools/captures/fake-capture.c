// SPDX-License-Identifier: GPL-2.0
/* Writes one of a few synthetic captures, for the tests of the reading commands. */
#include <err.h>
#include <string.h>

#include "base/containers/map.h"
#include "base/memory.h"
#include "format/stamps/layout.h"
#include "support/c/capture.h"
#include "support/c/random.h"

#define KERNEL 0xffffffff81000000
#define MODULE 0xffffffffc0000000

static void kallsyms_add(struct lsk_fake *fake, const char *text)
{
	lsk_fake_chunk(fake, LSK_CHUNK_KSYMS, 0, text, strlen(text));
}

/* Two events in the kernel and a module, with every kind of bad news. */
static void troubled_write(struct lsk_fake *fake)
{
	static const uint64_t stack[] = { MODULE + 0x10, KERNEL + 0x108, KERNEL + 0x20 };
	struct lsk_fake_sample sample = { .pid = 7, .tid = 7, .ip = KERNEL + 0x104 };

	lsk_fake_describe(fake, "{'host': {'emulated': true}, 'capture': {'batched': false,"
				" 'kernel_stacks': true, 'call_graph': 'fp'}}");
	lsk_fake_describe_end(fake,
			      "{'lost': {'samples': 12, 'throttles': 2}, 'status': ['stuck']}");
	kallsyms_add(fake, "ffffffff81000000 T kthread\n"
			   "ffffffff81000100 t __work_alias\n"
			   "ffffffff81000100 T work\n"
			   "ffffffff81000200 T _etext\n"
			   "ffffffffc0000000 t nic_poll\t[nic]\n");
	lsk_fake_comm(fake, 0, 7, 7, "worker", false);
	for (sample.tsc = 1; sample.tsc <= 3; sample.tsc++)
		lsk_fake_pebs(fake, &sample);
	sample.ip = KERNEL + 0x208;
	lsk_fake_pebs(fake, &sample);
	lsk_fake_lost(fake, 0, 5, LSK_LOSS_SAMPLES, 10);
	lsk_fake_lost(fake, LSK_FAKE_SIDEBAND, 5, 0, 1);
	lsk_fake_sample(fake, &(struct lsk_fake_sample){
				      1, 6, 7, 7, LSK_SLOT_TIMER, stack[0], .kernel_stack = stack,
				      .nr_kernel_stack = LSK_ARRAY_SIZE(stack) });
}

/* Names that try to be markup, formulas, separators and terminal commands. */
static void names_write(struct lsk_fake *fake)
{
	kallsyms_add(fake, "ffffffff81000000 T </text><script>alert(1)</script>]]>\n"
			   "ffffffff81000100 T =cmd|\"a\",b;c\n");
	lsk_fake_comm(fake, 0, 7, 7, "\033[2J\xff\n", false);
	lsk_fake_pebs(fake, &(struct lsk_fake_sample){ 0, 1, 7, 7, .ip = KERNEL });
	lsk_fake_pebs(fake, &(struct lsk_fake_sample){ 0, 2, 7, 7, .ip = KERNEL + 0x100 });
}

/* One of each kernel event, as large as the largest. */
static void kernel_write(struct lsk_fake *fake)
{
	lsk_fake_describe(fake, "{'irqs': {'1': 'eth0'}}");
	for (int type = LSK_RECORD_IRQ_ENTRY; type <= LSK_RECORD_OWN_TIMER_END; type++) {
		struct lsk_record_fault record = {
			{ .type = type, .arg = 1 }, type, 9ULL << 32 | 8, 0xabc
		};

		lsk_fake_record(fake, 0, &record, sizeof(record));
	}
}

/* A message with an interrupt in the middle. */
static void stamps_write(struct lsk_fake *fake)
{
	json_t *ring = json_pack("{si si ss s[s]}", "pid", 7, "tid", 8, "thread", "engine",
				 "stages", "match");
	struct lsk_stamp_encoder encoder = { 0 };

	lsk_stamp_encoder_add_ring(&encoder, 0, ring);
	lsk_stamp_encoder_add(
		&encoder, 0,
		&(struct lsk_stamp_entry){ LSK_ENTRY_BEGIN, .tsc = 10, .id = UINT64_MAX });
	lsk_stamp_encoder_add(
		&encoder, 0,
		&(struct lsk_stamp_entry){ LSK_ENTRY_END, .tsc = 30, .id = UINT64_MAX });
	lsk_fake_chunk(fake, LSK_CHUNK_STAMPS, 0, encoder.bytes.items, encoder.bytes.count);
	lsk_fake_timed(fake, 0, 20, LSK_RECORD_IRQ_ENTRY, 1);
	lsk_fake_timed(fake, 0, 40, LSK_RECORD_IRQ_EXIT, 1);
	lsk_stamp_encoder_free(&encoder);
	json_decref(ring);
}

/*
 * For a second, a sample each millisecond on each CPU. On CPU 0, thread 7 polls for the first 600
 * and then works for the poller. On CPU 1, thread 9 of process 8 spends every fourth in a module.
 */
static void polling_write(struct lsk_fake *fake)
{
	static const uint64_t polling[] = { KERNEL + 0x110, KERNEL + 0x10 };
	static const uint64_t working[] = { KERNEL + 0x210, KERNEL + 0x120, KERNEL + 0x10 };
	static const uint64_t logging[] = { KERNEL + 0x210, KERNEL + 0x20 };
	static const uint64_t sending[] = { MODULE + 0x10, KERNEL + 0x30 };

	lsk_fake_describe(fake, "{'capture': {'kernel_stacks': true}}");
	kallsyms_add(fake, "ffffffff81000000 T run\n"
			   "ffffffff81000100 T poll\n"
			   "ffffffff81000200 T work\n"
			   "ffffffff81000300 T _etext\n"
			   "ffffffffc0000000 t send\t[nic]\n");
	lsk_fake_comm(fake, 0, 7, 7, "poller", false);
	lsk_fake_comm(fake, 0, 8, 9, "logger", false);
	for (uint64_t ms = 0; ms < 1000; ms++) {
		const uint64_t *first = ms < 600 ? polling : working;
		const uint64_t *second = ms % 4 ? logging : sending;
		uint64_t tsc = (5000 + ms) * 1000000;

		lsk_fake_sample(fake,
				&(struct lsk_fake_sample){ 0, tsc, 7, 7, LSK_SLOT_TIMER, first[0],
							   .kernel_stack = first,
							   .nr_kernel_stack = ms < 600 ? 2 : 3 });
		lsk_fake_sample(fake, &(struct lsk_fake_sample){ 1, tsc, 8, 9, LSK_SLOT_TIMER,
								 second[0], .kernel_stack = second,
								 .nr_kernel_stack = 2 });
	}
}

/* A million samples with LBR stacks 16 deep, of 4,096 kinds, in code that has no file. */
static void large_write(struct lsk_fake *fake)
{
	struct lsk_branch calls[16];
	uint64_t seed = 1;

	lsk_fake_describe(fake, "{'capture': {'call_graph': 'lbr'}}");
	lsk_fake_mmap(fake, 0, 7, 0x400000, 0x100000, 0, "//anon");
	for (uint64_t tsc = 1; tsc <= 1000000; tsc++) {
		uint64_t path = lsk_random_below(&seed, 4096);

		for (size_t i = 0; i < LSK_ARRAY_SIZE(calls); i++)
			calls[i] = (struct lsk_branch){ 0x401020 + (i << 12) + (path >> i & 1) * 8,
							0x400000 + (i << 12), 0 };
		lsk_fake_pebs(fake, &(struct lsk_fake_sample){
					    tsc % 2, tsc, 7, 7, .ip = 0x400010, .branches = calls,
					    .nr_branches = LSK_ARRAY_SIZE(calls) });
		if (tsc % 101 == 0)
			lsk_fake_timed(fake, tsc % 2, tsc, LSK_RECORD_MARK, 0);
	}
}

/* 400,000 samples in 200 functions, of which hardly any two have one stack. */
static void varied_write(struct lsk_fake *fake)
{
	g_autoptr(GString) symbols = g_string_new(NULL);
	const unsigned int functions = 200;
	uint64_t stack[6];

	lsk_fake_describe(fake, "{'capture': {'kernel_stacks': true}}");
	for (unsigned int i = 0; i <= functions; i++)
		g_string_append_printf(symbols, "%lx T f%u\n", KERNEL + (i << 8), i);
	kallsyms_add(fake, symbols->str);
	for (uint64_t tsc = 1; tsc <= 400000; tsc++) {
		for (size_t i = 0; i < LSK_ARRAY_SIZE(stack); i++)
			stack[i] = KERNEL + 0x10 +
				   (lsk_hash_u64(lsk_hash_u64(tsc * 8 + i)) % functions << 8);
		lsk_fake_sample(fake, &(struct lsk_fake_sample){
					      0, 1000000000 + tsc * 1000, 7, 7, LSK_SLOT_TIMER,
					      stack[0], .kernel_stack = stack,
					      .nr_kernel_stack = LSK_ARRAY_SIZE(stack) });
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(struct lsk_fake *fake);
	} kinds[] = { { "troubled", troubled_write }, { "names", names_write },
		      { "kernel", kernel_write },     { "stamps", stamps_write },
		      { "polling", polling_write },   { "large", large_write },
		      { "varied", varied_write } };

	for (size_t i = 0; argc == 3 && i < LSK_ARRAY_SIZE(kinds); i++) {
		struct lsk_fake *fake;

		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		fake = lsk_fake_new(argv[2], 2);
		kinds[i].write(fake);
		lsk_fake_finish(fake, true);
		lsk_fake_free(fake);
		return 0;
	}
	errx(2, "usage: fake-capture troubled|names|kernel|stamps|polling|large|varied FILE");
}
