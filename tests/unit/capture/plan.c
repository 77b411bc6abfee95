// SPDX-License-Identifier: GPL-2.0
/* What a request comes to on CPUs that the rig does not have. */
#include "support/c/unit.h"

#include <string.h>

#include "capture/module/plan.h"

static struct lsk_plan plan;

static int teardown(void **state)
{
	lsk_plan_free(&plan);
	return 0;
}

static void plan_make(const char *cpu, uint32_t mem_kinds)
{
	const struct lsk_request request = { .mem_kinds = mem_kinds };
	struct lsk_machine machine = { .tsc_khz = 3000000 };
	struct lsk_cores cores;

	teardown(NULL);
	assert_int_equal(lsk_cores_of_name(&cores, cpu), 0);
	lsk_vec_push(&machine.cpus, cores.kinds[0].caps);
	if (lsk_plan_make(&plan, &request, &machine))
		fail_msg("%s: %s", cpu, lsk_error_message());
	lsk_vec_free(&machine.cpus);
}

static const struct lsk_counter *counter_find(uint64_t config)
{
	lsk_vec_for_each(counter, &plan.config.counters) {
		if (counter->config == config)
			return counter;
	}
	return NULL;
}

static void mem_takes_each_models_events(void **state)
{
	static const struct {
		const char *cpu;
		uint64_t loads, stores;
		uint32_t load_slots;
		bool auxiliary;
	} cases[] = {
		{ "hsw", 0x01cd, 0x82d0, 0x08, false },	   { "bdx", 0x01cd, 0x82d0, 0x0f, false },
		{ "skx", 0x01cd, 0x82d0, 0x0f, false },	   { "icx", 0x01cd, 0x82d0, 0xff, false },
		{ "spr", 0x01cd, 0x02cd, 0xfe, true },	   { "adl-p", 0x01cd, 0x02cd, 0xfe, true },
		{ "gnr", 0x01cd, 0x02cd, 0xfe, false },	   { "mtl-p", 0x01cd, 0x02cd, 0xfe, false },
		{ "lnl-p", 0x01cd, 0x02cd, 0x3fc, false }, { "adl-e", 0x05d0, 0x06d0, 0x03, false },
		{ "srf", 0x05d0, 0x06d0, 0x03, false },	   { "lnl-e", 0x05d0, 0x06d0, 0x03, false },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		const struct lsk_counter *loads, *stores;

		plan_make(cases[i].cpu, LSK_MEM_LOADS | LSK_MEM_STORES);
		loads = counter_find(cases[i].loads);
		stores = counter_find(cases[i].stores);
		if (!loads || !stores || !(cases[i].load_slots >> loads->slot & 1) ||
		    loads->extra != 30 || !(loads->flags & stores->flags & LSK_COUNT_PRECISE) ||
		    !counter_find(0x8203) == cases[i].auxiliary)
			fail_msg("%s has the wrong counters", cases[i].cpu);
		assert_true(plan.config.flags & LSK_CAPTURE_MEMORY);
	}
}

static void stores_alone_need_no_auxiliary_event(void **state)
{
	plan_make("spr", LSK_MEM_STORES);
	assert_int_equal(plan.config.counters.count, 1);
	assert_non_null(counter_find(0x02cd));
	assert_true(plan.config.flags & LSK_CAPTURE_MEMORY);
}

static char *module_version = "1";

static int plan_try(const char *cpu, uint32_t flags, const struct lsk_request *request)
{
	struct lsk_machine machine = { module_version, .tsc_khz = 3000000 };
	struct lsk_cores cores;
	int err;

	teardown(NULL);
	assert_int_equal(lsk_cores_of_name(&cores, cpu), 0);
	for (size_t i = 0; i < cores.count; i++) {
		cores.kinds[i].caps.cpu = i;
		cores.kinds[i].caps.flags |= flags;
		lsk_vec_push(&machine.cpus, cores.kinds[i].caps);
	}
	err = lsk_plan_make(&plan, request, &machine);
	if (!err)
		lsk_plan_carry_counters(&plan, request);
	lsk_vec_free(&machine.cpus);
	return err;
}

static void basic_records_give_stacks_but_no_details(void **state)
{
	const uint32_t caps = LSK_CAP_PEBS_BASIC | LSK_CAP_LBR_STACK | LSK_CAP_PEBS_LBR;
	struct lsk_request request = { 0 };

	assert_int_equal(plan_try("icx", caps, &request), 0);
	assert_true(lsk_config_uses_pebs(&plan.config));
	assert_int_equal(plan.config.flags, LSK_CAPTURE_USER_SNAPSHOT | LSK_CAPTURE_LIVE_STACK);

	request.config.flags = LSK_CAPTURE_REGISTERS;
	assert_int_equal(plan_try("icx", caps, &request), LSK_ERR_UNSUPPORTED);
	assert_non_null(strstr(lsk_error_message(), "hold no registers"));
	request = (struct lsk_request){ .mem_kinds = LSK_MEM_LOADS };
	assert_int_equal(plan_try("icx", caps, &request), LSK_ERR_UNSUPPORTED);
	assert_non_null(strstr(lsk_error_message(), "hold no data addresses"));
}

/* "NAME" for each carried event of a kind of core, with spaces around them. */
static char *carried_names(size_t core)
{
	GString *names = g_string_new(" ");

	lsk_vec_for_each(event, &plan.carried.events) {
		if (plan.config.counters.items[event->counter].core_type ==
		    plan.events.cores.kinds[core].caps.core_type)
			g_string_append_printf(names, "%s ", event->name);
	}
	return g_string_free(names, false);
}

static bool core_carries(size_t core, const char *name)
{
	g_autofree char *names = carried_names(core);
	g_autofree char *word = lsk_format(" %s ", name);

	return strstr(names, word);
}

/* All in set 0, each on a counter of its own, and in @modes. */
static void counters_check(uint32_t modes)
{
	assert_true(plan.config.flags & LSK_CAPTURE_PEBS_COUNTERS);
	lsk_vec_for_each(counter, &plan.config.counters) {
		assert_int_equal(counter->set, 0);
		assert_int_equal(counter->flags & (LSK_COUNT_USER | LSK_COUNT_KERNEL), modes);
		for (const struct lsk_counter *other = plan.config.counters.items; other < counter;
		     other++)
			assert_false(other->slot == counter->slot &&
				     other->core_type == counter->core_type);
	}
}

static void the_default_event_carries_ipc_and_topdown(void **state)
{
	struct lsk_request request = { .only_mode = LSK_COUNT_USER };
	size_t with_metrics = 0;

	assert_int_equal(plan_try("lnl", LSK_CAP_PEBS_COUNTERS, &request), 0);
	counters_check(LSK_COUNT_USER);
	assert_true(core_carries(0, "instructions") && core_carries(1, "instructions"));
	assert_true(core_carries(0, "topdown-retiring") && core_carries(0, "topdown-mem-bound"));
	assert_false(core_carries(0, "cycles"));
	lsk_vec_for_each(counter, &plan.config.counters)
		with_metrics += !!(counter->flags & LSK_COUNT_METRICS);
	assert_int_equal(with_metrics, 1);
	/* Cycles and instructions on each, the slots on one, and four buckets on the other. */
	assert_int_equal(plan.config.counters.count, 9);

	assert_int_equal(plan_try("lnl", 0, &request), 0);
	assert_false(plan.config.flags & LSK_CAPTURE_PEBS_COUNTERS);
	assert_int_equal(plan.config.counters.count, 2);
}

static void what_does_not_fit_is_left_out(void **state)
{
	struct lsk_request request = { 0 };

	/* As stamps do, these take counters before the usual ones are chosen. */
	for (uint8_t slot = 2; slot < 8; slot++)
		lsk_vec_push(&request.config.counters,
			     (struct lsk_counter){ .slot = slot,
						   .flags = LSK_COUNT_USER | LSK_COUNT_KERNEL });
	assert_int_equal(plan_try("srf", LSK_CAP_PEBS_COUNTERS, &request), 0);
	counters_check(LSK_COUNT_USER | LSK_COUNT_KERNEL);
	assert_true(core_carries(0, "instructions"));
	assert_int_equal(plan.config.counters.count, 6 + 2);
	lsk_vec_free(&request.config.counters);
}

static int event_try(const char *event, uint32_t flags, bool wants_counters)
{
	const struct lsk_request request = { .events = { .items = &event, .count = 1 },
					     .period = 10007,
					     .wants_counters = wants_counters };

	return plan_try("lnl", flags, &request);
}

static void a_named_event_carries_counters_only_if_asked(void **state)
{
	assert_int_equal(event_try("branch-misses:upp", LSK_CAP_PEBS_COUNTERS, false), 0);
	assert_false(plan.config.flags & LSK_CAPTURE_PEBS_COUNTERS);
	assert_int_equal(event_try("branch-misses:u", LSK_CAP_PEBS_COUNTERS, true), 0);
	assert_false(plan.config.flags & LSK_CAPTURE_PEBS_COUNTERS);
	assert_int_equal(event_try("branch-misses:upp", LSK_CAP_PEBS_COUNTERS, true), 0);
	counters_check(LSK_COUNT_USER);
	assert_true(core_carries(0, "cycles") && core_carries(1, "cycles"));
	assert_int_equal(event_try("cpu_atom/branch-misses/upp", LSK_CAP_PEBS_COUNTERS, true), 0);
	assert_true(core_carries(0, "instructions") && core_carries(1, "cycles"));
	assert_false(core_carries(0, "topdown-retiring"));

	assert_int_equal(
		event_try("{cycles:pp,instructions,branch-misses}:S", LSK_CAP_PEBS_COUNTERS, false),
		0);
	counters_check(LSK_COUNT_USER | LSK_COUNT_KERNEL);
	assert_true(core_carries(0, "branch-misses") && core_carries(1, "branch-misses"));
	assert_true(plan.batched);
	assert_int_equal(plan.config.counters.count, 6);
	assert_int_equal(plan.schedule.placements.count, 2);
}

static void refusal_check(const char *event, uint32_t flags, const char *reason)
{
	assert_int_not_equal(event_try(event, flags, false), 0);
	if (!strstr(lsk_error_message(), reason))
		fail_msg("%s: %s", event, lsk_error_message());
}

static void read_group_check(const char *event, uint32_t flags, size_t counters)
{
	assert_int_equal(event_try(event, flags, false), 0);
	assert_false(plan.config.flags & LSK_CAPTURE_PEBS_COUNTERS);
	assert_false(plan.batched);
	lsk_vec_for_each(counter, &plan.config.counters)
		counters -= !!(counter->flags & LSK_COUNT_READ);
	assert_int_equal(counters, 0);
}

static void the_interrupt_reads_a_group_that_pebs_cannot_hold(void **state)
{
	read_group_check("{cycles:pp,instructions}:S", 0, 4);
	read_group_check("{cycles,instructions}:S,branches:pp", LSK_CAP_PEBS_COUNTERS, 4);
	read_group_check("{cpu-clock,cycles,instructions}:S", 0, 5);
	module_version = NULL;
	read_group_check("{cycles:pp,instructions,page-faults}:S", LSK_CAP_PEBS_COUNTERS, 5);
	module_version = "1";
}

static void a_group_that_cannot_be_carried_is_refused(void **state)
{
	const uint32_t able = LSK_CAP_PEBS_COUNTERS;

	refusal_check("{cycles:pp,instructions}:S,branches:pp", able, "only one precise");
	refusal_check("{cycles,instructions}:S,{branches,branch-misses}:S", 0, "only one group");
	refusal_check("{cycles:pp,page-faults}:S", able, "add --driver perf");
	refusal_check("{cpu-clock,topdown-retiring}:S", 0, "let cycles lead");
	refusal_check("{cycles:pp,r01d1,r02d1,r04d1,r08d1,r10d1}:S", able, "name fewer");
	module_version = NULL;
	refusal_check("{cycles,cs,cs,cs,cs,cs,cs,cs,faults}:S", 0, "'faults' must be among");
	module_version = "1";
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mem_takes_each_models_events),
		cmocka_unit_test(stores_alone_need_no_auxiliary_event),
		cmocka_unit_test(basic_records_give_stacks_but_no_details),
		cmocka_unit_test(the_default_event_carries_ipc_and_topdown),
		cmocka_unit_test(what_does_not_fit_is_left_out),
		cmocka_unit_test(a_named_event_carries_counters_only_if_asked),
		cmocka_unit_test(the_interrupt_reads_a_group_that_pebs_cannot_hold),
		cmocka_unit_test(a_group_that_cannot_be_carried_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, teardown);
}
