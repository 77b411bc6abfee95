// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "capture/perf/records/samples.h"

#define WORD 8

static void the_largest_precise_sample_fits_a_record(void **state)
{
	const struct lsk_config config = {
		.flags = LSK_CAPTURE_USER_SNAPSHOT | LSK_CAPTURE_LIVE_STACK |
			 LSK_CAPTURE_KERNEL_STACK | LSK_CAPTURE_MEMORY,
		.branches = LSK_BRANCH_USER | LSK_BRANCH_ANY,
		.snapshot_bytes = 256 << 10,
	};
	const struct lsk_counter counter = { 0 };
	struct perf_event_attr attr = { .precise_ip = 2 };
	size_t bytes = 32 * WORD;

	lsk_perf_sample_configure(&attr, &config, &counter);
	bytes += (PERF_MAX_STACK_DEPTH + PERF_MAX_CONTEXTS_PER_STACK) * WORD;
	bytes += 32 * sizeof(struct perf_branch_entry);
	bytes += __builtin_popcountll(attr.sample_regs_user) * WORD;
	bytes += __builtin_popcountll(attr.sample_regs_intr) * WORD;
	assert_in_range(attr.sample_stack_user, 32 << 10, UINT16_MAX - bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_largest_precise_sample_fits_a_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
