// SPDX-License-Identifier: GPL-2.0
/* Asks the PMU model, from inside the guest, what really happened, and sets its options. */

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../model/control.h"

#define EXIT_USAGE	 2
#define EXIT_NOT_FOUND	 127
#define EXIT_SIGNAL_BASE 128

static const char *const stat_names[LSK_STATS] = {
	[LSK_STAT_USER_INSTRUCTIONS] = "user_instructions",
	[LSK_STAT_USER_BRANCHES] = "user_branches",
	[LSK_STAT_KERNEL_INSTRUCTIONS] = "kernel_instructions",
	[LSK_STAT_TICK_INSTRUCTIONS] = "tick_instructions",
	[LSK_STAT_MSR_ACCESSES] = "msr_accesses",
	[LSK_STAT_PMU_MSR_ACCESSES] = "pmu_msr_accesses",
	[LSK_STAT_RDPMCS] = "rdpmcs",
	[LSK_STAT_NMIS] = "nmis",
	[LSK_STAT_OVERFLOWS] = "overflows",
	[LSK_STAT_PEBS_WRITTEN] = "pebs_written",
	[LSK_STAT_PEBS_DROPPED] = "pebs_dropped",
	[LSK_STAT_IBS_USER_TAGS] = "ibs_user_tags",
};

static _Noreturn void usage_exit(void)
{
	fputs("Usage: rig-ctl span [-o FILE] -- COMMAND...   what all CPUs did meanwhile, as JSON\n"
	      "       rig-ctl msrs [--all]                   each CPU's PMU settings\n"
	      "       rig-ctl set NAME=VALUE...              set options of the model\n",
	      stderr);
	exit(EXIT_USAGE);
}

static void model_ask(struct lsk_control *control, enum lsk_control_op op, const char *text)
{
	uint64_t leaf = LSK_CONTROL_LEAF, address = (uintptr_t)control;

	/* Also makes every page present and private, since the model takes no page faults. */
	memset(control, 0, sizeof(*control));
	control->op = op;
	snprintf(control->text, sizeof(control->text), "%s", text);
	asm volatile("cpuid" : "+a"(leaf), "+b"(address) : : "rcx", "rdx", "memory");

	if (control->status == LSK_CONTROL_UNANSWERED)
		errx(EXIT_FAILURE,
		     "no PMU model answers: this needs the rig, with a CPU that has one");
	if (control->status == LSK_CONTROL_REFUSED) {
		fputs(control->text, stderr);
		exit(EXIT_USAGE);
	}
}

static int command_run(char **argv)
{
	int status;
	pid_t pid;

	errno = posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
	if (errno) {
		warn("%s", argv[0]);
		return EXIT_NOT_FOUND;
	}
	if (waitpid(pid, &status, 0) < 0)
		err(EXIT_FAILURE, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static void stats_print(FILE *out, const uint64_t *stats)
{
	for (int i = 0; i < LSK_STATS; i++)
		fprintf(out, ", \"%s\": %" PRIu64, stat_names[i], stats[i]);
}

static void span_print(FILE *out, const struct lsk_control *begin, struct lsk_control *end)
{
	uint64_t total[LSK_STATS] = { 0 };

	for (unsigned int cpu = 0; cpu < end->cpus; cpu++) {
		for (int i = 0; i < LSK_STATS; i++) {
			end->stats[cpu][i] -= begin->stats[cpu][i];
			total[i] += end->stats[cpu][i];
		}
	}
	fputs("{\"emulated\": true", out);
	stats_print(out, total);
	fputs(", \"cpus\": [", out);
	for (unsigned int cpu = 0; cpu < end->cpus; cpu++) {
		fprintf(out, "%s\n {\"cpu\": %u", cpu ? "," : "", cpu);
		stats_print(out, end->stats[cpu]);
		fputc('}', out);
	}
	fputs("]}\n", out);
}

static int span_main(int argc, char **argv)
{
	struct lsk_control begin, end;
	FILE *out = stdout;
	int option, status;

	while ((option = getopt(argc, argv, "+o:")) != -1) {
		if (option != 'o')
			usage_exit();
		out = fopen(optarg, "we");
		if (!out)
			err(EXIT_FAILURE, "%s", optarg);
	}
	if (optind == argc)
		usage_exit();

	model_ask(&begin, LSK_CONTROL_SPAN_BEGIN, "");
	status = command_run(argv + optind);
	model_ask(&end, LSK_CONTROL_SPAN_END, "");
	span_print(out, &begin, &end);
	if (fclose(out))
		err(EXIT_FAILURE, "cannot write the span");
	return status;
}

/* A CPU's local APIC can be read only from that CPU. One that is offline is left out. */
static int msrs_main(int argc, char **argv)
{
	bool all = argc == 2 && !strcmp(argv[1], "--all");
	struct lsk_control control;

	if (argc > 1 && !all)
		usage_exit();
	for (int cpu = 0; cpu < LSK_MAX_CPUS; cpu++) {
		cpu_set_t only;

		CPU_ZERO(&only);
		CPU_SET(cpu, &only);
		if (sched_setaffinity(0, sizeof(only), &only))
			continue;
		model_ask(&control, all ? LSK_CONTROL_MSRS_ALL : LSK_CONTROL_MSRS, "");
		fputs(control.text, stdout);
	}
	return EXIT_SUCCESS;
}

static int set_main(int argc, char **argv)
{
	struct lsk_control control;

	if (argc < 2)
		usage_exit();
	for (int i = 1; i < argc; i++)
		model_ask(&control, LSK_CONTROL_SET, argv[i]);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "span"))
		return span_main(argc - 1, argv + 1);
	if (!strcmp(command, "msrs"))
		return msrs_main(argc - 1, argv + 1);
	if (!strcmp(command, "set"))
		return set_main(argc - 1, argv + 1);
	usage_exit();
}
