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
#include "pmu/cores.h"

#define SECURE_BOOT_FILE  "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

#define FIX_SIGN \
	"sign the module with a key that 'mokutil --import' has enrolled (DKMS keeps one in /var/lib/dkms), or turn Secure Boot off"

/* Processes by the descriptors that they have open. */
struct holders {
	struct lsk_roster perf;
	struct lsk_roster guests;
	struct lsk_roster captures;
};

static void cpu_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	if (host->is_emulated)
		lsk_checker_add(checker, "cpu", LSK_VERDICT_WARN, NULL,
				"%s, emulated: no figure from it says anything about silicon",
				host->brand);
	else
		lsk_checker_add(checker, "cpu", LSK_VERDICT_OK, NULL, "%s%s", host->brand,
				host->is_virtual ? ", in a virtual machine" : "");
}

static void privilege_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	if (host->is_root || host->machine)
		lsk_checker_add(checker, "privilege", LSK_VERDICT_OK, NULL, "%s",
				host->is_root ? "root" : "allowed to use the module");
	else
		lsk_checker_add(
			checker, "privilege", LSK_VERDICT_FAIL, "run lowskid with sudo",
			"not root: it can read captures and record stamps, but not use the module");
}

static bool secure_boot_is_on(const struct lsk_checker *checker)
{
	char *path = lsk_format("%s" SECURE_BOOT_FILE, checker->root);
	size_t size = 0;
	char *bytes = lsk_file_read(path, 64, &size);
	/* Four bytes of attributes come before the value. */
	bool on = bytes && size == 5 && bytes[4];

	free(bytes);
	free(path);
	return on;
}

static void lockdown_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	char *modes = lsk_checker_read(checker, "/sys/kernel/security/lockdown");
	char *enforced = lsk_checker_read(checker, "/sys/module/module/parameters/sig_enforce");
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
		lsk_checker_add(checker, "lockdown", LSK_VERDICT_FAIL,
				"load the module at boot, before that is set",
				"kernel.modules_disabled forbids every new module");
	else if (cause && !host->module_loaded)
		lsk_checker_add(checker, "lockdown",
				host->module_error ? LSK_VERDICT_FAIL : LSK_VERDICT_WARN, FIX_SIGN,
				"%s admits signed modules only", cause);
	else if (secret)
		lsk_checker_add(checker, "lockdown", LSK_VERDICT_WARN,
				"boot without lockdown, if you need them",
				"%s withholds registers and kernel addresses", cause);
	else if (cause)
		lsk_checker_add(checker, "lockdown", LSK_VERDICT_OK, NULL,
				"%s is on and has admitted the module", cause);
	else if (!modes && !enforced && !host->module_loaded)
		lsk_checker_add(checker, "lockdown", LSK_VERDICT_UNKNOWN, NULL,
				"the kernel does not say whether modules must be signed");
	else
		lsk_checker_add(checker, "lockdown", LSK_VERDICT_OK, NULL,
				"nothing bars the module");
	free(modes);
	free(enforced);
}

static void module_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	if (host->machine && strcmp(host->machine->module_version, LSK_VERSION) != 0)
		lsk_checker_add(checker, "module", LSK_VERDICT_WARN,
				"'rmmod lowskid'; the next command loads the new one",
				"release %s is loaded, and this tool is " LSK_VERSION,
				host->machine->module_version);
	else if (host->machine || (host->module_loaded && !host->module_error))
		lsk_checker_add(checker, "module", LSK_VERDICT_OK, NULL, "loaded");
	else if (host->module_error)
		lsk_checker_add(checker, "module", LSK_VERDICT_FAIL, "see what 'dmesg' ends with",
				"%s", host->module_error);
	else if (host->module_path)
		lsk_checker_add(checker, "module", LSK_VERDICT_OK, NULL,
				"%s is built, and loads when root first needs it",
				host->module_path);
	else
		lsk_checker_add(
			checker, "module", LSK_VERDICT_FAIL,
			"install the kernel's headers (linux-headers-$(uname -r)), then 'sudo make install'; or record with perf and read that file here",
			"not built for Linux %s", host->release);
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
		lsk_checker_add(
			checker, "pmu", LSK_VERDICT_WARN,
			"a newer lowskid may know it; raw event codes work now",
			"%s%sfamily %u model %#x is unknown, so it has only what CPUID guarantees: %d general and %d fixed counters",
			core->label, separator, caps->family, caps->model, general, fixed);
	else
		lsk_checker_add(checker, "pmu", LSK_VERDICT_OK, NULL,
				"%s, version %u, %d general and %d fixed counters", title,
				caps->pmu_version, general, fixed);

	if (caps->pebs_format)
		lsk_checker_add(checker, "precise", LSK_VERDICT_OK, NULL, "%s%sPEBS format %u",
				core->label, separator, caps->pebs_format);
	else if (caps->flags & LSK_CAP_IBS_OP)
		lsk_checker_add(checker, "precise", LSK_VERDICT_OK, NULL,
				"IBS, at one interrupt a tag");
	else
		lsk_checker_add(checker, "precise", LSK_VERDICT_FAIL, fix,
				"%s%sno %s: samples skid, and :p is refused", core->label,
				separator, caps->vendor == LSK_VENDOR_AMD ? "IBS" : "PEBS");

	if (caps->vendor == LSK_VENDOR_AMD)
		lsk_checker_add(checker, "lbr", LSK_VERDICT_OK, NULL,
				"%s; AMD has no LBR call stacks, so stacks are unwound by DWARF",
				caps->lbr_depth ? "branch records" :
						  "no branch records before Zen 4");
	else if (!(caps->flags & LSK_CAP_LBR_STACK))
		lsk_checker_add(checker, "lbr", LSK_VERDICT_FAIL,
				"build with frame pointers and use --call-graph fp",
				"%s%sno LBR call stacks", core->label, separator);
	else
		lsk_checker_add(checker, "lbr", LSK_VERDICT_OK, NULL, "%s%scall stacks %u deep, %s",
				core->label, separator, caps->lbr_depth,
				caps->flags & LSK_CAP_PEBS_LBR ? "batched in PEBS records" :
								 "at one interrupt a sample");

	if (caps->flags & LSK_CAP_TRACE)
		lsk_checker_add(checker, "trace", LSK_VERDICT_OK, NULL,
				"%s%sIntel PT with %u address filters%s", core->label, separator,
				caps->trace_ranges,
				caps->trace_cycle_thresholds ? ", timed in cycles" : "");
}

static void pmu_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	struct lsk_cores cores = { 0 };

	if (host->machine)
		lsk_cores_init(&cores, host->machine->cpus.items, host->machine->cpus.count, NULL);

	if (lsk_cores_have_pmu(&cores)) {
		for (size_t i = 0; i < cores.count; i++)
			core_check(checker, host, &cores.kinds[i]);
	} else if (!host->has_pmu) {
		lsk_checker_add(
			checker, "pmu", LSK_VERDICT_FAIL,
			host->is_virtual ?
				"run on bare metal, or have the hypervisor pass the PMU on (QEMU: -cpu host,pmu=on)" :
				"turn performance monitoring on in the firmware's setup",
			"no PMU: no counts, Top-Down or precise samples; 'record' samples with a timer");
	} else if (host->machine) {
		lsk_checker_add(checker, "pmu", LSK_VERDICT_FAIL,
				"record with perf and read that file here",
				"the module cannot drive this PMU; 'record' samples with a timer");
	} else {
		lsk_checker_add(
			checker, "pmu", LSK_VERDICT_UNKNOWN, NULL,
			"CPUID shows one; what it can do takes root and the module to learn");
	}
}

static void process_scan(const struct lsk_checker *checker, long pid, struct holders *holders)
{
	DIR *dir = lsk_checker_open_dir(checker, "/proc/%ld/fd", pid);
	struct lsk_roster *roster = NULL;
	long fd;

	while ((fd = lsk_dir_next_number(dir)) >= 0) {
		char name[24], target[64] = "";

		snprintf(name, sizeof(name), "%ld", fd);
		if (readlinkat(dirfd(dir), name, target, sizeof(target) - 1) < 0)
			continue;
		if (strcmp(target, "/dev/lowskid") == 0)
			roster = &holders->captures;
		else if (strstr(target, "anon_inode:kvm-vcpu") == target)
			roster = &holders->guests;
		else if (!roster && strcmp(target, "anon_inode:[perf_event]") == 0)
			roster = &holders->perf;
	}
	if (roster) {
		char *name = lsk_checker_read(checker, "/proc/%ld/comm", pid);

		lsk_roster_add(roster, "%s (%ld)", name ? name : "?", pid);
		free(name);
	}
}

static void owner_check(struct lsk_checker *checker, const struct lsk_host *host,
			const struct holders *holders, bool watchdog)
{
	const char *claim_error = host->machine ? host->machine->claim_error : NULL;
	/* The watchdog alone makes a claim fail too, so beside it the module's word proves nothing. */
	bool held = claim_error && !watchdog;
	bool in_doubt = !host->machine || claim_error;

	if (in_doubt && holders->captures.count)
		lsk_checker_add(checker, "owner", LSK_VERDICT_FAIL, "wait for it, or end it",
				"another capture is open: %s", holders->captures.text);
	else if (in_doubt && holders->perf.count)
		lsk_checker_add(
			checker, "owner", held ? LSK_VERDICT_FAIL : LSK_VERDICT_WARN,
			"end it: lowskid and perf cannot share the PMU",
			held ? "perf holds the PMU; perf events are open in %s" :
			       "perf events, which hold the PMU unless they are software ones, are open in %s",
			holders->perf.text);
	else if (held && holders->guests.count)
		lsk_checker_add(checker, "owner", LSK_VERDICT_FAIL,
				"stop the guest, or start it without a virtual PMU",
				"the PMU is in use, probably by the virtual machine of %s",
				holders->guests.text);
	else if (held)
		lsk_checker_add(
			checker, "owner", LSK_VERDICT_FAIL,
			"look for another profiler's driver in 'lsmod', or for monitoring in the firmware's setup",
			"%s", claim_error);
	else if (!host->machine && !host->is_root)
		lsk_checker_add(checker, "owner", LSK_VERDICT_UNKNOWN, NULL,
				"only root can see whether another user holds the PMU");
	else
		lsk_checker_add(checker, "owner", LSK_VERDICT_OK, NULL, "no process holds the PMU");
}

static void sharing_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	long watchdog = lsk_checker_read_number(checker, "/proc/sys/kernel/nmi_watchdog");
	DIR *processes = lsk_checker_open_dir(checker, "/proc");
	struct holders holders = { 0 };
	long pid;

	while ((pid = lsk_dir_next_number(processes)) >= 0) {
		if (pid != getpid())
			process_scan(checker, pid, &holders);
	}
	owner_check(checker, host, &holders, watchdog > 0);
	if (holders.guests.count)
		lsk_checker_add(checker, "guests", LSK_VERDICT_WARN,
				"keep their threads off the measured CPUs",
				"PEBS ends on any CPU that enters a virtual machine: %s",
				holders.guests.text);

	if (watchdog < 0)
		lsk_checker_add(checker, "watchdog", LSK_VERDICT_UNKNOWN, NULL,
				"there is no kernel.nmi_watchdog");
	else
		lsk_checker_add(checker, "watchdog", LSK_VERDICT_OK, NULL, "%s",
				watchdog ? "on; a capture turns it off, and on again after" :
					   "off");
}

static void kpti_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	char *meltdown =
		lsk_checker_read(checker, "/sys/devices/system/cpu/vulnerabilities/meltdown");
	char *forced = lsk_checker_boot_option(checker, "pti");
	bool on = (meltdown && strstr(meltdown, "PTI")) || (forced && strcmp(forced, "on") == 0);

	if (host->machine ? host->machine->features & LSK_FEATURE_KPTI : on)
		lsk_checker_add(
			checker, "kpti", LSK_VERDICT_WARN,
			"boot with pti=off, if nothing untrusted runs here",
			"on: a PEBS buffer holds 64 KiB at most, and each interrupt costs more");
	else if (host->machine || meltdown)
		lsk_checker_add(checker, "kpti", LSK_VERDICT_OK, NULL, "off");
	else
		lsk_checker_add(checker, "kpti", LSK_VERDICT_UNKNOWN, NULL,
				"the kernel does not say");
	free(meltdown);
	free(forced);
}

static bool words_include(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = words; (at = strstr(at, word)); at += length) {
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	}
	return false;
}

static void tsc_check(struct lsk_checker *checker, const struct lsk_host *host)
{
	/* The kernel takes the TSC off this list when it stops trusting it. */
	char *sources = lsk_checker_read(
		checker, "/sys/devices/system/clocksource/clocksource0/available_clocksource");

	if (host->machine ? host->machine->features & LSK_FEATURE_TSC_UNSTABLE :
			    sources && !words_include(sources, "tsc"))
		lsk_checker_add(checker, "tsc", LSK_VERDICT_WARN,
				"'dmesg | grep -i tsc' says why; a firmware update often mends it",
				"unstable: times from different CPUs cannot be compared");
	else if (host->machine)
		lsk_checker_add(checker, "tsc", LSK_VERDICT_OK, NULL, "stable, %.3f GHz",
				host->machine->tsc_khz / 1e6);
	else if (sources)
		lsk_checker_add(checker, "tsc", LSK_VERDICT_OK, NULL, "stable");
	else
		lsk_checker_add(checker, "tsc", LSK_VERDICT_UNKNOWN, NULL,
				"there is no list of clock sources");
	free(sources);
}

static void rdpmc_check(struct lsk_checker *checker)
{
	long mode = lsk_checker_read_number(checker, "/sys/bus/event_source/devices/cpu/rdpmc");

	if (mode < 0)
		mode = lsk_checker_read_number(checker,
					       "/sys/bus/event_source/devices/cpu_core/rdpmc");

	if (mode < 0)
		lsk_checker_add(checker, "rdpmc", LSK_VERDICT_UNKNOWN, NULL,
				"cannot read the setting, which is for root's eyes only");
	else if (mode == 2)
		lsk_checker_add(checker, "rdpmc", LSK_VERDICT_OK, NULL,
				"applications may read counters");
	else
		lsk_checker_add(
			checker, "rdpmc", LSK_VERDICT_WARN,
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
	pmu_check(&checker, host);
	if (host->has_pmu) {
		sharing_check(&checker, host);
		kpti_check(&checker, host);
		rdpmc_check(&checker);
	}
	tsc_check(&checker, host);
	return checker.checks;
}

json_t *lsk_health_check(void)
{
	char *brand = lsk_cpuid_brand();
	char *module_path = lsk_module_find();
	struct lsk_session *session = NULL;
	char *module_error = NULL;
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
	checks = lsk_health_judge(&host);

	if (session)
		lsk_session_close(session);
	free(module_error);
	free(module_path);
	free(brand);
	return checks;
}
