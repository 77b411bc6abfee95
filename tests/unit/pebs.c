// SPDX-License-Identifier: GPL-2.0
/* The offsets here are bytes, as Intel's manual gives them. */
#include "support/unit.h"

#include <string.h>

#include "support/capture.h"
#include "support/random.h"
#include "trace/lbr.h"
#include "trace/pebs.h"
#include "trace/stream.h"

#define AT(offset) [(offset) / 8]

static void fixed_formats_decode(void **state)
{
	static const uint64_t raw[] = {
		AT(0x00) = 0x246,  AT(0x08) = 0x1005, AT(0x10) = 0xa,  AT(0x18) = 0xb,
		AT(0x20) = 0xc,	   AT(0x30) = 0x51,   AT(0x48) = 0x59, AT(0x88) = 15,
		AT(0x90) = 2,	   AT(0x98) = 0x7000, AT(0xa0) = 4,    AT(0xa8) = 77,
		AT(0xb0) = 0x1000, AT(0xc0) = 123,
	};

	for (unsigned int format = 2; format <= 3; format++) {
		struct lsk_described_cpu cpu = { .pebs_format = format };
		struct lsk_sample sample = { 0 };
		uint64_t registers[LSK_REGS];
		struct lsk_pebs pebs;

		assert_true(lsk_pebs_parse(format, raw, LSK_ARRAY_SIZE(raw), &pebs));
		assert_int_equal(pebs.words * 8, format == 2 ? 192 : 200);
		assert_int_equal(pebs.tsc, format == 2 ? 0 : 123);
		assert_int_equal(pebs.counters, 2);
		lsk_pebs_decode(&cpu, &pebs, &sample, registers);
		assert_int_equal(sample.ip, 0x1000);
		assert_int_equal(sample.memory.address, 0x7000);
		assert_int_equal(sample.memory.source, 4);
		assert_int_equal(sample.memory.latency, 77);
		assert_int_equal(registers[LSK_REG_BX], 0xb);
		assert_int_equal(registers[LSK_REG_CX], 0xc);
		assert_int_equal(registers[LSK_REG_SI], 0x51);
		assert_int_equal(registers[LSK_REG_SP], 0x59);
		assert_int_equal(registers[LSK_REG_R8 + 7], 15);
		assert_int_equal(registers[LSK_REG_IP], 0x1005);
		assert_false(lsk_pebs_parse(format, raw, pebs.words - 1, &pebs));
	}
}

/* Each word holds its own offset, so that a value tells where it was taken from. */
static void adaptive_groups_are_found_in_any_combination(void **state)
{
	uint64_t raw[256], registers[LSK_REGS], seed = 1;

	for (int run = 0; run < 2000; run++) {
		uint64_t groups = lsk_random_below(&seed, 16),
			 entries = 1 + lsk_random_below(&seed, 32);
		struct lsk_described_cpu cpu = { .pebs_format = 4 + lsk_random_below(&seed, 3) };
		uint64_t at_registers = 32 + (groups & 1 ? 32 : 0);
		uint64_t at_lbr = at_registers + (groups & 2 ? 144 : 0) + (groups & 4 ? 256 : 0);
		uint64_t size = at_lbr + (groups & 8 ? 24 * entries : 0);
		struct lsk_sample sample = { 0 };
		struct lsk_pebs pebs;

		for (size_t i = 0; i < LSK_ARRAY_SIZE(raw); i++)
			raw[i] = 8 * i;
		raw[0] = size << 48 | (entries - 1) << 24 | groups;
		raw[6] |= 300ULL << 32;
		assert_true(lsk_pebs_parse(cpu.pebs_format, raw, size / 8, &pebs));
		lsk_pebs_decode(&cpu, &pebs, &sample, registers);
		assert_int_equal(sample.ip, 8);
		assert_int_equal(pebs.counters, 16);
		assert_int_equal(pebs.tsc, 24);
		assert_int_equal(sample.has_memory, groups & 1);
		if (groups & 1)
			assert_int_equal(sample.memory.latency, cpu.pebs_format == 4 ? 48 : 300);
		assert_int_equal(!sample.registers, !(groups & 2));
		if (groups & 2)
			assert_int_equal(registers[LSK_REG_BX], at_registers + 40);
		assert_int_equal(pebs.nr_branches, groups & 8 ? entries : 0);
		if (groups & 8)
			assert_int_equal(pebs.branches[0].from, at_lbr);

		assert_false(lsk_pebs_parse(cpu.pebs_format, raw, size / 8 - 1, &pebs));
		assert_false(lsk_pebs_parse(7, raw, size / 8, &pebs));
		raw[0] -= 8ULL << 48;
		assert_false(lsk_pebs_parse(cpu.pebs_format, raw, size / 8, &pebs));
	}
}

/* Events 0 and 1 are precise, in slots 1 and 32. Gives a digit for each sample, and L for a loss. */
static void counters_check(unsigned int format, uint64_t counters, const char *expected)
{
	struct {
		struct lsk_record_pebs batch;
		uint64_t raw[24];
	} record = { .batch = { { .type = LSK_RECORD_PEBS, .arg = 1 }, .tsc = 5 } };
	char *cpus = lsk_format("{'cpus': [{'cpu': 0, 'pebs_format': %u}]}", format);
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	const struct lsk_event *event;
	struct lsk_stream *stream;
	char found[8] = "";

	record.raw[0] = 32ULL << 48;
	record.raw[format == 2 ? 0x90 / 8 : 2] = counters;
	lsk_fake_describe(fake, cpus);
	lsk_fake_describe(fake,
			  "{'events': [{'slot': 1, 'period': 1, 'precise': 2},"
			  " {'slot': 32, 'period': 1, 'precise': 2}, {'slot': 0, 'period': 1}]}");
	lsk_fake_record(fake, 0, &record, sizeof(record));
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	for (char *at = found; (event = lsk_stream_next(stream)); at++)
		*at = event->type == LSK_EVENT_LOST ? 'L' : '0' + event->sample.event;
	assert_string_equal(found, expected);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
	free(cpus);
}

static void a_record_is_a_sample_for_each_precise_counter(void **state)
{
	counters_check(4, 1ULL << 32, "1");
	counters_check(4, 1ULL << 32 | 3, "01");
	counters_check(4, 1, "L");
	counters_check(2, 3, "0");
	counters_check(2, 1ULL << 32 | 2, "L");
	counters_check(2, 0, "L");
}

static void lbr_formats_become_one(void **state)
{
	const uint64_t miss = LSK_BRANCH_INFO_MISPREDICT, kernel = 0xffffffff81000000;
	const struct {
		unsigned int format;
		struct lsk_branch raw;
		struct lsk_branch plain;
	} cases[] = {
		{ 3, { miss | 1, 2, 9 }, { 1, 2, miss } },
		{ 3, { kernel & ~miss, 2, 0 }, { kernel, 2, 0 } },
		{ 4, { 1ULL << 62 | 1, 2, 0 }, { 1, 2, LSK_BRANCH_INFO_IN_TX } },
		{ 4, { kernel & ~miss, 2, 0 }, { kernel, 2, 0 } },
		{ 5, { 1, 2, miss | 7 }, { 1, 2, miss | 7 } },
		{ 6, { miss | 1, 7ULL << 48 | (kernel << 16 >> 16), 0 }, { 1, kernel, miss | 7 } },
		{ 7, { 1, 2, 3ULL << 61 | 7 }, { 1, 2, 7 } },
		{ LSK_LBR_FORMAT_ARCH, { 1, 2, 0x14ULL << 56 | 7 }, { 1, 2, 7 } },
		{ LSK_LBR_FORMAT_ARCH, { 1, 2, 7 }, { 1, 2, 0 } },
	};
	const struct lsk_branch mixed[] = { { kernel, 1, 0 }, { 5, 6, 0 }, { 0 }, { 7, 8, 0 } };
	struct lsk_branch out[LSK_LBR_MAX];

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		assert_int_equal(lsk_lbr_decode(cases[i].format, false, &cases[i].raw, 1, out), 1);
		assert_memory_equal(out, &cases[i].plain, sizeof(*out));
	}
	assert_int_equal(lsk_lbr_decode(5, true, mixed, LSK_ARRAY_SIZE(mixed), out), 1);
	assert_int_equal(out[0].from, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fixed_formats_decode),
		cmocka_unit_test(adaptive_groups_are_found_in_any_combination),
		cmocka_unit_test(a_record_is_a_sample_for_each_precise_counter),
		cmocka_unit_test(lbr_formats_become_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
