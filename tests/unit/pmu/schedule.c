// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <string.h>

#include "pmu/schedule.h"

#define FIXED(n) (LSK_SLOT_FIXED + (n))
#define PERIOD	 100003

static struct lsk_evlist list;
static struct lsk_schedule schedule;

static int teardown(void **state)
{
	lsk_evlist_free(&list);
	lsk_schedule_free(&schedule);
	return 0;
}

static int plan_here(const char *events, uint64_t period)
{
	int err;

	teardown(NULL);
	err = lsk_evlist_parse(&list, events);
	lsk_vec_for_each(evsel, &list.evsels)
		evsel->period = evsel->is_read ? evsel->period : period;
	return err ? err : lsk_schedule_build(&schedule, &list);
}

static int plan(const char *cpu, const char *events, uint64_t period)
{
	assert_int_equal(lsk_cores_of_name(&list.cores, cpu), 0);
	return plan_here(events, period);
}

static const struct lsk_counter *counter_of(size_t evsel)
{
	int counter = lsk_schedule_counter(&schedule, evsel, 0);

	assert_true(counter >= 0);
	return &schedule.counters.items[counter];
}

static void assert_says(const char *words)
{
	if (!strstr(lsk_error_message(), words))
		fail_msg("'%s' lacks '%s'", lsk_error_message(), words);
}

static void every_form_names_the_same_event(void **state)
{
	static const char *const forms[] = {
		"MEM_LOAD_RETIRED.L3_MISS:u",	      "mem_load_retired.l3_miss:u",  "r20d1:u",
		"cpu/event=0xd1,umask=0x20/u",	      "cpu/config=0x20d1,name=x/:u", "{r5120d1}:u",
		"MEM_LOAD_RETIRED.L1_HIT/umask=32/u",
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(forms); i++) {
		assert_int_equal(plan("icx", forms[i], 0), 0);
		assert_int_equal(counter_of(0)->config, 0x20d1);
		assert_int_equal(counter_of(0)->flags, LSK_COUNT_USER);
	}
	assert_int_equal(plan("skx", "cpu/event=0x0e,umask=1,cmask=2,inv,edge=1/,cycles:k", 0), 0);
	assert_int_equal(counter_of(0)->config, 0x0284010e);
	assert_int_equal(counter_of(0)->flags, LSK_COUNT_USER | LSK_COUNT_KERNEL);
	assert_int_equal(counter_of(1)->flags, LSK_COUNT_KERNEL);
	assert_null(getenv("LIBPFM_ENCODE_INACTIVE"));
}

static void bad_lists_are_refused_with_the_reason(void **state)
{
	static const char *const cases[][2] = {
		{ "cylces", "did you mean cycles" },
		{ "mem_load_retired.l3_mis", "MEM_LOAD_RETIRED.L3_MISS" },
		{ "cycles,", "missing" },
		{ "{cycles,instructions", "closing brace" },
		{ "{cycles,{instructions}}", "missing" },
		{ "cycles}", "from '}' on" },
		{ "cpu/event=0x3c", "closing slash" },
		{ "cpu//", "names no event" },
		{ "cpu/event=0x100/", "up to 0xff" },
		{ "cpu/colour=1/", "the term 'colour=1'" },
		{ "cycles:x", "modifiers" },
		{ "cycles:S", "after a group" },
		{ "{cycles,instructions/period=1000/}:S", "no period" },
		{ "cycles:pppp", "modifiers" },
		{ "cycles:user", "unknown modifier" },
		{ "sched:no_such_tracepoint", "'sched:no_such_tracepoint'" },
		{ "cycles,sched:no_such_*", "'sched:no_such_*'" },
		{ "cycles:p", "exact as it is" },
		{ "cpu_atom/cycles/", "none of the measured CPUs" },
		{ "cpu/event=0xc4,ldlat=3/", "extra register" },
		{ "r100000000", "bits outside" },
		{ "{r1d1,r2d1,r4d1,r8d1,r10d1}", "does not fit" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		if (plan("icx", cases[i][0], 0) >= 0)
			fail_msg("%s was accepted", cases[i][0]);
		assert_says(cases[i][1]);
	}
}

static void precise_events_go_where_the_hardware_wants_them(void **state)
{
	static const struct {
		const char *cpu, *event;
		unsigned int slot;
		uint64_t config;
	} cases[] = {
		{ "hsw", "cycles:pp", 0, 0x108001c2 },	{ "skx", "cycles:pp", 0, 0x108000c0 },
		{ "skx", "cycles:ppp", 1, 0x108001c0 }, { "skx", "instructions:ppp", 1, 0x01c0 },
		{ "icx", "cycles:ppp", FIXED(1), 0 },	{ "icx", "instructions:ppp", FIXED(0), 0 },
		{ "spr", "cycles:ppp", 0, 0x003c },	{ "spr", "instructions:ppp", FIXED(0), 0 },
		{ "hsw", "r01cd:pp", 3, 0x01cd },	{ "gnr", "r01cd:P", 1, 0x01cd },
		{ "lnl-p", "r01cd:pp", 2, 0x01cd },	{ "grt", "cycles:ppp", 0, 0x003c },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		assert_int_equal(plan(cases[i].cpu, cases[i].event, PERIOD), 0);
		assert_int_equal(schedule.counters.count, 1);
		assert_int_equal(counter_of(0)->slot, cases[i].slot);
		assert_int_equal(counter_of(0)->config, cases[i].config);
		assert_true(counter_of(0)->flags & LSK_COUNT_PRECISE);
	}
	assert_true(plan("spr", "r01cd:ppp", PERIOD) < 0);
	assert_says("use :pp");
	assert_true(plan("skx", "r010e:p", PERIOD) < 0);
	assert_says("cannot sample");
	assert_true(plan("spr", "cycles:ppp,r20d1:ppp", PERIOD) < 0);
	assert_says("sample fewer");
}

static void load_latency_brings_its_auxiliary_event(void **state)
{
	assert_int_equal(plan("spr", "cpu/event=0xcd,umask=1,ldlat=30/pp", PERIOD), 0);
	assert_int_equal(schedule.counters.count, 2);
	assert_int_equal(counter_of(0)->extra, 30);
	assert_int_equal(schedule.counters.items[0].config, 0x8203);
	assert_int_equal(schedule.counters.items[0].period, 0);
	assert_int_equal(lsk_schedule_evsel(&schedule, 0), -1);
	assert_int_equal(lsk_schedule_evsel(&schedule, 1), 0);
}

static void offcore_events_get_an_msr_each(void **state)
{
	assert_int_equal(plan("icx", "r1b7/config1=1/,r1b7/config1=2/", 0), 0);
	assert_int_equal(counter_of(0)->config, 0x01b7);
	assert_int_equal(counter_of(1)->config, 0x01bb);
	assert_int_equal(schedule.sets, 0);
	assert_int_equal(plan("icx", "r1b7/config1=1/,r1b7/config1=2/,r1b7/config1=4/,cycles", 0),
			 0);
	assert_int_equal(schedule.sets, 2);
	assert_int_equal(counter_of(2)->config, 0x01b7);
	assert_int_equal(counter_of(3)->set, 0);
}

static void the_umask_chooses_an_off_module_msr(void **state)
{
	static const char four[] =
		"r1d6/config1=1/,r12a/config1=2/,r84f/config1=4/,r12a/config1=8/";
	static const uint64_t configs[] = { 0x01d6, 0x022a, 0x044f, 0x082a };

	assert_int_equal(plan("dmr", four, 0), 0);
	assert_int_equal(schedule.sets, 0);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(configs); i++)
		assert_int_equal(counter_of(i)->config, configs[i]);
	assert_true(plan("dmr", "r12b/config1=1/", 0) < 0);

	/* Arctic Wolf ties each MSR to a counter, from which another event has to move. */
	assert_int_equal(plan("nvl-e", "branches,r1b7/config1=1/u,r1b7/config1=1/k", 0), 0);
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(counter_of(i + 1)->slot, i);
		assert_int_equal(counter_of(i + 1)->config, 0xb7 | 0x100 << i);
	}
}

static void each_snoop_event_has_one_msr(void **state)
{
	assert_int_equal(plan("srf", "r127/snoop_rsp=1/,r227/snoop_rsp=2/", 0), 0);
	assert_int_equal(schedule.sets, 0);
	assert_int_equal(plan("cwf", "r227/snoop_rsp=1/,r227/snoop_rsp=2/", 0), 0);
	assert_int_equal(schedule.sets, 2);
	assert_true(plan("grt", "r127/snoop_rsp=1/", 0) < 0);
}

static void periods_keep_to_the_errata(void **state)
{
	assert_true(plan("bdw", "instructions:pp", 1000) < 0);
	assert_says("multiple of 64");
	assert_int_equal(lsk_evsel_prime_period(list.evsels.items, 1000), 17 * 64);
	assert_true(plan("spr", "cycles:ppp", 127) < 0);
	assert_int_equal(lsk_evsel_prime_period(list.evsels.items, 0), 131);
	assert_int_equal(lsk_evsel_prime_period(list.evsels.items, 1000000), 1000003);
	assert_int_equal(lsk_evsel_rate(list.evsels.items, 2000000), 2000000000);
}

static void default_check(const struct lsk_cores *cores, const char *expected)
{
	g_autofree char *name = lsk_evlist_default_sampling(cores, "u");

	assert_string_equal(name, expected);
}

static void a_machine_gets_only_what_it_has(void **state)
{
	struct lsk_cpu_caps caps = { .vendor = LSK_VENDOR_INTEL, .family = 6, .model = 0x6a };

	lsk_cores_init(&list.cores, &caps, 1, NULL);
	default_check(&list.cores, "cpu-clock:u");
	assert_int_equal(plan_here("cycles", PERIOD), LSK_ERR_UNSUPPORTED);
	assert_int_equal(plan_here("cpu-clock:u", PERIOD), 0);
	assert_int_equal(counter_of(0)->slot, LSK_SLOT_TIMER);

	caps.pmu_version = 5;
	caps.general = 0xff;
	caps.fixed = 0xf;
	caps.pebs_format = 4;
	lsk_cores_init(&list.cores, &caps, 1, NULL);
	default_check(&list.cores, "cycles:uppp");

	caps.family = 0x30;
	lsk_cores_init(&list.cores, &caps, 1, NULL);
	default_check(&list.cores, "cycles:u");
	assert_int_equal(plan_here("instructions,branch-misses,r20d1", 0), 0);
	assert_true(plan_here("MEM_LOAD_RETIRED.L3_MISS", 0) < 0);
	assert_says("does not know this model");
}

static void a_leader_samples_and_the_rest_of_its_group_is_read(void **state)
{
	assert_int_equal(plan("spr", "{cycles,instructions,branch-misses:k}:Spp,branches", PERIOD),
			 0);
	assert_string_equal(list.evsels.items[0].name, "cycles:pp");
	assert_string_equal(list.evsels.items[2].name, "branch-misses:k");
	for (size_t i = 0; i < 4; i++) {
		bool is_read = i == 1 || i == 2;

		assert_int_equal(list.evsels.items[i].is_read, is_read);
		assert_int_equal(counter_of(i)->period, is_read ? 0 : PERIOD);
		assert_int_equal(counter_of(i)->precise, i ? 0 : 2);
	}

	list.only_counts = true;
	assert_int_equal(plan_here("{cycles,instructions}:S", 0), 0);
	list.only_counts = false;
	assert_false(list.evsels.items[1].is_read);
	assert_int_equal(list.evsels.items[0].group, list.evsels.items[1].group);
}

static void an_unknown_cpu_with_architectural_pebs_is_precise(void **state)
{
	const struct lsk_cpu_caps caps = {
		.vendor = LSK_VENDOR_INTEL,
		.family = 0x30,
		.pmu_version = 6,
		.general = 0xff,
		.fixed = 0x7,
		.pebs_format = LSK_PEBS_FORMAT_ARCH,
		.pebs_general = 0xfc,
		.pebs_fixed = 0x1,
		.pdist_general = 0x10,
	};

	lsk_cores_init(&list.cores, &caps, 1, NULL);
	default_check(&list.cores, "cycles:uppp");
	assert_int_equal(plan_here("cycles:ppp,r20d1:pp,instructions:pp", PERIOD), 0);
	assert_int_equal(counter_of(0)->slot, 4);
	assert_int_equal(counter_of(1)->slot, 2);
	assert_int_equal(counter_of(2)->slot, FIXED(0));
	assert_true(plan_here("ref-cycles:pp", PERIOD) < 0);
	assert_true(plan_here("cycles:ppp", 127) < 0);
	assert_says("from 128 to 2147483647");
	assert_int_equal(plan_here("cycles", 1ULL << 31), 0);
}

static void basic_pebs_has_general_counters_only(void **state)
{
	assert_int_equal(lsk_cores_of_name(&list.cores, "icx"), 0);
	list.cores.kinds[0].caps.flags |= LSK_CAP_PEBS_BASIC;
	default_check(&list.cores, "cycles:uppp");
	assert_int_equal(plan_here("cycles:ppp,instructions:P", PERIOD), 0);
	assert_true(counter_of(0)->slot < LSK_SLOT_FIXED && counter_of(1)->slot < LSK_SLOT_FIXED);
	assert_int_equal(counter_of(1)->precise, 2);
}

static void each_core_type_has_its_own_counters(void **state)
{
	assert_int_equal(plan("adl", "cycles,cpu_atom/branches/,slots", 0), 0);
	assert_int_equal(schedule.counters.count, 4);
	assert_string_equal(list.cores.kinds[1].label, "E");
	assert_int_equal(lsk_schedule_counter(&schedule, 1, 0), -1);
	assert_int_equal(lsk_schedule_counter(&schedule, 2, 1), -1);
	assert_int_equal(schedule.counters.items[lsk_schedule_counter(&schedule, 1, 1)].core_type >>
				 24,
			 0x20);
}

/* By trying everything: whether the events from @next on fit on the slots that are not @used. */
static bool placement_exists(size_t next, uint64_t used)
{
	if (next == list.evsels.count)
		return true;
	for (uint64_t free = list.evsels.items[next].demands[0].slots & ~used; free;
	     free &= free - 1) {
		if (placement_exists(next + 1, used | (free & -free)))
			return true;
	}
	return false;
}

static bool msrs_suffice(void)
{
	static const int copies[LSK_EXTRA_KINDS] = { INT32_MAX, 2, 1, 1, 4, 1, 1 };
	uint64_t values[LSK_EXTRA_KINDS] = { 0 };

	lsk_vec_for_each(evsel, &list.evsels)
		values[evsel->demands[0].msr] |= evsel->demands[0].encoding.extra;
	for (int msr = 0; msr < LSK_EXTRA_KINDS; msr++) {
		if (__builtin_popcountll(values[msr]) > copies[msr])
			return false;
	}
	return true;
}

static void assert_schedule_is_legal(void)
{
	for (size_t i = 0; i < list.evsels.count; i++) {
		const struct lsk_evsel *evsel = &list.evsels.items[i];
		const struct lsk_counter *a = counter_of(i);

		assert_true(evsel->demands[0].slots & LSK_SLOT_BIT(a->slot));
		assert_true(!evsel->period || a->set == 0);
		for (size_t j = 0; j < i; j++) {
			const struct lsk_evsel *other = &list.evsels.items[j];
			const struct lsk_counter *b = counter_of(j);
			enum lsk_extra_msr msr = evsel->demands[0].msr;

			if (other->group == evsel->group)
				assert_int_equal(a->set, b->set);
			if (a->set && b->set && a->set != b->set)
				continue;
			assert_int_not_equal(a->slot, b->slot);
			if (msr && msr == other->demands[0].msr &&
			    ((msr != LSK_EXTRA_OFFCORE && msr != LSK_EXTRA_OFF_MODULE) ||
			     (uint16_t)a->config == (uint16_t)b->config))
				assert_int_equal(a->extra, b->extra);
		}
	}
}

static void list_make_random(unsigned int *seed)
{
	size_t count = 1 + rand_r(seed) % 10;
	unsigned int group = 0;

	for (size_t i = 0; i < count; i++) {
		struct lsk_evsel evsel = { .least_period = 2,
					   .most_period = PERIOD,
					   .period_multiple = 1 };
		struct lsk_demand *demand = evsel.demands;

		evsel.name = lsk_format("e%zu", i);
		evsel.group = group += rand_r(seed) % 4 != 0;
		evsel.period = rand_r(seed) % 12 ? 0 : PERIOD;
		demand->slots = rand_r(seed) & 0xff;
		demand->slots &= rand_r(seed);
		demand->slots |= LSK_SLOT_BIT(rand_r(seed) % 4);
		demand->encoding.config = (i + 1) << 24 | 0x01b7;
		if (rand_r(seed) % 4 == 0) {
			demand->msr = 1 + rand_r(seed) % (LSK_EXTRA_KINDS - 1);
			demand->encoding.extra = 1 << rand_r(seed) % 3;
		} else if (rand_r(seed) % 4 == 0) {
			demand->slots |= LSK_SLOT_BIT(FIXED(rand_r(seed) % 3));
		}
		lsk_vec_push(&list.evsels, evsel);
	}
}

static void scheduler_is_sound_and_complete(void **state)
{
	unsigned int seed = 1, at_once = 0, multiplexed = 0;

	assert_int_equal(lsk_cores_of_name(&list.cores, "icx"), 0);
	for (int round = 0; round < 5000; round++) {
		bool fits;
		int err;

		teardown(NULL);
		list_make_random(&seed);
		fits = msrs_suffice() && placement_exists(0, 0);
		err = lsk_schedule_build(&schedule, &list);
		assert_int_equal(!err && !schedule.sets, fits);
		if (!err)
			assert_schedule_is_legal();
		at_once += fits;
		multiplexed += !err && !fits;
	}
	assert_true(at_once > 500 && multiplexed > 500);
}

static void every_event_of_every_model_can_be_counted(void **state)
{
	const struct lsk_model *model;

	assert_non_null(lsk_model_at(0));
	for (size_t i = 0; (model = lsk_model_at(i)); i++) {
		lsk_entry_vec events = { 0 };

		list.cores =
			(struct lsk_cores){ .kinds = { { model->caps, model, "" } }, .count = 1 };
		lsk_model_entries(model, LSK_ENTRY_EVENT, &events);
		assert_true(events.count > 10);
		lsk_vec_for_each(event, &events) {
			/* IBS only samples. */
			if (plan_here((*event)->name, 0) && plan_here((*event)->name, 1600))
				fail_msg("%s: %s", model->name, lsk_error_message());
		}
		lsk_vec_free(&events);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_names_the_same_event),
		cmocka_unit_test(bad_lists_are_refused_with_the_reason),
		cmocka_unit_test(precise_events_go_where_the_hardware_wants_them),
		cmocka_unit_test(load_latency_brings_its_auxiliary_event),
		cmocka_unit_test(offcore_events_get_an_msr_each),
		cmocka_unit_test(the_umask_chooses_an_off_module_msr),
		cmocka_unit_test(each_snoop_event_has_one_msr),
		cmocka_unit_test(periods_keep_to_the_errata),
		cmocka_unit_test(a_machine_gets_only_what_it_has),
		cmocka_unit_test(a_leader_samples_and_the_rest_of_its_group_is_read),
		cmocka_unit_test(an_unknown_cpu_with_architectural_pebs_is_precise),
		cmocka_unit_test(basic_pebs_has_general_counters_only),
		cmocka_unit_test(each_core_type_has_its_own_counters),
		cmocka_unit_test(scheduler_is_sound_and_complete),
		cmocka_unit_test(every_event_of_every_model_can_be_counted),
	};

	return cmocka_run_group_tests(tests, NULL, teardown);
}
