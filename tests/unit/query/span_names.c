// SPDX-License-Identifier: GPL-2.0
/* Which events can account for time on a CPU. */
#include "query/span_names.h"

#include "support/c/unit.h"

static void each_vendors_loads_from_dram_are_misses_of_l3(void **state)
{
	static const char *const names[] = {
		"MEM_LOAD_RETIRED.L3_MISS:upp",
		"ibs-dram-loads",
		"ls_refills_from_sys.ls_mabresp_lcl_dram",
		"ls_dmnd_fills_from_sys.mem_io_remote",
		"ls_dmnd_fills_from_sys.dram_io_near:u",
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(names); i++) {
		const struct lsk_event_cost *cost = lsk_event_cost_find(names[i]);

		assert_non_null(cost);
		assert_string_equal(cost->verb, "miss L3");
	}
}

/* No load waits for a prefetch, so its latency is no bound on anything. */
static void fills_that_include_prefetches_have_no_cost(void **state)
{
	assert_null(lsk_event_cost_find("ls_any_fills_from_sys.dram_io_all"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_vendors_loads_from_dram_are_misses_of_l3),
		cmocka_unit_test(fills_that_include_prefetches_have_no_cost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
