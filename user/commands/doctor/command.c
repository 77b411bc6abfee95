// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/audit.h"
#include "cli/command.h"
#include "cli/options.h"
#include "commands/doctor/health.h"
#include "commands/doctor/render.h"

static const char usage[] =
	"Usage: lowskid doctor [-C CPUS] [--format FORMAT]\n"
	"Say what lowskid can do on this machine, and why not and how to mend it where it cannot.\n"
	"\n"
	"  -C, --cpu LIST          audit these CPUs for a latency-critical thread instead\n"
	"      --format FORMAT     text, json or csv\n"
	"\n"
	"Examples:\n"
	"  lowskid doctor\n"
	"  lowskid doctor -C 2-3\n";

static int cpus_check_online(const struct lsk_cpuset *cpus)
{
	struct lsk_cpuset online;

	lsk_cpuset_of_system(&online, "online");
	lsk_cpuset_for_each(cpu, cpus) {
		if (lsk_cpuset_count(&online) && !lsk_cpuset_has(&online, cpu))
			return lsk_fail(LSK_ERR_USAGE, "CPU %d is not on line; 'lscpu' lists them",
					cpu);
	}
	return 0;
}

struct request {
	struct lsk_cpuset cpus;
	enum lsk_table_format format;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 'C':
		if (lsk_cpuset_count(&request->cpus))
			return lsk_fail(LSK_ERR_USAGE, "give -C once, with a list such as 2,4-5");
		return lsk_cpuset_parse(&request->cpus, optarg);
	case 'f':
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

int lsk_cmd_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'C' },
		{ "format", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, ":C:h", options, option_take };
	struct request request = { 0 };
	const struct lsk_cpuset *cpus = &request.cpus;
	int err = lsk_options_parse(&syntax, &request, argc, argv);
	json_t *checks;

	if (!err && optind < argc)
		err = lsk_fail(LSK_ERR_USAGE, "doctor takes no argument; name CPUs with -C");
	if (!err)
		err = cpus_check_online(cpus);
	if (err)
		return LSK_MIN(err, 0);

	checks = lsk_cpuset_count(cpus) ? lsk_audit_cpus(cpus) : lsk_health_check();
	lsk_checks_print(checks, request.format, stdout);
	json_decref(checks);
	return 0;
}
