// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <math.h>
#include <string.h>

#include "commands/roofline/points.h"

#define TSC_KHZ 1000000
#define SECOND	1000000000ULL

#define assert_near(a, b) assert_true(fabs((a) / (b)-1) < 1e-3)

struct count {
	const char *event;
	double count;
};

static struct lsk_roofline roofline;

/* Loops of 16-byte loads. */
static const struct lsk_operands singles = { 100, .singles = 40, .loads = 40, .load_bytes = 640 };
static const struct lsk_operands doubles = { 100, .doubles = 40, .loads = 40, .load_bytes = 640 };
static const struct lsk_operands both = { 100, .singles = 20, .doubles = 20, .loads = 40,
					  .load_bytes = 640 };
static const struct lsk_operands unread = { 100, .unread = 100 };

static int setup(void **state)
{
	static const struct lsk_roof roofs[] = {
		{ "AVX2", 32, .rate = 100e9 }, { "AVX2", 64, .rate = 50e9 },
		{ "L1", .rate = 200e9 },       { "L2", .rate = 80e9 },
		{ "L3", .rate = 30e9 },	       { "DRAM", .rate = 10e9 },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(roofs); i++)
		lsk_vec_push(&roofline.peaks.roofs, roofs[i]);
	return 0;
}

static int teardown(void **state)
{
	lsk_roofline_free(&roofline);
	return 0;
}

/* A second in which only these events happened. */
static const struct lsk_roofline_point *place(const char *cpu, const struct lsk_operands *operands,
					      const struct count *counts)
{
	struct lsk_counter_value values[LSK_MAX_COUNTERS];
	struct lsk_roofline_point *point;
	struct lsk_traffic_plan plan = { 0 };
	struct lsk_cores cores;

	assert_int_equal(lsk_cores_of_name(&cores, cpu), 0);
	assert_int_equal(lsk_traffic_plan_init(&plan, &cores), 0);
	for (size_t i = 0; i < LSK_MAX_COUNTERS; i++)
		values[i] = (struct lsk_counter_value){ .enabled = SECOND, .running = SECOND };
	for (; counts->event; counts++) {
		size_t i = 0;

		while (strncmp(plan.list.evsels.items[i].name, counts->event,
			       strlen(counts->event)) != 0)
			assert_true(++i < plan.list.evsels.count);
		values[lsk_schedule_counter(&plan.schedule, i, 0)].count = counts->count;
	}
	point = lsk_roofline_add(&roofline, "", &plan, values, operands, TSC_KHZ);
	lsk_roofline_judge(&roofline);
	lsk_traffic_plan_free(&plan);
	return point;
}

#define PLACE(cpu, operands, ...) place(cpu, &(operands), (struct count[]){ __VA_ARGS__, { 0 } })

static void intels_counters_give_the_precision(void **state)
{
	static const char *const cpus[] = { "bdw", "skx", "icx", "spr", "gnr" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cpus); i++) {
		const struct lsk_roofline_point *point = PLACE(cpus[i], unread, { "r10c7", 10e9 });

		assert_int_equal(lsk_roofline_point_bits(point), 64);
		assert_int_equal(roofline.bits, 64);
		assert_int_equal(point->bound, LSK_BOUND_COMPUTE);
		assert_near(point->headroom, 1.25);
		/* 0.2 s in FP32 and 0.4 s in FP64. */
		point = PLACE(cpus[i], unread, { "r20c7", 2.5e9 }, { "r04c7", 10e9 });
		assert_int_equal(lsk_roofline_point_bits(point), 0);
		assert_near(point->headroom, 1 / 0.6);
	}
}

static void on_amd_the_code_gives_it_or_it_is_unknown(void **state)
{
	const struct count flops = { "fp_ret", 10e9 }, lines = { "l2_request", 10e9 / 64 };

	assert_int_equal(PLACE("zen4", singles, flops, lines)->bound, LSK_BOUND_BANDWIDTH);
	assert_int_equal(PLACE("zen4", doubles, flops, lines)->bound, LSK_BOUND_COMPUTE);
	assert_int_equal(PLACE("zen4", both, flops, lines)->bound, LSK_BOUND_BY_PRECISION);
	assert_int_equal(PLACE("zen2", unread, flops, lines)->bound, LSK_BOUND_BY_PRECISION);
	assert_true(isnan(PLACE("zen5", unread, flops)->headroom));
}

static void code_that_fits_a_cache_meets_that_caches_roof(void **state)
{
	const struct count flops = { "r08c7", 1e9 }, loads = { "MEM_INST", 1e9 };
	const struct lsk_roofline_point *point = PLACE("icx", singles, flops, loads);

	assert_int_equal(point->bound, LSK_BOUND_BANDWIDTH);
	assert_string_equal(point->level, "L1");
	assert_near(point->intensity, 0.25);
	assert_near(point->headroom, 12.5);

	point = PLACE("icx", singles, flops, loads, { "L1D", 0.25e9 });
	assert_int_equal(point->bound, LSK_BOUND_BANDWIDTH);
	assert_string_equal(point->level, "L2");
	assert_near(point->headroom, 5);

	assert_int_equal(PLACE("icx", singles, flops, { "MEM_INST", 0.2e9 })->bound,
			 LSK_BOUND_COMPUTE);
}

static void loads_of_unknown_width_leave_the_bound_open_if_it_matters(void **state)
{
	const struct count flops = { "r08c7", 1e9 };
	const struct lsk_roofline_point *point = PLACE("icx", unread, flops, { "MEM_INST", 0.2e9 });

	assert_int_equal(point->bound, LSK_BOUND_BY_TRAFFIC);
	assert_string_equal(point->unknown_level, "L1");
	assert_int_equal(PLACE("icx", unread, flops, { "MEM_INST", 0.1e9 })->bound,
			 LSK_BOUND_COMPUTE);
}

static void a_minority_of_lines_from_memory_can_be_the_bound(void **state)
{
	const struct lsk_roofline_point *point =
		PLACE("icx", singles, { "r08c7", 1e9 }, { "r1ff1", 1e8 }, { "LONGEST", 0.4e8 });

	assert_string_equal(point->level, "DRAM");
	assert_near(point->bytes, 64 * 0.4e8);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static void the_newest_cores_can_count_flops_and_traffic(void **state)
{
	static const char *const cpus[] = { "lnl-p", "lnl-e", "ptl-p", "ptl-e", "cwf",
					    "dmr",   "nvl-p", "srf",   "zen6" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cpus); i++) {
		struct lsk_traffic_plan plan = { 0 };
		struct lsk_cores cores;

		assert_int_equal(lsk_cores_of_name(&cores, cpus[i]), 0);
		if (lsk_traffic_plan_init(&plan, &cores))
			fail_msg("%s: %s", cpus[i], lsk_error_message());
		lsk_traffic_plan_free(&plan);
	}
	assert_true(isnan(PLACE("cwf", singles, { "FP_FLOPS", 1e9 })->traffic[LSK_TIER_L2].bytes));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_newest_cores_can_count_flops_and_traffic),
		TEST(intels_counters_give_the_precision),
		TEST(on_amd_the_code_gives_it_or_it_is_unknown),
		TEST(code_that_fits_a_cache_meets_that_caches_roof),
		TEST(loads_of_unknown_width_leave_the_bound_open_if_it_matters),
		TEST(a_minority_of_lines_from_memory_can_be_the_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
