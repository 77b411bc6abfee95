// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/audit.h"
#include "cli/command.h"
#include "commands/doctor/health.h"
#include "commands/doctor/render.h"

struct request {
	struct lsk_cpuset cpus;
};

static int doctor_run(struct lsk_cmdline *cmdline)
{
	const struct request *request = cmdline->request;
	const struct lsk_cpuset *cpus = &request->cpus;
	struct lsk_cpuset online;
	json_t *checks;

	if (cmdline->nr_arguments)
		return lsk_fail(LSK_ERR_USAGE, "doctor takes no argument; name CPUs with -C");
	lsk_cpuset_of_system(&online, "online");
	lsk_cpuset_for_each(cpu, cpus) {
		if (lsk_cpuset_count(&online) && !lsk_cpuset_has(&online, cpu))
			return lsk_fail(LSK_ERR_USAGE, "CPU %d is not on line; 'lscpu' lists them",
					cpu);
	}

	checks = lsk_cpuset_count(cpus) ? lsk_audit_cpus(cpus) : lsk_health_check();
	lsk_checks_print(checks, cmdline->format, stdout);
	json_decref(checks);
	return 0;
}

static const struct lsk_option options[] = {
	{ "cpu", 'C', "LIST", "audit these CPUs for a latency-critical thread instead",
	  LSK_CPUS(struct request, cpus) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_doctor = {
	.name = "doctor",
	.summary = "what this machine can do, and how to fix what it cannot",
	.synopsis = "[-C CPUS] [--format FORMAT]",
	.description =
		"Say what lowskid can do on this machine and, for what it cannot, the cause and the fix.",
	.examples = "lowskid doctor\n"
		    "lowskid doctor -C 2-3",
	.groups = { { .options = options } },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .cpus = { { 0 } }),
	.run = doctor_run,
};
