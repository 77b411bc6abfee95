// SPDX-License-Identifier: GPL-2.0
/* What IBS registers mean on each Zen. The answers are those of Linux's driver and of perf. */
#include "support/c/unit.h"

#include <string.h>

#include "format/hardware/ibs.h"

#define BIT(n) (1ULL << (n))

#define ADDRESS	 BIT(17)
#define LOAD	 (BIT(0) | ADDRESS)
#define STORE	 (BIT(1) | ADDRESS)
#define L1_TLB	 BIT(2)
#define L2_TLB	 BIT(3)
#define L1_MISS	 BIT(7)
#define L2_MISS	 (L1_MISS | BIT(20))
#define UNCACHED BIT(14)
#define JOINED	 BIT(16)
#define PHYSICAL BIT(18)
#define PREFETCH BIT(21)

#define OWNED BIT(5)

#define FETCH_COMPLETE BIT(50)
#define FETCH_PHYSICAL BIT(52)

static const struct lsk_described_cpu zen2 = { .family = 0x17, .model = 0x31 },
				      milan = { .family = 0x19, .model = 0x01 },
				      zen3 = { .family = 0x19, .model = 0x21 },
				      zen4 = { .family = 0x19, .model = 0x11 },
				      zen5 = { .family = 0x1a, .model = 0x02 },
				      zen6 = { .family = 0x1a, .model = 0x50 };

static struct lsk_access access_of(const struct lsk_described_cpu *cpu, uint64_t data3,
				   uint64_t data2)
{
	const struct lsk_ibs_op op = { .data2 = data2, .data3 = data3 };
	struct lsk_sample sample = { 0 };

	lsk_ibs_op_decode(cpu, &op, &sample);
	return sample.memory.access;
}

static void an_access_has_the_level_and_snoop_that_linux_gives(void **state)
{
	static const struct {
		const struct lsk_described_cpu *cpu;
		uint64_t data3, data2;
		enum lsk_level level;
		bool hitm;
	} cases[] = {
		{ &zen4, LOAD | L2_MISS, 1, LSK_LEVEL_L3, true },
		{ &zen4, LOAD | L2_MISS, 1 | OWNED, LSK_LEVEL_L3, false },
		{ &zen5, LOAD | L2_MISS, 2, LSK_LEVEL_REMOTE_CACHE, true },
		{ &zen6, LOAD | L2_MISS, 5, LSK_LEVEL_REMOTE_CACHE, true },
		{ &zen6, LOAD | L2_MISS, 0x40, LSK_LEVEL_CXL, false },
		{ &zen4, LOAD | L2_MISS, 0x13, LSK_LEVEL_REMOTE_DRAM, false },
		{ &zen2, LOAD | L2_MISS, 2, LSK_LEVEL_L3, true },
		{ &zen2, LOAD | L2_MISS, 4, LSK_LEVEL_REMOTE_CACHE, false },
		{ &zen3, LOAD | L2_MISS, 2, LSK_LEVEL_L3, false },
		/* A miss that was under way counts only where nothing better is known. */
		{ &zen4, LOAD | L2_MISS | JOINED, 3, LSK_LEVEL_DRAM, false },
		{ &zen4, LOAD | L1_MISS | JOINED, 0, LSK_LEVEL_L2, false },
		{ &zen4, LOAD | L2_MISS | JOINED, 0, LSK_LEVEL_LFB, false },
		{ &zen4, STORE | L2_MISS | JOINED, 1, LSK_LEVEL_LFB, false },
		{ &zen4, STORE | L2_MISS, 1, LSK_LEVEL_L2_MISS, false },
		{ &zen4, LOAD | L2_MISS | UNCACHED, 3, LSK_LEVEL_UNCACHED, false },
		{ &zen4, LOAD | L2_MISS | UNCACHED, 7, LSK_LEVEL_IO, false },
		/* Erratum 1293. */
		{ &milan, LOAD | L2_MISS | JOINED, 3, LSK_LEVEL_LFB, false },
		{ &milan, LOAD | L1_MISS | JOINED, 0, LSK_LEVEL_LFB, false },
		{ &milan, LOAD | L2_MISS | PREFETCH, 3, LSK_LEVEL_L1_MISS, false },
		{ &milan, LOAD | L2_MISS, 3, LSK_LEVEL_DRAM, false },
		{ &zen3, LOAD | L2_MISS | PREFETCH, 3, LSK_LEVEL_DRAM, false },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		struct lsk_access access = access_of(cases[i].cpu, cases[i].data3, cases[i].data2);

		if (access.level != cases[i].level || access.hitm != cases[i].hitm)
			fail_msg("case %zu gives %s%s", i, lsk_level_name(access.level),
				 access.hitm ? " with HITM" : "");
	}
}

static void a_tlb_miss_needs_both_levels_and_from_zen5_a_physical_address(void **state)
{
	assert_true(access_of(&zen4, LOAD | L1_TLB | L2_TLB, 0).tlb_miss);
	assert_false(access_of(&zen4, LOAD | L2_TLB, 0).tlb_miss);
	assert_false(access_of(&zen5, LOAD | L1_TLB | L2_TLB, 0).tlb_miss);
	assert_true(access_of(&zen5, LOAD | L1_TLB | L2_TLB | PHYSICAL, 0).tlb_miss);
}

struct search {
	const char *name;
	bool found;
};

static void field_note(void *context, const char *name, uint64_t value, bool is_address)
{
	struct search *search = context;

	search->found |= strcmp(name, search->name) == 0;
}

static bool sample_has(const struct lsk_sample *sample, const char *name)
{
	struct search search = { .name = name };

	lsk_ibs_visit(sample, field_note, &search);
	return search.found;
}

static bool op_has(const struct lsk_described_cpu *cpu, uint64_t data3, const char *name)
{
	const struct lsk_ibs_op op = { .data3 = data3 };
	struct lsk_sample sample = { 0 };

	lsk_ibs_op_decode(cpu, &op, &sample);
	return sample_has(&sample, name);
}

static bool fetch_has(const struct lsk_described_cpu *cpu, uint64_t control, const char *name)
{
	const struct lsk_ibs_fetch fetch = { .control = control };
	struct lsk_sample sample = { 0 };

	lsk_ibs_fetch_decode(cpu, &fetch, &sample);
	return sample_has(&sample, name);
}

static void a_field_that_does_not_hold_is_left_out(void **state)
{
	assert_true(op_has(&milan, LOAD, "ibs_open_misses"));
	assert_false(op_has(&milan, LOAD | JOINED, "ibs_open_misses"));
	assert_true(op_has(&zen4, LOAD, "ibs_l1_tlb_miss"));
	assert_false(op_has(&zen5, LOAD, "ibs_l1_tlb_miss"));
	assert_true(op_has(&zen3, LOAD, "ibs_tlb_refill_latency"));
	assert_false(op_has(&zen4, LOAD, "ibs_tlb_refill_latency"));

	/* Erratum 1238. */
	assert_false(fetch_has(&milan, FETCH_PHYSICAL, "ibs_icache_miss"));
	assert_true(fetch_has(&zen3, FETCH_PHYSICAL, "ibs_icache_miss"));
	assert_true(fetch_has(&zen5, 0, "ibs_fetch_latency"));
	assert_false(fetch_has(&zen6, 0, "ibs_fetch_latency"));
	assert_true(fetch_has(&zen6, 0, "ibs_complete"));
	assert_true(fetch_has(&zen6, FETCH_PHYSICAL, "ibs_fetch_latency"));
	assert_false(fetch_has(&zen4, 0, "ibs_l2_miss"));
	assert_true(fetch_has(&zen4, FETCH_COMPLETE, "ibs_l2_miss"));
}

static void a_source_that_does_not_hold_keeps_no_load(void **state)
{
	const struct lsk_ibs_op op = { .data2 = 3, .data3 = LOAD | L2_MISS | JOINED };

	assert_true(lsk_ibs_op_is_kept(&zen3, &op, LSK_IBS_KEEP_L3_MISSES));
	assert_false(lsk_ibs_op_is_kept(&milan, &op, LSK_IBS_KEEP_L3_MISSES));
	assert_true(lsk_ibs_op_is_kept(&milan, &op, LSK_IBS_KEEP_LOADS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_access_has_the_level_and_snoop_that_linux_gives),
		cmocka_unit_test(a_tlb_miss_needs_both_levels_and_from_zen5_a_physical_address),
		cmocka_unit_test(a_field_that_does_not_hold_is_left_out),
		cmocka_unit_test(a_source_that_does_not_hold_keeps_no_load),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
