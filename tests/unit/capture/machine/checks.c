// SPDX-License-Identifier: GPL-2.0
#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/machine/audit.h"
#include "commands/doctor/health.h"

#define CPU "/sys/devices/system/cpu"

static char root[64];
static json_t *checks;
static struct lsk_cpu_caps caps;
static struct lsk_machine machine;
static struct lsk_host host;

static int setup(void **state)
{
	strcpy(root, "/tmp/lowskid-doctor-XXXXXX");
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
	host = (struct lsk_host){ .root = root, .brand = "CPU", .release = "6.1", .has_pmu = true };
	return !mkdtemp(root);
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int teardown(void **state)
{
	json_decref(checks);
	checks = NULL;
	return nftw(root, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
}

static char *path_make(const char *name)
{
	char *path = lsk_format("%s%s", root, name);

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

static void file_put(const char *name, const char *line)
{
	char *path = path_make(name);
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fprintf(file, "%s\n", line);
	fclose(file);
	free(path);
}

static void link_put(const char *name, const char *target)
{
	char *path = path_make(name);

	assert_int_equal(symlink(target, path), 0);
	free(path);
}

static void audit(int cpu)
{
	struct lsk_cpuset cpus = { 0 };

	lsk_cpuset_add(&cpus, cpu);
	json_decref(checks);
	checks = lsk_audit_cpus_under(root, &cpus);
}

static void judge(void)
{
	json_decref(checks);
	checks = lsk_health_judge(&host);
}

static const char *field(const json_t *check, const char *name)
{
	return json_string_value(json_object_get(check, name));
}

static void expect(const char *name, const char *status, const char *words)
{
	const json_t *check;
	size_t i;

	json_array_foreach(checks, i, check) {
		if (strcmp(field(check, "name"), name) != 0)
			continue;
		if (strcmp(field(check, "status"), status) != 0 ||
		    !strstr(field(check, "detail"), words))
			fail_msg("%s is %s: %s", name, field(check, "status"),
				 field(check, "detail"));
		return;
	}
	fail_msg("there is no check '%s'", name);
}

static void missing_sources_are_unknown(void **state)
{
	const json_t *check;
	size_t i;

	audit(3);
	assert_int_equal(json_array_size(checks), 7);
	json_array_foreach(checks, i, check)
		assert_string_equal(field(check, "status"), "unknown");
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
	assert_int_equal(json_array_size(checks), 7);
	json_array_foreach(checks, i, check)
		assert_string_equal(field(check, "status"), "ok");

	file_put(
		"/proc/90/task/91/stat",
		"91 (a) R \033) R 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 "
		"28 29 30 31 32 33 34 35 36 37 38 7 40");
	audit(3);
	expect("sibling", "warn", "busy with a) R \\x1b (91)");
}

static void an_untuned_core_gets_each_cause(void **state)
{
	machine_put();
	audit(1);
	expect("tick", "warn", "timer");
	expect("isolation", "warn", "any task");
	expect("interrupts", "warn", "24 (eth0-rx)");
	expect("rcu", "warn", "run here");
	expect("sibling", "warn", "CPU 5");
	expect("governor", "warn", "powersave");
	expect("c-states", "warn", "C6 (170 us)");

	file_put(CPU "/cpu1/power/pm_qos_resume_latency_us", "n/a");
	audit(1);
	expect("c-states", "ok", "");
	audit(2);
	expect("rcu", "ok", "offloaded");
}

static void obstacles_to_the_module_are_named(void **state)
{
	judge();
	expect("privilege", "fail", "not root");
	expect("module", "fail", "not built for Linux 6.1");
	expect("pmu", "unknown", "CPUID");
	expect("owner", "unknown", "only root");

	host.is_root = true;
	host.has_pmu = false;
	host.module_error = "key was rejected";
	file_put("/sys/kernel/security/lockdown", "none [integrity] confidentiality");
	file_put("/sys/devices/system/clocksource/clocksource0/available_clocksource",
		 "tsc-early hpet");
	judge();
	expect("module", "fail", "key was rejected");
	expect("lockdown", "fail", "signed modules only");
	expect("pmu", "fail", "no PMU");
	expect("tsc", "warn", "unstable");
}

static void the_watchdog_is_not_taken_for_a_holder(void **state)
{
	host.machine = &machine;
	machine.claim_error = "counter 0 is reserved";
	file_put("/proc/sys/kernel/nmi_watchdog", "1");
	judge();
	expect("pmu", "ok", "Ice Lake server");
	expect("owner", "ok", "no process");

	file_put("/proc/sys/kernel/nmi_watchdog", "0");
	judge();
	expect("owner", "fail", "counter 0 is reserved");

	file_put("/proc/70/comm", "qemu");
	link_put("/proc/70/fd/9", "anon_inode:kvm-vcpu:0");
	judge();
	expect("owner", "fail", "virtual machine of qemu (70)");
	expect("guests", "warn", "PEBS");

	file_put("/proc/80/comm", "perf");
	link_put("/proc/80/fd/3", "anon_inode:[perf_event]");
	judge();
	expect("owner", "fail", "perf (80)");

	machine.claim_error = NULL;
	judge();
	expect("owner", "ok", "no process");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(missing_sources_are_unknown, setup, teardown),
		cmocka_unit_test_setup_teardown(a_tuned_core_passes, setup, teardown),
		cmocka_unit_test_setup_teardown(an_untuned_core_gets_each_cause, setup, teardown),
		cmocka_unit_test_setup_teardown(obstacles_to_the_module_are_named, setup, teardown),
		cmocka_unit_test_setup_teardown(the_watchdog_is_not_taken_for_a_holder, setup,
						teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
