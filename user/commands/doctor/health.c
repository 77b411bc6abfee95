// SPDX-License-Identifier: GPL-2.0
#include "commands/doctor/health.h"

#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "base/files/file.h"
#include "capture/module/load.h"
#include "capture/module/session.h"
#include "capture/perf/machine.h"
#include "pmu/cores.h"

#define SECURE_BOOT_FILE "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

#define FIX_SIGN \
	"sign the module with a key that 'mokutil --import' has enrolled (DKMS keeps one in /var/lib/dkms), or turn Secure Boot off"

/* Processes by the descriptors that they have open. */
struct holders {
	struct lsk_name_list perf;
	struct lsk_name_list guests;
	struct lsk_name_list captures;
};

static void cpu_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	if (host->is_emulated)
		lsk_check_warn(checker, "cpu", NULL,
			       "%s, emulated: its figures say nothing about real hardware",
			       host->brand);
	else
		lsk_check_ok(checker, "cpu", "%s%s", host->brand,
			     host->is_virtual ? ", in a virtual machine" : "");
}

/* What keeps the module away is no failure while there is another driver. */
static enum lsk_verdict without_module(const struct lsk_host *host)
{
	return host->perf_machine ? LSK_VERDICT_WARN : LSK_VERDICT_FAIL;
}

static void privilege_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	if (host->is_root || host->machine)
		lsk_check_ok(checker, "privilege", "%s",
			     host->is_root ? "root" : "allowed to use the module");
	else
		lsk_checker_add(checker, "privilege", without_module(host), "run lowskid with sudo",
				"not root, so it cannot use the module");
}

static void perf_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	const char *scope = "this user's tasks, in user mode";

	if (host->perf_right == LSK_PERF_TRACEPOINTS)
		scope = "whole CPUs, the kernel and its tracepoints";
	else if (host->perf_right == LSK_PERF_WHOLE_CPUS)
		scope = "whole CPUs and the kernel, without interrupts and wake-ups";
	else if (host->perf_right == LSK_PERF_KERNEL_MODE)
		scope = "this user's tasks, also in the kernel";

	if (!host->perf_machine)
		lsk_check_fail(checker, "perf_event", host->perf_fix, "it cannot be used");
	else
		lsk_checker_add(checker, "perf_event",
				host->perf_fix ? LSK_VERDICT_WARN : LSK_VERDICT_OK, host->perf_fix,
				"%s", scope);
}

static bool secure_boot_is_on(const struct lsk_checker *checker)
{
	g_autofree char *path = lsk_format("%s" SECURE_BOOT_FILE, checker->root);
	size_t size = 0;
	g_autofree char *bytes = lsk_file_read(path, 64, &size);

	/* Four bytes of attributes come before the value. */
	return bytes && size == 5 && bytes[4];
}

static void lockdown_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	g_autofree char *modes = lsk_checker_read(checker, "/sys/kernel/security/lockdown");
	g_autofree char *enforced =
		lsk_checker_read(checker, "/sys/module/module/parameters/sig_enforce");
	bool secret = (modes && strstr(modes, "[confidentiality]")) ||
		      (host->machine && (host->machine->features & LSK_FEATURE_LOCKDOWN));
	const char *cause = NULL;

	if (secure_boot_is_on(checker))
		cause = "Secure Boot";
	else if (secret || (modes && strstr(modes, "[integrity]")))
		cause = "kernel lockdown";
	else if (enforced && *enforced == 'Y')
		cause = "module.sig_enforce";

	if (!host->module_loaded &&
	    lsk_checker_read_number(checker, "/proc/sys/kernel/modules_disabled") == 1)
		lsk_check_fail(checker, "lockdown", "load the module at boot, before that is set",
			       "kernel.modules_disabled forbids every new module");
	else if (cause && !host->module_loaded)
		lsk_checker_add(checker, "lockdown",
				host->module_error ? LSK_VERDICT_FAIL : LSK_VERDICT_WARN, FIX_SIGN,
				"%s allows signed modules only", cause);
	else if (secret)
		lsk_check_warn(checker, "lockdown", "boot without lockdown, if you need them",
			       "%s withholds registers and kernel addresses", cause);
	else if (cause)
		lsk_check_ok(checker, "lockdown", "%s is on, and has accepted the module", cause);
	else if (!modes && !enforced && !host->module_loaded)
		lsk_check_unknown(checker, "lockdown", NULL,
				  "the kernel does not say whether modules must be signed");
	else
		lsk_check_ok(checker, "lockdown", "nothing prevents loading the module");
}

static void module_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	if (host->machine && strcmp(host->machine->module_version, LSK_VERSION) != 0)
		lsk_check_warn(checker, "module",
			       "'rmmod lowskid'; the next command loads the new one",
			       "release %s is loaded, and this tool is " LSK_VERSION,
			       host->machine->module_version);
	else if (host->machine || (host->module_loaded && !host->module_error))
		lsk_check_ok(checker, "module", "loaded");
	else if (host->module_error)
		lsk_check_fail(checker, "module", "see what 'dmesg' ends with", "%s",
			       host->module_error);
	else if (host->module_path)
		lsk_check_ok(checker, "module", "%s is built, and loads when root first needs it",
			     host->module_path);
	else
		lsk_checker_add(checker, "module", without_module(host),
				"install the kernel's headers, then 'sudo make install'",
				"not built for Linux %s", host->release);
}

static const char *pebs_contents(const struct lsk_cpu_caps *caps)
{
	if (caps->flags & LSK_CAP_PEBS_BASIC)
		return ", without data addresses or registers";
	return caps->flags & LSK_CAP_PEBS_COUNTERS ? ", with counters in each sample" : "";
}

static void core_check(struct lsk_checker *checker, const struct lsk_host *host,
		       const struct lsk_core *core)
{
	const struct lsk_cpu_caps *caps = &core->caps;
	const char *title = core->model->title;
	const char *separator = *core->label ? " cores: " : "";
	int general = __builtin_popcount(caps->general), fixed = __builtin_popcount(caps->fixed);
	const char *fix =
		host->is_virtual ? "run on bare metal: hypervisors seldom pass it on" : NULL;

	if (!core->model->base || !(caps->flags & LSK_CAP_KNOWN_MODEL))
		lsk_check_warn(
			checker, "pmu", "a newer lowskid may know it; raw event codes work now",
			"%s%sfamily %u model %#x is unknown, so it has only what CPUID guarantees: %d general and %d fixed counters",
			core->label, separator, caps->family, caps->model, general, fixed);
	else
		lsk_check_ok(checker, "pmu", "%s, version %u, %d general and %d fixed counters",
			     title, caps->pmu_version, general, fixed);

	if (caps->pebs_format == LSK_PEBS_FORMAT_ARCH)
		lsk_check_ok(checker, "precise", "%s%sarchitectural PEBS%s", core->label, separator,
			     pebs_contents(caps));
	else if (caps->pebs_format)
		lsk_check_ok(checker, "precise", "%s%sPEBS format %u%s", core->label, separator,
			     caps->pebs_format, pebs_contents(caps));
	else if (caps->flags & LSK_CAP_IBS_OP)
		lsk_check_ok(checker, "precise", "IBS, at one interrupt per sample");
	else
		lsk_check_fail(checker, "precise", fix,
			       "%s%sno %s: samples skid, and :p is refused", core->label, separator,
			       caps->vendor == LSK_VENDOR_AMD ? "IBS" : "PEBS");

	if (caps->vendor == LSK_VENDOR_AMD)
		lsk_check_ok(checker, "lbr",
			     "%s; AMD has no LBR call stacks, so stacks are unwound by DWARF",
			     caps->lbr_depth ? "branch records" : "no branch records before Zen 4");
	else if (!(caps->flags & LSK_CAP_LBR_STACK))
		lsk_check_fail(checker, "lbr", "build with frame pointers and use --call-graph fp",
			       "%s%sno LBR call stacks", core->label, separator);
	else
		lsk_check_ok(checker, "lbr", "%s%scall stacks %u deep, %s", core->label, separator,
			     caps->lbr_depth,
			     caps->flags & LSK_CAP_PEBS_LBR ? "batched in PEBS records" :
							      "at one interrupt per sample");

	if (caps->flags & LSK_CAP_TRACE)
		lsk_check_ok(checker, "trace", "%s%sIntel PT with %u address filters%s",
			     core->label, separator, caps->trace_ranges,
			     caps->trace_cycle_thresholds ? ", timed in cycles" : "");
}

static void pmu_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	const struct lsk_machine *machine = host->machine ?: host->perf_machine;
	struct lsk_cores cores = { 0 };

	if (machine)
		lsk_cores_init(&cores, machine->cpus.items, machine->cpus.count, NULL);

	if (lsk_cores_have_pmu(&cores)) {
		for (size_t i = 0; i < cores.count; i++)
			core_check(checker, host, &cores.kinds[i]);
	} else if (!host->has_pmu) {
		lsk_check_fail(
			checker, "pmu",
			host->is_virtual ?
				"run on bare metal, or have the hypervisor pass the PMU on (QEMU: -cpu host,pmu=on)" :
				"turn performance monitoring on in the firmware's setup",
			"no PMU: no counts, Top-Down or precise samples; 'record' samples with a timer");
	} else if (machine) {
		lsk_check_fail(checker, "pmu", "record with perf and read that file here",
			       "lowskid cannot drive this PMU; 'record' samples with a timer");
	} else {
		lsk_check_unknown(
			checker, "pmu", NULL,
			"CPUID shows one; run as root, with the module, to see what it can do");
	}
}

static void process_scan(const struct lsk_checker *checker, uint32_t pid, struct holders *holders)
{
	struct lsk_name_list *list = NULL;
	lsk_id_vec fds = { 0 };

	lsk_ids_list(&fds, "%s/proc/%u/fd", checker->root, pid);
	lsk_vec_for_each(fd, &fds) {
		g_autofree char *path = lsk_format("%s/proc/%u/fd/%u", checker->root, pid, *fd);
		g_autofree char *target = g_file_read_link(path, NULL);

		if (!target)
			continue;
		if (strcmp(target, "/dev/lowskid") == 0)
			list = &holders->captures;
		else if (g_str_has_prefix(target, "anon_inode:kvm-vcpu"))
			list = &holders->guests;
		else if (!list && strcmp(target, "anon_inode:[perf_event]") == 0)
			list = &holders->perf;
	}
	lsk_vec_free(&fds);
	if (list) {
		g_autofree char *name = lsk_checker_read(checker, "/proc/%u/comm", pid);

		lsk_name_list_add(list, "%s (%u)", name ?: "?", pid);
	}
}

static void owner_check(struct lsk_checker *checker, const struct lsk_host *host,
			const struct holders *holders, bool watchdog)
{
	const char *claim_error = host->machine ? host->machine->claim_error : NULL;
	/*
	 * The watchdog alone makes a claim fail too, so while it is on, a failed claim proves
	 * nothing.
	 */
	bool held = claim_error && !watchdog;
	bool in_doubt = !host->machine || claim_error;

	if (in_doubt && holders->captures.count)
		lsk_check_fail(checker, "owner", "wait for it, or end it",
			       "another capture is open: %s", holders->captures.text);
	else if (in_doubt && holders->perf.count)
		lsk_checker_add(
			checker, "owner", held ? LSK_VERDICT_FAIL : LSK_VERDICT_WARN,
			"end it to use the module; until then lowskid shares the PMU through perf_event",
			held ? "perf holds the PMU; perf events are open in %s" :
			       "perf events, which hold the PMU unless they are software ones, are open in %s",
			holders->perf.text);
	else if (held && holders->guests.count)
		lsk_check_fail(checker, "owner",
			       "stop the guest, or start it without a virtual PMU",
			       "the PMU is in use, probably by the virtual machine of %s",
			       holders->guests.text);
	else if (held)
		lsk_check_fail(
			checker, "owner",
			"look for another profiler's driver in 'lsmod', or for monitoring in the firmware's setup",
			"%s", claim_error);
	else if (!host->machine && !host->is_root)
		lsk_check_unknown(checker, "owner", NULL,
				  "only root can see whether another user holds the PMU");
	else
		lsk_check_ok(checker, "owner", "no process holds the PMU");
}

static void sharing_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	long watchdog = lsk_checker_read_number(checker, "/proc/sys/kernel/nmi_watchdog");
	struct holders holders = { 0 };
	lsk_id_vec pids = { 0 };

	lsk_ids_list(&pids, "%s/proc", checker->root);
	lsk_vec_for_each(pid, &pids) {
		if (*pid != (uint32_t)getpid())
			process_scan(checker, *pid, &holders);
	}
	lsk_vec_free(&pids);
	owner_check(checker, host, &holders, watchdog > 0);
	if (holders.guests.count)
		lsk_check_warn(checker, "guests", "keep their threads off the measured CPUs",
			       "PEBS ends on any CPU that enters a virtual machine: %s",
			       holders.guests.text);

	if (watchdog < 0)
		lsk_check_unknown(checker, "watchdog", NULL, "there is no kernel.nmi_watchdog");
	else
		lsk_check_ok(checker, "watchdog", "%s",
			     watchdog ? "on; a capture turns it off, and on again after" : "off");
}

static void kpti_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	g_autofree char *meltdown =
		lsk_checker_read(checker, "/sys/devices/system/cpu/vulnerabilities/meltdown");
	g_autofree char *forced = lsk_checker_boot_option(checker, "pti");
	bool on = (meltdown && strstr(meltdown, "PTI")) || (forced && strcmp(forced, "on") == 0);

	if (host->machine ? host->machine->features & LSK_FEATURE_KPTI : on)
		lsk_check_warn(
			checker, "kpti", "boot with pti=off, if nothing untrusted runs here",
			"on: a PEBS buffer holds 64 KiB at most, and each interrupt costs more");
	else if (host->machine || meltdown)
		lsk_check_ok(checker, "kpti", "off");
	else
		lsk_check_unknown(checker, "kpti", NULL, "the kernel does not say");
}

static void tsc_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	/* The kernel takes the TSC off this list when it stops trusting it. */
	g_autofree char *sources = lsk_checker_read(
		checker, "/sys/devices/system/clocksource/clocksource0/available_clocksource");
	g_auto(GStrv) names = g_strsplit(sources ?: "", " ", 0);

	if (host->machine ? host->machine->features & LSK_FEATURE_TSC_UNSTABLE :
			    sources && !g_strv_contains((const char *const *)names, "tsc"))
		lsk_check_warn(checker, "tsc",
			       "'dmesg | grep -i tsc' says why; a firmware update often fixes it",
			       "unstable: times from different CPUs cannot be compared");
	else if (host->machine)
		lsk_check_ok(checker, "tsc", "stable, %.3f GHz", host->machine->tsc_khz / 1e6);
	else if (sources)
		lsk_check_ok(checker, "tsc", "stable");
	else
		lsk_check_unknown(checker, "tsc", NULL, "there is no list of clock sources");
}

static void rdpmc_check(struct lsk_checker *checker)
{
	long mode = lsk_checker_read_number(checker, "/sys/bus/event_source/devices/cpu/rdpmc");

	if (mode < 0)
		mode = lsk_checker_read_number(checker,
					       "/sys/bus/event_source/devices/cpu_core/rdpmc");

	if (mode < 0)
		lsk_check_unknown(checker, "rdpmc", NULL, "only root can read the setting");
	else if (mode == 2)
		lsk_check_ok(checker, "rdpmc", "applications may read counters");
	else
		lsk_check_warn(
			checker, "rdpmc",
			"if you want that, write 2 to /sys/bus/event_source/devices/cpu*/rdpmc; it lets every process read counters",
			"%ld: an application's stamps cannot read counters", mode);
}

json_t *lsk_health_judge(const struct lsk_host *host)
{
	struct lsk_checker checker = { .checks = json_array(), .root = host->root, .cpu = -1 };

	cpu_check(&checker, host);
	privilege_check(&checker, host);
	module_check(&checker, host);
	lockdown_check(&checker, host);
	perf_check(&checker, host);
	pmu_check(&checker, host);
	if (host->has_pmu) {
		sharing_check(&checker, host);
		kpti_check(&checker, host);
		rdpmc_check(&checker);
	}
	tsc_check(&checker, host);
	return checker.checks;
}

/* Newly allocated, or NULL if no right is missing. */
static char *perf_fix_find(void)
{
	static const struct {
		enum lsk_perf_right right;
		const char *use;
	} steps[] = {
		{ LSK_PERF_OWN_TASKS, "perf_event" },
		{ LSK_PERF_KERNEL_MODE, "sampling the kernel" },
		{ LSK_PERF_WHOLE_CPUS, "measuring whole CPUs" },
		{ LSK_PERF_TRACEPOINTS, "recording interrupts and wake-ups" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(steps); i++) {
		if (lsk_perf_require(steps[i].right, steps[i].use))
			return lsk_strdup(lsk_error_message());
	}
	return NULL;
}

json_t *lsk_health_check(void)
{
	g_autofree char *perf_fix = perf_fix_find();
	struct lsk_perf_machine perf = { 0 };
	g_autofree char *brand = lsk_cpuid_brand();
	g_autofree char *module_path = lsk_module_find();
	struct lsk_session *session = NULL;
	g_autofree char *module_error = NULL;
	struct utsname system;
	struct lsk_host host = {
		.root = "",
		.brand = brand,
		.release = uname(&system) ? "" : system.release,
		.has_pmu = lsk_host_has_pmu(),
		.is_virtual = lsk_cpuid_is_virtual(),
		.is_emulated = lsk_cpuid_is_emulated(),
		.is_root = geteuid() == 0,
		.module_path = module_path,
		.perf_right = lsk_perf_access()->right,
		.perf_fix = perf_fix,
	};
	json_t *checks;

	if (lsk_module_is_loaded() || (host.is_root && module_path)) {
		session = lsk_session_open();
		if (!session && host.is_root)
			module_error = lsk_strdup(lsk_error_message());
	}
	host.machine = session ? lsk_session_machine(session) : NULL;
	host.module_error = module_error;
	host.module_loaded = lsk_module_is_loaded();
	if (lsk_perf_allows(LSK_PERF_OWN_TASKS) && !lsk_perf_machine_read(&perf))
		host.perf_machine = &perf.machine;
	checks = lsk_health_judge(&host);

	lsk_perf_machine_free(&perf);
	lsk_session_close(session);
	return checks;
}
