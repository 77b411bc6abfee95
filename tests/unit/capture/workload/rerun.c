// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "capture/workload/rerun.h"

#define BOTH_MODES (LSK_COUNT_USER | LSK_COUNT_KERNEL)

static bool runs_agree(uint32_t modes, struct lsk_work first, struct lsk_work later)
{
	struct lsk_reruns *reruns = lsk_reruns_new(true);
	bool agree;

	reruns->modes = modes;
	assert_int_equal(lsk_reruns_add(reruns, &first, false), 0);
	agree = !lsk_reruns_add(reruns, &later, false);
	lsk_reruns_free(reruns);
	return agree;
}

static void only_a_plain_difference_is_refused(void **state)
{
	static const struct {
		uint32_t modes;
		struct lsk_work first, later;
		bool agree;
	} cases[] = {
		{ LSK_COUNT_USER,
		  { 9e8, 1, .under_driver = true },
		  { 2e5, 0.001, .under_driver = true },
		  false },
		{ LSK_COUNT_USER,
		  { 1e9, 1, .under_driver = true },
		  { 3e9, 3, .under_driver = true },
		  false },
		/* The same work on a busy machine, a lock that spins, and start-up noise. */
		{ LSK_COUNT_USER,
		  { 1e9, 1, .under_driver = true },
		  { 1e9, 9, .under_driver = true },
		  true },
		{ LSK_COUNT_USER,
		  { 1e9, 1, .under_driver = true },
		  { 3e9, 1.1, .under_driver = true },
		  true },
		{ LSK_COUNT_USER,
		  { 1e5, 0.001, .under_driver = true },
		  { 5e5, 0.004, .under_driver = true },
		  true },
		/* Sampling adds to the kernel's instructions, and takes none away. */
		{ BOTH_MODES,
		  { 1e7, 1, .under_driver = true },
		  { 6e7, 2, .under_driver = true },
		  true },
		{ BOTH_MODES,
		  { 6e7, 2, .under_driver = true },
		  { 1e7, 1, .under_driver = true },
		  false },
		/* It adds time too, which alone proves nothing where the instructions agree. */
		{ BOTH_MODES,
		  { 9e6, 0.2, .under_driver = true },
		  { 12e6, 1.5, .under_driver = true },
		  true },
		{ BOTH_MODES,
		  { 1e7, 1, .under_driver = true },
		  { 6e7, 6, .under_driver = true },
		  false },
		{ 0, { 0, 1, .under_driver = false }, { 0, 0.1, .under_driver = false }, false },
		{ 0, { 0, 1, .under_driver = false }, { 0, 2, .under_driver = false }, true },
		{ 0, { 0, 1, .under_driver = false }, { 0, 20, .under_driver = true }, true },
		{ 0, { 0, 1, .under_driver = true }, { 0, 20, .under_driver = true }, false },
		{ 0, { 0, 1, .under_driver = true }, { 0, 20, true, .is_slowed = true }, true },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		if (runs_agree(cases[i].modes, cases[i].first, cases[i].later) != cases[i].agree)
			fail_msg("case %zu", i);
	}
}

static void instructions_take_a_free_counter(void **state)
{
	struct lsk_cpu_caps amd = { .vendor = LSK_VENDOR_AMD, .pmu_version = 2, .general = 0x3 };
	struct lsk_machine machine = { .cpus = { .items = &amd, .count = 1 } };
	struct lsk_reruns *reruns = lsk_reruns_new(true);
	lsk_counter_vec counters = { 0 };

	lsk_vec_push(&counters, (struct lsk_counter){ .slot = 0, .set = 2, .config = 0x76 });
	lsk_reruns_add_counter(reruns, &counters, &machine);
	lsk_reruns_add_counter(reruns, &counters, &machine);
	assert_int_equal(counters.count, 2);
	assert_int_equal(counters.items[1].slot, 1);
	assert_int_equal(counters.items[1].config, 0xc0);

	counters.items[1].config = 0xc2;
	lsk_reruns_add_counter(reruns, &counters, &machine);
	assert_int_equal(counters.count, 2);
	lsk_vec_free(&counters);
	lsk_reruns_free(reruns);
}

static void multiplexed_counts_are_scaled_for_each_kind_of_core(void **state)
{
	struct lsk_counter items[] = {
		{ .slot = LSK_SLOT_FIXED, .set = 1, .flags = LSK_COUNT_USER, .core_type = 1 },
		{ .slot = LSK_SLOT_FIXED, .set = 2, .flags = LSK_COUNT_USER, .core_type = 1 },
		{ .slot = LSK_SLOT_FIXED, .flags = LSK_COUNT_USER, .core_type = 2 },
		{ .slot = LSK_SLOT_FIXED + 1, .flags = LSK_COUNT_USER },
	};
	const struct lsk_counter_value values[] = {
		{ .count = 10, .enabled = 100, .running = 20 },
		{ .count = 30, .enabled = 100, .running = 30 },
		{ .count = 7, .enabled = 50, .running = 50 },
		{ .count = 999, .enabled = 150, .running = 150 },
	};
	const lsk_counter_vec counters = { .items = items, .count = LSK_ARRAY_SIZE(items) };
	const struct lsk_reruns reruns = { .modes = LSK_COUNT_USER };

	assert_int_equal(lsk_reruns_instructions(&reruns, &counters, values), 87);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_plain_difference_is_refused),
		cmocka_unit_test(instructions_take_a_free_counter),
		cmocka_unit_test(multiplexed_counts_are_scaled_for_each_kind_of_core),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
