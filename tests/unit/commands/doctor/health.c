// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "commands/doctor/health.h"
#include "support/c/machine.h"

static struct lsk_cpu_caps caps;
static struct lsk_machine machine;
static struct lsk_host host;

static int setup(void **state)
{
	caps = (struct lsk_cpu_caps){
		.vendor = LSK_VENDOR_INTEL,
		.family = 6,
		.model = 0x6a,
		.pmu_version = 5,
		.general = 0xff,
		.fixed = 0xf,
		.pebs_format = 4,
		.flags = LSK_CAP_KNOWN_MODEL,
	};
	machine = (struct lsk_machine){ .module_version = LSK_VERSION, .cpus = { &caps, 1, 1 } };
	host = (struct lsk_host){
		.root = machine_root, .brand = "CPU", .release = "6.1", .has_pmu = true
	};
	return machine_setup(state);
}

static void judge(void)
{
	json_decref(machine_checks);
	machine_checks = lsk_health_judge(&host);
}

static void obstacles_to_the_module_are_named(void **state)
{
	judge();
	check_expect("privilege", "fail", "not root");
	check_expect("module", "fail", "not built for Linux 6.1");
	check_expect("pmu", "unknown", "CPUID");
	check_expect("owner", "unknown", "only root");

	host.is_root = true;
	host.has_pmu = false;
	host.module_error = "key was rejected";
	file_put("/sys/kernel/security/lockdown", "none [integrity] confidentiality");
	file_put("/sys/devices/system/clocksource/clocksource0/available_clocksource",
		 "tsc-early hpet");
	judge();
	check_expect("module", "fail", "key was rejected");
	check_expect("lockdown", "fail", "signed modules only");
	check_expect("pmu", "fail", "no PMU");
	check_expect("tsc", "warn", "unstable");
}

static void perf_event_stands_in_for_the_module(void **state)
{
	judge();
	check_expect("perf_event", "fail", "cannot be used");

	host.perf_machine = &machine;
	host.perf_right = LSK_PERF_OWN_TASKS;
	host.perf_fix = "use sudo";
	judge();
	check_expect("perf_event", "warn", "user mode");
	check_expect("privilege", "warn", "not root");
	check_expect("module", "warn", "not built for Linux 6.1");
	check_expect("pmu", "ok", "Ice Lake server");

	host.perf_right = LSK_PERF_TRACEPOINTS;
	host.perf_fix = NULL;
	judge();
	check_expect("perf_event", "ok", "tracepoints");
}

static void the_watchdog_is_not_taken_for_a_holder(void **state)
{
	host.machine = &machine;
	machine.claim_error = "counter 0 is reserved";
	file_put("/proc/sys/kernel/nmi_watchdog", "1");
	judge();
	check_expect("pmu", "ok", "Ice Lake server");
	check_expect("owner", "ok", "no process");

	file_put("/proc/sys/kernel/nmi_watchdog", "0");
	judge();
	check_expect("owner", "fail", "counter 0 is reserved");

	file_put("/proc/70/comm", "qemu");
	link_put("/proc/70/fd/9", "anon_inode:kvm-vcpu:0");
	judge();
	check_expect("owner", "fail", "virtual machine of qemu (70)");
	check_expect("guests", "warn", "PEBS");

	file_put("/proc/80/comm", "perf");
	link_put("/proc/80/fd/3", "anon_inode:[perf_event]");
	judge();
	check_expect("owner", "fail", "perf (80)");

	machine.claim_error = NULL;
	judge();
	check_expect("owner", "ok", "no process");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(obstacles_to_the_module_are_named, setup,
						machine_teardown),
		cmocka_unit_test_setup_teardown(perf_event_stands_in_for_the_module, setup,
						machine_teardown),
		cmocka_unit_test_setup_teardown(the_watchdog_is_not_taken_for_a_holder, setup,
						machine_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
