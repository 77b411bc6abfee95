// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/selftest.h"

#include <string.h>

#include "capture/choice.h"

static bool kind_is_chosen(const lsk_subject_vec *subjects, uint32_t core_type)
{
	lsk_vec_for_each(subject, subjects) {
		if (subject->caps.core_type == core_type)
			return true;
	}
	return false;
}

static void peers_find(struct lsk_selftest *test)
{
	struct lsk_driver *driver = lsk_perf_driver.open();

	if (!driver) {
		test->peers_absence = lsk_strdup(lsk_error_message());
		return;
	}
	lsk_vec_for_each(subject, &test->subjects) {
		struct lsk_subject *peer = lsk_vec_push(
			&test->peers, (struct lsk_subject){ .driver = LSK_DRIVER_PERF });

		lsk_vec_for_each(caps, &driver->machine->cpus) {
			if (caps->cpu == subject->caps.cpu)
				peer->caps = *caps;
		}
	}
	lsk_driver_close(driver);
}

int lsk_selftest_prepare(struct lsk_selftest *test)
{
	struct lsk_driver *driver = lsk_driver_open(test->driver);
	const struct lsk_machine *machine;
	enum lsk_driver_choice choice;

	if (!driver)
		return LSK_ERR_SYSTEM;
	machine = driver->machine;
	choice = machine->module_version ? LSK_DRIVER_MODULE : LSK_DRIVER_PERF;
	test->tsc_khz = machine->tsc_khz;
	test->features = machine->features;
	for (size_t i = machine->cpus.count; i--;) {
		const struct lsk_cpu_caps *caps = &machine->cpus.items[i];

		if ((test->cpu < 0 || caps->cpu == test->cpu) &&
		    !kind_is_chosen(&test->subjects, caps->core_type))
			lsk_vec_push(&test->subjects, (struct lsk_subject){ choice, *caps });
	}
	lsk_driver_close(driver);
	if (!test->subjects.count)
		return lsk_fail(LSK_ERR_USAGE, "CPU %d is not on line; see lscpu", test->cpu);
	if (choice == LSK_DRIVER_MODULE && test->driver == LSK_DRIVER_AUTO)
		peers_find(test);
	return 0;
}

static struct lsk_check_run check_run(const struct lsk_selftest *test,
				      const struct lsk_check *check,
				      const struct lsk_subject *subject)
{
	struct lsk_check_run run = { subject->driver == LSK_DRIVER_MODULE ? "module" : "perf",
				     .outcome = LSK_OUTCOME_SKIP };
	const char *lack = lsk_facility_lack(&subject->caps, check->needs);
	g_autofree char *what = NULL;

	if (lack) {
		run.detail = lsk_strdup(lack);
		return run;
	}
	what = lsk_format("%s on CPU %d (%s): %s", check->name, subject->caps.cpu, run.driver,
			  check->summary);
	test->announce(what);
	run.outcome = check->run(subject, &run.detail);
	return run;
}

static void check_run_both(struct lsk_selftest *test, const struct lsk_check *check, size_t index)
{
	const struct lsk_subject *subject = &test->subjects.items[index];
	struct lsk_check_result result = { check->name, .cpu = subject->caps.cpu };

	/* Linux's goes first, as the less risky. The check of perf itself needs no second opinion. */
	if (test->peers.count && strcmp(check->name, "perf") != 0 &&
	    !lsk_facility_lack(&subject->caps, check->needs))
		result.peer = check_run(test, check, &test->peers.items[index]);
	result.own = check_run(test, check, subject);
	test->outcomes[result.own.outcome]++;
	lsk_vec_push(&test->results, result);
}

int lsk_selftest_run(struct lsk_selftest *test)
{
	for (const struct lsk_check *check = lsk_checks; check->name; check++) {
		if (*test->names && !g_strv_contains(test->names, check->name))
			continue;
		for (size_t i = 0; i < test->subjects.count; i++)
			check_run_both(test, check, i);
	}
	/* The cost of a mode that gives wrong answers would mean nothing. */
	if (test->outcomes[LSK_OUTCOME_FAIL] || !test->wants_overhead)
		return 0;
	return lsk_overhead_measure(&test->overheads, test->subjects.items, test->tsc_khz,
				    test->announce);
}

const char *lsk_check_compare(const struct lsk_check_result *result)
{
	bool own_fails = result->own.outcome == LSK_OUTCOME_FAIL;

	if (!result->peer.driver || result->peer.outcome == LSK_OUTCOME_SKIP)
		return NULL;
	if (result->peer.outcome == LSK_OUTCOME_PASS)
		return own_fails ? "only the module fails" : "agree";
	return own_fails ? "both fail" : "only Linux's driver fails";
}

void lsk_selftest_free(struct lsk_selftest *test)
{
	lsk_vec_for_each(result, &test->results) {
		free(result->own.detail);
		free(result->peer.detail);
	}
	lsk_vec_free(&test->results);
	lsk_vec_free(&test->subjects);
	lsk_vec_free(&test->peers);
	free(test->peers_absence);
	lsk_vec_free(&test->overheads);
}
