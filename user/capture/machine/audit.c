// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/audit.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/containers/vec.h"

#define CPU_DIR		     "/sys/devices/system/cpu"
#define SHALLOW_IDLE_US	     2
#define STAT_FIELD_STATE     3
#define STAT_FIELD_PROCESSOR 39

struct cpu_users {
	struct lsk_name_list interrupts;
	struct lsk_name_list tasks; /* Those that are runnable at this moment. */
};

/* What is read once for all CPUs. */
struct audit {
	struct lsk_checker checker;
	struct lsk_cpuset tickless;
	struct lsk_cpuset isolated;
	struct lsk_cpuset rcu_offloaded;
	bool tickless_known;
	bool isolated_known;
	bool boot_options_known;
	bool interrupts_known;
	bool tasks_known;
	bool idle_polls;
	struct cpu_users *users; /* For each possible CPU. */
};

/* An interrupt's folder holds a folder for each handler. One without any cannot fire. */
static char *interrupt_handler(const struct audit *audit, uint32_t irq)
{
	g_autofree char *path = lsk_format("%s/proc/irq/%u", audit->checker.root, irq);
	DIR *dir = opendir(path);
	const struct dirent *entry;
	char *name = NULL;

	if (!dir)
		return NULL;
	while (!name && (entry = readdir(dir))) {
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			name = lsk_strdup(entry->d_name);
	}
	closedir(dir);
	return name;
}

static void interrupts_scan(struct audit *audit)
{
	const struct lsk_checker *checker = &audit->checker;
	g_autofree char *path = lsk_format("%s/proc/irq", checker->root);
	lsk_id_vec irqs = { 0 };
	struct lsk_cpuset cpus;

	audit->interrupts_known = !access(path, R_OK);
	lsk_ids_list(&irqs, "%s", path);
	lsk_vec_for_each(irq, &irqs) {
		g_autofree char *name = interrupt_handler(audit, *irq);

		if (!name)
			continue;
		if (!lsk_checker_read_cpus(checker, &cpus, "/proc/irq/%u/effective_affinity_list",
					   *irq) &&
		    !lsk_checker_read_cpus(checker, &cpus, "/proc/irq/%u/smp_affinity_list", *irq))
			audit->interrupts_known = false;
		lsk_cpuset_for_each(cpu, &cpus)
			lsk_name_list_add(&audit->users[cpu].interrupts, "%u (%s)", *irq, name);
	}
	lsk_vec_free(&irqs);
}

static void task_note(struct audit *audit, long pid, long tid)
{
	g_autofree char *line =
		lsk_checker_read(&audit->checker, "/proc/%ld/task/%ld/stat", pid, tid);
	char *name = line ? strchr(line, '(') : NULL;
	char *rest = name ? strrchr(name, ')') : NULL;

	if (rest && strncmp(rest, ") R ", 4) == 0) {
		unsigned long cpu;

		*rest = '\0';
		rest += 2;
		for (int field = STAT_FIELD_STATE; field < STAT_FIELD_PROCESSOR; field++)
			strsep(&rest, " ");
		cpu = rest ? strtoul(rest, NULL, 10) : LSK_MAX_CPUS;
		if (cpu < LSK_MAX_CPUS)
			lsk_name_list_add(&audit->users[cpu].tasks, "%s (%ld)", name + 1, tid);
	}
}

static void tasks_scan(struct audit *audit)
{
	lsk_id_vec pids = { 0 }, tids = { 0 };

	lsk_ids_list(&pids, "%s/proc", audit->checker.root);
	/* Where /proc hides other users' processes, it hides the first one too. */
	audit->tasks_known = lsk_ids_have(&pids, 1);
	lsk_vec_for_each(pid, &pids) {
		if (*pid == (uint32_t)getpid())
			continue;
		lsk_ids_list(&tids, "%s/proc/%u/task", audit->checker.root, *pid);
		lsk_vec_for_each(tid, &tids)
			task_note(audit, *pid, *tid);
		lsk_vec_free(&tids);
	}
	lsk_vec_free(&pids);
}

static void audit_init(struct audit *audit)
{
	const struct lsk_checker *checker = &audit->checker;
	g_autofree char *options = lsk_checker_read(checker, "/proc/cmdline");
	g_autofree char *offloaded = lsk_checker_boot_option(checker, "rcu_nocbs");
	g_autofree char *idle = lsk_checker_boot_option(checker, "idle");
	struct lsk_cpuset partitions;

	audit->tickless_known =
		lsk_checker_read_cpus(checker, &audit->tickless, CPU_DIR "/nohz_full");
	audit->isolated_known =
		lsk_checker_read_cpus(checker, &audit->isolated, CPU_DIR "/isolated");
	lsk_checker_read_cpus(checker, &partitions, "/sys/fs/cgroup/cpuset.cpus.isolated");
	lsk_cpuset_for_each(cpu, &partitions)
		lsk_cpuset_add(&audit->isolated, cpu);

	audit->boot_options_known = options;
	if (offloaded && strcmp(offloaded, "all") == 0)
		memset(&audit->rcu_offloaded, 0xff, sizeof(audit->rcu_offloaded));
	else if (offloaded && lsk_cpuset_parse(&audit->rcu_offloaded, offloaded))
		audit->boot_options_known = false;
	audit->idle_polls = idle && strcmp(idle, "poll") == 0;

	audit->users = lsk_alloc_array(LSK_MAX_CPUS, sizeof(*audit->users));
	interrupts_scan(audit);
}

static void tick_check(struct audit *audit, struct lsk_checker *checker)
{
	if (!audit->tickless_known)
		lsk_check_unknown(checker, "tick", "use a kernel with CONFIG_NO_HZ_FULL",
				  "there is no nohz_full list");
	else if (lsk_cpuset_has(&audit->tickless, checker->cpu))
		lsk_check_ok(checker, "tick", "stops while one task runs (nohz_full)");
	else
		lsk_check_warn(checker, "tick",
			       "add this CPU to nohz_full= on the kernel's command line",
			       "the scheduler's timer interrupts a running task");
}

static void isolation_check(struct audit *audit, struct lsk_checker *checker)
{
	if (lsk_cpuset_has(&audit->isolated, checker->cpu))
		lsk_check_ok(checker, "isolation", "only tasks that are pinned to it run here");
	else if (!audit->isolated_known)
		lsk_check_unknown(checker, "isolation", NULL, "there is no list of isolated CPUs");
	else
		lsk_check_warn(checker, "isolation",
			       "add this CPU to isolcpus=, or to an isolated cpuset partition",
			       "the scheduler may move any task here");
}

static void interrupts_check(struct audit *audit, struct lsk_checker *checker)
{
	const struct lsk_name_list *interrupts = &audit->users[checker->cpu].interrupts;

	if (interrupts->count)
		lsk_check_warn(
			checker, "interrupts",
			"write other CPUs to /proc/irq/N/smp_affinity_list and keep irqbalance off this one, or boot with irqaffinity= and isolcpus=managed_irq",
			"device interrupts come here: %s", interrupts->text);
	else if (!audit->interrupts_known)
		lsk_check_unknown(checker, "interrupts", NULL,
				  "cannot read every affinity in /proc/irq");
	else
		lsk_check_ok(checker, "interrupts", "no device interrupt comes here");
}

static void rcu_check(struct audit *audit, struct lsk_checker *checker)
{
	/* nohz_full implies rcu_nocbs. */
	if (lsk_cpuset_has(&audit->tickless, checker->cpu) ||
	    lsk_cpuset_has(&audit->rcu_offloaded, checker->cpu))
		lsk_check_ok(checker, "rcu", "callbacks are offloaded");
	else if (!audit->boot_options_known)
		lsk_check_unknown(checker, "rcu", NULL,
				  "cannot read rcu_nocbs= from the kernel's command line");
	else
		lsk_check_warn(checker, "rcu", "add this CPU to rcu_nocbs= or nohz_full=",
			       "callbacks run here, in a soft interrupt");
}

static void sibling_judge(struct audit *audit, struct lsk_checker *checker, int sibling)
{
	static const char fix[] =
		"isolate the sibling and leave it idle, take it off line, or boot with nosmt";
	const struct lsk_name_list *tasks = &audit->users[sibling].tasks;

	if (tasks->count)
		lsk_check_warn(checker, "sibling", fix,
			       "CPU %d shares this core and is busy with %s", sibling, tasks->text);
	else if (!lsk_cpuset_has(&audit->isolated, sibling))
		lsk_check_warn(checker, "sibling", fix,
			       "CPU %d shares this core, and any task may run there", sibling);
	else if (!audit->tasks_known)
		lsk_check_unknown(checker, "sibling", "run this as root",
				  "CPU %d shares this core, and its tasks are hidden", sibling);
	else
		lsk_check_ok(checker, "sibling",
			     "CPU %d shares this core, and is isolated and idle now", sibling);
}

static void sibling_check(struct audit *audit, struct lsk_checker *checker, bool *tasks_scanned)
{
	struct lsk_cpuset siblings;

	if (!lsk_checker_read_cpus(checker, &siblings,
				   CPU_DIR "/cpu%d/topology/thread_siblings_list", checker->cpu) ||
	    !lsk_cpuset_has(&siblings, checker->cpu)) {
		lsk_check_unknown(checker, "sibling", NULL, "cannot read this CPU's topology");
		return;
	}
	if (lsk_cpuset_count(&siblings) == 1)
		lsk_check_ok(checker, "sibling", "no SMT sibling is on line");
	lsk_cpuset_for_each(sibling, &siblings) {
		if (sibling == checker->cpu)
			continue;
		if (!*tasks_scanned)
			tasks_scan(audit);
		*tasks_scanned = true;
		sibling_judge(audit, checker, sibling);
	}
}

static void governor_check(struct lsk_checker *checker)
{
	g_autofree char *governor =
		lsk_checker_read(checker, CPU_DIR "/cpu%d/cpufreq/scaling_governor", checker->cpu);

	if (!governor)
		lsk_check_unknown(
			checker, "governor", NULL,
			"no cpufreq driver: the firmware or a hypervisor sets the frequency");
	else if (strcmp(governor, "performance") == 0)
		lsk_check_ok(checker, "governor", "performance");
	else
		lsk_check_warn(checker, "governor",
			       "write performance to this CPU's cpufreq/scaling_governor",
			       "%s lets the frequency fall with the load", governor);
}

/* The longest wake-up that the CPU's own setting allows, or -1 for any. */
static long idle_latency_limit(const struct lsk_checker *checker)
{
	g_autofree char *line = lsk_checker_read(
		checker, CPU_DIR "/cpu%d/power/pm_qos_resume_latency_us", checker->cpu);
	long limit = line ? strtol(line, NULL, 10) : 0;

	/* The file has 0 for no limit and n/a for a limit of 0. */
	if (!limit && !(line && strcmp(line, "n/a") == 0))
		limit = -1;
	return limit;
}

static void idle_check(struct audit *audit, struct lsk_checker *checker)
{
	long limit = idle_latency_limit(checker);
	struct lsk_name_list deep = { 0 };
	int cpu = checker->cpu, state;
	char *name;

	for (state = 0;
	     (name = lsk_checker_read(checker, CPU_DIR "/cpu%d/cpuidle/state%d/name", cpu, state));
	     state++) {
		long latency = lsk_checker_read_number(
			checker, CPU_DIR "/cpu%d/cpuidle/state%d/latency", cpu, state);
		long disabled = lsk_checker_read_number(
			checker, CPU_DIR "/cpu%d/cpuidle/state%d/disable", cpu, state);

		if (disabled <= 0 && latency < 0)
			lsk_name_list_add(&deep, "%s", name);
		else if (disabled <= 0 && latency > SHALLOW_IDLE_US &&
			 (limit < 0 || latency <= limit))
			lsk_name_list_add(&deep, "%s (%ld us)", name, latency);
		free(name);
	}

	if (audit->idle_polls)
		lsk_check_ok(checker, "c-states", "idle=poll");
	else if (!state)
		lsk_check_unknown(
			checker, "c-states", NULL,
			"no cpuidle driver: the firmware or a hypervisor picks the state");
	else if (deep.count)
		lsk_check_warn(
			checker, "c-states",
			"write 1 to each such state's cpuidle/stateN/disable, unless the thread never sleeps",
			"slow to wake from %s", deep.text);
	else
		lsk_check_ok(checker, "c-states", "every enabled state wakes within %d us",
			     SHALLOW_IDLE_US);
}

json_t *lsk_audit_cpus_under(const char *root, const struct lsk_cpuset *cpus)
{
	struct audit audit = { .checker = { .checks = json_array(), .root = root } };
	struct lsk_checker *checker = &audit.checker;
	bool tasks_scanned = false;

	audit_init(&audit);
	lsk_cpuset_for_each(cpu, cpus) {
		checker->cpu = cpu;
		tick_check(&audit, checker);
		isolation_check(&audit, checker);
		interrupts_check(&audit, checker);
		rcu_check(&audit, checker);
		sibling_check(&audit, checker, &tasks_scanned);
		governor_check(checker);
		idle_check(&audit, checker);
	}
	free(audit.users);
	return checker->checks;
}

json_t *lsk_audit_cpus(const struct lsk_cpuset *cpus)
{
	return lsk_audit_cpus_under("", cpus);
}
