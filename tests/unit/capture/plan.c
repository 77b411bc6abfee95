// SPDX-License-Identifier: GPL-2.0
/* What a request comes to on CPUs that the rig does not have. */
#include "support/unit.h"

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

static int plan_try(const char *cpu, uint32_t flags, const struct lsk_request *request)
{
	struct lsk_machine machine = { .tsc_khz = 3000000 };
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mem_takes_each_models_events),
		cmocka_unit_test(stores_alone_need_no_auxiliary_event),
		cmocka_unit_test(basic_records_give_stacks_but_no_details),
	};

	return cmocka_run_group_tests(tests, NULL, teardown);
}
