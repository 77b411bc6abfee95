// SPDX-License-Identifier: GPL-2.0
/* The offsets here are bytes, as Intel's manual gives them. */
#include "support/c/unit.h"

#include <string.h>

#include <linux/perf_event.h>

#include "format/hardware/ibs.h"
#include "format/hardware/lbr.h"
#include "format/hardware/pebs.h"
#include "format/stream.h"
#include "support/c/capture.h"
#include "support/c/random.h"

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

static void a_data_source_means_what_its_model_says(void **state)
{
	const uint64_t load = 0x01cd, atom_load = 0x05d0;
	const struct {
		unsigned int family, model;
		uint64_t config, source;
		enum lsk_level level;
	} cases[] = {
		{ 6, 0x3f, load, 8, LSK_LEVEL_REMOTE_CACHE },
		{ 6, 0x5e, load, 8, LSK_LEVEL_L4 },
		{ 6, 0x55, load, 8, LSK_LEVEL_PMEM },
		{ 6, 0xaa, load, 3, LSK_LEVEL_L2 },
		{ 6, 0xcc, load, 3, LSK_LEVEL_LFB },
		{ 6, 0xcc, atom_load, 3, LSK_LEVEL_L2 },
		{ 6, 0xbe, atom_load, 0xc, LSK_LEVEL_DRAM },
		{ 6, 0xaf, atom_load, 0xc, LSK_LEVEL_REMOTE_DRAM },
		{ 6, 0x96, atom_load, 3, LSK_LEVEL_UNKNOWN },
		{ 6, 0, load, 3, LSK_LEVEL_UNKNOWN },
		{ 19, 0x01, load, 4, LSK_LEVEL_L2 },
		{ 19, 0x01, load, 0x104, LSK_LEVEL_L3 },
		{ 19, 0x01, load, 0x115, LSK_LEVEL_REMOTE_CACHE },
		{ 19, 0x01, load, 0x107, LSK_LEVEL_IO },
		{ 19, 0x01, load, 0x119, LSK_LEVEL_REMOTE_DRAM },
		{ 18, 0x01, load, 2, LSK_LEVEL_L1 },
		{ 18, 0x01, atom_load, 2, LSK_LEVEL_LFB },
		{ 18, 0x01, atom_load, 0x108, LSK_LEVEL_DRAM },
		{ 19, 0x7f, load, 3, LSK_LEVEL_UNKNOWN },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		struct lsk_described_cpu cpu = { .family = cases[i].family,
						 .model = cases[i].model };

		assert_int_equal(lsk_access_from_pebs(&cpu, cases[i].config, cases[i].source).level,
				 cases[i].level);
	}
}

static void panther_cove_has_its_flags_in_and_beyond_l2(void **state)
{
	const struct lsk_described_cpu cpu = { .family = 19, .model = 1 };
	struct lsk_access access = lsk_access_from_pebs(&cpu, 0x01cd, 1 << 11 | 0x8);

	assert_true(access.hitm && access.tlb_miss && !access.locked);
	access = lsk_access_from_pebs(&cpu, 0x01cd, 1 << 12 | 0x122);
	assert_true(access.hitm && !access.tlb_miss && access.locked);
	assert_false(lsk_access_from_pebs(&cpu, 0x01cd, 0x128).hitm);
}

static enum lsk_level ibs_level(unsigned int family)
{
	/* A load with an address that missed L1 and L2, and whose source is 3. */
	const struct lsk_ibs_op op = { .data2 = 3, .data3 = 1 | 1 << 7 | 1 << 17 | 1 << 20 };
	struct lsk_sample sample = { 0 };

	lsk_ibs_op_decode(&(struct lsk_described_cpu){ .family = family }, &op, &sample);
	return sample.memory.access.level;
}

static void an_unknown_amd_family_tells_only_of_l1(void **state)
{
	assert_int_equal(ibs_level(0x17), LSK_LEVEL_DRAM);
	assert_int_equal(ibs_level(0x1a), LSK_LEVEL_DRAM);
	assert_int_equal(ibs_level(0x15), LSK_LEVEL_L1_MISS);
	assert_int_equal(ibs_level(0x1b), LSK_LEVEL_L1_MISS);
}

static void perfs_miss_and_remote_bits_hold_for_both_of_its_fields(void **state)
{
	const uint64_t hit = PERF_MEM_S(LVL, HIT), miss = PERF_MEM_S(LVL, MISS);
	const uint64_t remote = PERF_MEM_S(REMOTE, REMOTE);
	const uint64_t cases[][2] = {
		{ miss | PERF_MEM_S(LVLNUM, L3), LSK_LEVEL_L3_MISS },
		{ miss | PERF_MEM_S(LVLNUM, L1), LSK_LEVEL_L1_MISS },
		{ miss | PERF_MEM_S(LVL, L2), LSK_LEVEL_L2_MISS },
		{ miss, LSK_LEVEL_UNKNOWN },
		{ hit | PERF_MEM_S(LVLNUM, L3), LSK_LEVEL_L3 },
		{ hit | PERF_MEM_S(LVL, L3) | remote, LSK_LEVEL_REMOTE_CACHE },
		{ hit | PERF_MEM_S(LVLNUM, RAM) | remote, LSK_LEVEL_REMOTE_DRAM },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++)
		assert_int_equal(lsk_access_from_perf(cases[i][0]).level, cases[i][1]);
	for (enum lsk_level level = 0; level < LSK_LEVELS; level++) {
		uint64_t word = lsk_access_to_perf((struct lsk_access){ .level = level });

		assert_int_equal(lsk_access_from_perf(word).level, level);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fixed_formats_decode),
		cmocka_unit_test(adaptive_groups_are_found_in_any_combination),
		cmocka_unit_test(a_record_is_a_sample_for_each_precise_counter),
		cmocka_unit_test(lbr_formats_become_one),
		cmocka_unit_test(a_data_source_means_what_its_model_says),
		cmocka_unit_test(panther_cove_has_its_flags_in_and_beyond_l2),
		cmocka_unit_test(an_unknown_amd_family_tells_only_of_l1),
		cmocka_unit_test(perfs_miss_and_remote_bits_hold_for_both_of_its_fields),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
