// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "capture/machine/audit.h"
#include "support/c/machine.h"

#define CPU "/sys/devices/system/cpu"

static void audit(int cpu)
{
	struct lsk_cpuset cpus = { 0 };

	lsk_cpuset_add(&cpus, cpu);
	json_decref(machine_checks);
	machine_checks = lsk_audit_cpus_under(machine_root, &cpus);
}

static void missing_sources_are_unknown(void **state)
{
	const json_t *check;
	size_t i;

	audit(3);
	assert_int_equal(json_array_size(machine_checks), 7);
	json_array_foreach(machine_checks, i, check)
		assert_string_equal(check_field(check, "status"), "unknown");
}

static void machine_put(void)
{
	file_put("/proc/cmdline", "quiet rcu_nocbs=2 -- rcu_nocbs=1");
	file_put(CPU "/nohz_full", "3");
	file_put(CPU "/isolated", "3,7");
	file_put("/proc/irq/24/effective_affinity_list", "1");
	file_put("/proc/irq/24/smp_affinity_list", "0-7");
	file_put("/proc/irq/24/eth0-rx/file", "");
	file_put("/proc/irq/25/smp_affinity_list", "3");
	file_put("/proc/1/task/1/stat", "1 (init) S 0");
	file_put(CPU "/cpu1/topology/thread_siblings_list", "1,5");
	file_put(CPU "/cpu3/topology/thread_siblings_list", "3,7");
	file_put(CPU "/cpu1/cpufreq/scaling_governor", "powersave");
	file_put(CPU "/cpu3/cpufreq/scaling_governor", "performance");
	file_put(CPU "/cpu1/cpuidle/state0/name", "C6");
	file_put(CPU "/cpu1/cpuidle/state0/latency", "170");
	file_put(CPU "/cpu3/cpuidle/state0/name", "C6");
	file_put(CPU "/cpu3/cpuidle/state0/latency", "170");
	file_put(CPU "/cpu3/cpuidle/state0/disable", "1");
}

static void a_tuned_core_passes(void **state)
{
	const json_t *check;
	size_t i;

	machine_put();
	audit(3);
	assert_int_equal(json_array_size(machine_checks), 7);
	json_array_foreach(machine_checks, i, check)
		assert_string_equal(check_field(check, "status"), "ok");

	file_put(
		"/proc/90/task/91/stat",
		"91 (a) R \033) R 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 "
		"28 29 30 31 32 33 34 35 36 37 38 7 40");
	audit(3);
	check_expect("sibling", "warn", "busy with a) R \\x1b (91)");
}

static void an_untuned_core_gets_each_cause(void **state)
{
	machine_put();
	audit(1);
	check_expect("tick", "warn", "timer");
	check_expect("isolation", "warn", "any task");
	check_expect("interrupts", "warn", "24 (eth0-rx)");
	check_expect("rcu", "warn", "run here");
	check_expect("sibling", "warn", "CPU 5");
	check_expect("governor", "warn", "powersave");
	check_expect("c-states", "warn", "C6 (170 us)");

	file_put(CPU "/cpu1/power/pm_qos_resume_latency_us", "n/a");
	audit(1);
	check_expect("c-states", "ok", "");
	audit(2);
	check_expect("rcu", "ok", "offloaded");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(missing_sources_are_unknown, machine_setup,
						machine_teardown),
		cmocka_unit_test_setup_teardown(a_tuned_core_passes, machine_setup,
						machine_teardown),
		cmocka_unit_test_setup_teardown(an_untuned_core_gets_each_cause, machine_setup,
						machine_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
