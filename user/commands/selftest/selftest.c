// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/selftest.h"

int lsk_selftest_prepare(struct lsk_selftest *test)
{
	struct lsk_driver *driver = lsk_driver_open();
	const struct lsk_machine *machine;

	if (!driver)
		return LSK_ERR_SYSTEM;
	machine = driver->machine;
	test->tsc_khz = machine->tsc_khz;
	test->features = machine->features;
	for (size_t i = machine->cpus.count; i--;) {
		const struct lsk_cpu_caps *caps = &machine->cpus.items[i];
		bool wanted = test->cpu < 0 || caps->cpu == test->cpu;

		lsk_vec_for_each(chosen, &test->cpus)
			wanted &= chosen->core_type != caps->core_type;
		if (wanted)
			lsk_vec_push(&test->cpus, *caps);
	}
	lsk_driver_close(driver);
	if (!test->cpus.count)
		return lsk_fail(LSK_ERR_USAGE, "CPU %d is not on line; see lscpu", test->cpu);
	return 0;
}

static void check_run(struct lsk_selftest *test, const struct lsk_check *check,
		      const struct lsk_cpu_caps *caps)
{
	struct lsk_check_result result = { check->name, caps->cpu, .outcome = LSK_OUTCOME_SKIP };
	const char *lack = lsk_facility_lack(caps, check->needs);

	if (lack) {
		result.detail = lsk_strdup(lack);
	} else {
		g_autofree char *what =
			lsk_format("%s on CPU %d: %s", check->name, caps->cpu, check->summary);

		test->announce(what);
		result.outcome = check->run(caps, &result.detail);
	}
	test->outcomes[result.outcome]++;
	lsk_vec_push(&test->results, result);
}

int lsk_selftest_run(struct lsk_selftest *test)
{
	for (const struct lsk_check *check = lsk_checks; check->name; check++) {
		if (*test->names && !g_strv_contains(test->names, check->name))
			continue;
		lsk_vec_for_each(caps, &test->cpus)
			check_run(test, check, caps);
	}
	/* The cost of a mode that gives wrong answers would mean nothing. */
	if (test->outcomes[LSK_OUTCOME_FAIL] || !test->wants_overhead)
		return 0;
	return lsk_overhead_measure(&test->overheads, test->cpus.items, test->tsc_khz,
				    test->announce);
}

void lsk_selftest_free(struct lsk_selftest *test)
{
	lsk_vec_for_each(result, &test->results)
		free(result->detail);
	lsk_vec_free(&test->results);
	lsk_vec_free(&test->cpus);
	lsk_vec_free(&test->overheads);
}
