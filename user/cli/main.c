// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/command.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "doctor", lsk_cmd_doctor, "what this machine can do, and how to mend what it cannot" },
	{ "list", lsk_cmd_list, "the events that can be counted and sampled" },
	{ "selftest", lsk_cmd_selftest, "prove this machine with known answers" },
	{ "explain", lsk_cmd_explain, "the whole method in one command, and a page to send on" },
	{ "use", lsk_cmd_use, "which resource saturates first" },
	{ "roofline", lsk_cmd_roofline, "whether arithmetic or bandwidth is the limit" },
	{ "stat", lsk_cmd_stat, "count events" },
	{ "topdown", lsk_cmd_topdown, "which stage of the pipeline holds a program back" },
	{ "record", lsk_cmd_record, "capture samples, stacks, kernel events and stamps" },
	{ "report", lsk_cmd_report, "where the samples fell: functions, lines, instructions" },
	{ "flame", lsk_cmd_flame, "the call stacks, as a flame graph" },
	{ "annotate", lsk_cmd_annotate,
	  "a function's source and instructions, with their samples" },
	{ "mem", lsk_cmd_mem, "which data was slow: cache levels, variables, lines that bounce" },
	{ "edges", lsk_cmd_edges, "how often each branch went each way: loops and mispredictions" },
	{ "tail", lsk_cmd_tail, "why the slow messages were slow" },
	{ "offcpu", lsk_cmd_offcpu, "where threads waited, and what interrupted them" },
	{ "path", lsk_cmd_path, "the exact way that a message took, from an Intel PT trace" },
	{ "diff", lsk_cmd_diff, "whether a change helped" },
	{ "skid", lsk_cmd_skid, "how far samples land from their cause, at each precision" },
	{ "dump", lsk_cmd_dump, "every event of a capture" },
	{ "export", lsk_cmd_export, "a capture in another tool's format" },
	{ "bundle", lsk_cmd_bundle, "a capture with its binaries, for another machine" },
	{ "help", lsk_cmd_help, "this list, or a command's options" },
};

static int command_run(int argc, char **argv)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[0], commands[i].name) == 0)
			return commands[i].run(argc, argv);
	}
	return lsk_fail(LSK_ERR_USAGE, "there is no command '%s'; 'lowskid help' lists them",
			argv[0]);
}

static void commands_list(FILE *out)
{
	fputs("Usage: lowskid COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
}

int lsk_cmd_help(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] != '-')
		return command_run(2, (char *[]){ argv[1], "--help", NULL });
	commands_list(stdout);
	return 0;
}

int main(int argc, char **argv)
{
	int status = 0;

	/* So that a message is one write, and stays whole beside a workload's output. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		commands_list(stderr);
		return 2;
	}

	if (strcmp(argv[1], "--version") == 0)
		puts("lowskid " LSK_VERSION);
	else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
		commands_list(stdout);
	else
		status = command_run(argc - 1, argv + 1);

	if ((fflush(stdout) || ferror(stdout)) && status >= 0)
		status = lsk_fail(LSK_ERR_SYSTEM, "cannot write the results: %m");
	if (status >= 0)
		return status;
	lsk_note("%s", lsk_error_message());
	return status == LSK_ERR_USAGE ? 2 : 1;
}
