// SPDX-License-Identifier: GPL-2.0
/* Architectural records, and the counter group. The offsets and sizes here are bytes. */
#include "support/c/unit.h"

#include <string.h>

#include "format/hardware/pebs.h"
#include "format/hardware/readings.h"
#include "support/c/random.h"

#define AT(offset) [(offset) / 8]

#define ARCH	  LSK_PEBS_FORMAT_ARCH
#define BASIC	  (1ULL << 63)
#define MEMORY	  (1ULL << 62)
#define REGISTERS (1ULL << 61)
#define XMM	  (1ULL << 49)
#define LBR(n)	  ((uint64_t)(n) << 40)
#define COUNTERS  (7ULL << 36)
#define CONTINUED (1ULL << 31)

#define MOST_WORDS 512

static void an_architectural_record_decodes(void **state)
{
	uint64_t raw[] = {
		AT(0) = BASIC | MEMORY | CONTINUED | 128,
		AT(16) = 0x1000,
		AT(24) = 1ULL << 32,
		AT(32) = 123,
		AT(40) = 1 << 16 | 9,
		AT(64) = 0x7000,
		AT(104) = 4,
		AT(112) = 300ULL << 32 | 310,
		/* Padding. */
		AT(128) = 32,
		AT(160) = REGISTERS | LBR(3) | COUNTERS | 272,
		AT(176) = 0x246,
		AT(184) = 0x1005,
		AT(216) = 0xb,
		AT(352) = 1,
		AT(384) = 0x2000,
		AT(408) = 1ULL << 32,
		AT(424) = 555,
	};
	const struct lsk_described_cpu cpu = { .pebs_format = ARCH };
	struct lsk_sample sample = { 0 };
	uint64_t registers[LSK_REGS];
	struct lsk_pebs pebs;

	assert_true(lsk_pebs_parse(ARCH, raw, LSK_ARRAY_SIZE(raw), &pebs));
	assert_int_equal(pebs.words * 8, 432);
	assert_int_equal(pebs.tsc, 123);
	assert_int_equal(pebs.counters, 1ULL << 32);
	assert_int_equal(pebs.nr_branches, 1);
	assert_int_equal(pebs.branches[0].from, 0x2000);
	assert_int_equal(pebs.readings[2], 555);
	lsk_pebs_decode(&cpu, &pebs, &sample, registers);
	assert_int_equal(sample.ip, 0x1000);
	assert_int_equal(sample.retire_latency, 9);
	assert_int_equal(sample.memory.address, 0x7000);
	assert_int_equal(sample.memory.source, 4);
	assert_int_equal(sample.memory.latency, 300);
	assert_int_equal(sample.memory.instruction_latency, 310);
	assert_int_equal(registers[LSK_REG_FLAGS], 0x246);
	assert_int_equal(registers[LSK_REG_IP], 0x1005);
	assert_int_equal(registers[LSK_REG_BX], 0xb);

	raw[40 / 8] = 9;
	assert_true(lsk_pebs_parse(ARCH, raw, LSK_ARRAY_SIZE(raw), &pebs));
	assert_int_equal(pebs.retire_latency, 0);
}

static void malformed_records_are_refused(void **state)
{
	static const uint64_t records[][32] = {
		{ BASIC },
		{ BASIC | 56 },
		{ BASIC | 68 },
		{ BASIC | 264 },
		{ MEMORY | 80 },
		{ BASIC | CONTINUED | 64 },
		{ BASIC | CONTINUED | 64, AT(64) = BASIC | 64 },
		{ BASIC | LBR(1) | 256 },
		/* Three times this depth is 2, modulo 2^64. */
		{ BASIC | LBR(3) | 256, AT(80) = 0x5555555555555556 },
		{ BASIC | COUNTERS | 88, AT(64) = 3 },
		{ BASIC | COUNTERS | 88, AT(72) = 3 },
		{ BASIC | 1ULL << 50 | COUNTERS | 256 },
	};
	struct lsk_pebs pebs;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(records); i++) {
		if (lsk_pebs_parse(ARCH, records[i], LSK_ARRAY_SIZE(records[i]), &pebs))
			fail_msg("record %zu was taken", i);
	}
}

/* A record of random words, and where its groups were put. */
struct built {
	uint64_t seed;
	uint64_t raw[MOST_WORDS];
	uint64_t *header;
	struct lsk_pebs parts;
	size_t reading_bytes;
};

static uint64_t below(struct built *built, uint64_t limit)
{
	return lsk_random_below(&built->seed, limit);
}

static uint64_t *bytes_add(struct built *built, size_t bytes)
{
	uint64_t *start = built->raw + built->parts.words;

	for (size_t i = 0; i < bytes / 8; i++)
		start[i] = 1 + below(built, UINT32_MAX);
	built->parts.words += bytes / 8;
	return start;
}

static void branches_add(struct built *built, size_t count)
{
	built->parts.nr_branches = count;
	built->parts.branches = (const struct lsk_branch *)bytes_add(built, 24 * count);
}

static void readings_add(struct built *built)
{
	uint64_t counters = below(built, 1024) | below(built, 128) << 32;
	bool has_metrics = below(built, 2);
	uint64_t *group;

	built->reading_bytes = 16 + 8 * __builtin_popcountll(counters) + 16 * has_metrics;
	group = bytes_add(built, built->reading_bytes);
	group[0] = counters;
	group[1] = below(built, 64) << 32 | 3 * has_metrics;
	built->parts.readings = group;
}

static void fragment_begin(struct built *built)
{
	built->header = bytes_add(built, 16);
	*built->header = 16;
}

/* Sometimes in a new fragment, and that sometimes after padding. */
static void group_begin(struct built *built, uint64_t bits)
{
	if (!below(built, 3)) {
		*built->header |= CONTINUED;
		if (!below(built, 3))
			*bytes_add(built, 48) = 48;
		fragment_begin(built);
	}
	*built->header |= bits;
}

static void group_end(struct built *built)
{
	*built->header &= ~0xffffULL;
	*built->header |= 8 * (built->raw + built->parts.words - built->header);
}

static const uint64_t *group_maybe_add(struct built *built, uint64_t bits, size_t bytes)
{
	const uint64_t *group;

	if (below(built, 2))
		return NULL;
	group_begin(built, bits);
	group = bytes_add(built, bytes);
	group_end(built);
	return group;
}

static void architectural_build(struct built *built)
{
	unsigned int field = below(built, 4);

	fragment_begin(built);
	*built->header |= BASIC;
	built->parts.ip = *bytes_add(built, 48);
	group_end(built);
	built->parts.memory = group_maybe_add(built, MEMORY, 64);
	built->parts.registers = group_maybe_add(built, REGISTERS, 160);
	group_maybe_add(built, XMM, 272);
	if (field) {
		size_t depth = below(built, 33);

		group_begin(built, LBR(field));
		bytes_add(built, 48)[2] = depth;
		branches_add(built, field == 3 ? depth : 8 * field);
		group_end(built);
	}
	if (below(built, 2)) {
		group_begin(built, (1 + below(built, 7)) << 36);
		readings_add(built);
		group_end(built);
	}
}

static void format_6_build(struct built *built)
{
	uint64_t groups = below(built, 64), entries = 1 + below(built, 32);

	built->parts.ip = bytes_add(built, 32)[1];
	if (groups & 1)
		built->parts.memory = bytes_add(built, 32);
	if (groups & 2)
		built->parts.registers = bytes_add(built, 144);
	if (groups & 4)
		bytes_add(built, 256);
	if (groups & 8)
		branches_add(built, entries);
	if (groups & 0x30)
		readings_add(built);
	built->raw[0] = 8 * built->parts.words << 48 | below(built, 99) << 32 |
			(entries - 1) << 24 | groups;
}

static void part_check(const void *found, const void *expected, size_t bytes)
{
	assert_int_equal(!found, !expected);
	if (expected)
		assert_memory_equal(found, expected, bytes);
}

static void parts_check(const struct lsk_pebs *pebs, const struct built *built, unsigned int format)
{
	const struct lsk_pebs *parts = &built->parts;

	assert_int_equal(pebs->ip, parts->ip);
	assert_int_equal(pebs->nr_branches, parts->nr_branches);
	part_check(pebs->memory, parts->memory, format == ARCH ? 64 : 32);
	part_check(pebs->registers, parts->registers, 144);
	part_check(pebs->branches, parts->branches, 24 * parts->nr_branches);
	part_check(pebs->readings, parts->readings, built->reading_bytes);
}

static void any_record_is_parsed_and_written_again(void **state)
{
	for (uint64_t run = 1; run <= 4000; run++) {
		unsigned int format = run % 2 ? ARCH : 6;
		struct built built = { .seed = run * 0x9e3779b97f4a7c15 };
		struct lsk_pebs pebs, again;
		uint64_t out[MOST_WORDS];
		size_t words;

		if (format == ARCH)
			architectural_build(&built);
		else
			format_6_build(&built);
		assert_false(lsk_pebs_parse(format, built.raw, built.parts.words - 1, &pebs));
		assert_true(lsk_pebs_parse(format, built.raw, MOST_WORDS, &pebs));
		assert_int_equal(pebs.words, built.parts.words);
		parts_check(&pebs, &built, format);

		if (below(&built, 2))
			pebs.registers = built.parts.registers = NULL;
		if (below(&built, 2)) {
			pebs.branches = built.parts.branches = NULL;
			built.parts.nr_branches = 0;
		}
		words = lsk_pebs_write(format, built.raw, &pebs, out);
		assert_true(words <= pebs.words);
		assert_true(lsk_pebs_parse(format, out, words, &again));
		assert_int_equal(again.words, words);
		assert_int_equal(again.tsc, pebs.tsc);
		assert_int_equal(again.counters, pebs.counters);
		assert_int_equal(again.retire_latency, pebs.retire_latency);
		parts_check(&again, &built, format);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_architectural_record_decodes),
		cmocka_unit_test(malformed_records_are_refused),
		cmocka_unit_test(any_record_is_parsed_and_written_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
