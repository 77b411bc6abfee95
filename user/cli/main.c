// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <string.h>

#include "cli/help/help.h"

extern const struct lsk_subcommand lsk_command_doctor __attribute__((weak));
extern const struct lsk_subcommand lsk_command_list __attribute__((weak));
extern const struct lsk_subcommand lsk_command_selftest __attribute__((weak));
extern const struct lsk_subcommand lsk_command_explain __attribute__((weak));
extern const struct lsk_subcommand lsk_command_use __attribute__((weak));
extern const struct lsk_subcommand lsk_command_roofline __attribute__((weak));
extern const struct lsk_subcommand lsk_command_stat __attribute__((weak));
extern const struct lsk_subcommand lsk_command_topdown __attribute__((weak));
extern const struct lsk_subcommand lsk_command_record __attribute__((weak));
extern const struct lsk_subcommand lsk_command_report __attribute__((weak));
extern const struct lsk_subcommand lsk_command_flame __attribute__((weak));
extern const struct lsk_subcommand lsk_command_annotate __attribute__((weak));
extern const struct lsk_subcommand lsk_command_mem __attribute__((weak));
extern const struct lsk_subcommand lsk_command_edges __attribute__((weak));
extern const struct lsk_subcommand lsk_command_tail __attribute__((weak));
extern const struct lsk_subcommand lsk_command_offcpu __attribute__((weak));
extern const struct lsk_subcommand lsk_command_path __attribute__((weak));
extern const struct lsk_subcommand lsk_command_diff __attribute__((weak));
extern const struct lsk_subcommand lsk_command_skid __attribute__((weak));
extern const struct lsk_subcommand lsk_command_dump __attribute__((weak));
extern const struct lsk_subcommand lsk_command_export __attribute__((weak));
extern const struct lsk_subcommand lsk_command_bundle __attribute__((weak));
static const struct lsk_subcommand help;

static const struct {
	const char *name;
	const struct lsk_subcommand *command;
	int (*legacy)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "doctor", &lsk_command_doctor, lsk_cmd_doctor,
	  "what this machine can do, and how to mend what it cannot" },
	{ "list", &lsk_command_list, lsk_cmd_list, "the events that can be counted and sampled" },
	{ "selftest", &lsk_command_selftest, lsk_cmd_selftest,
	  "prove this machine with known answers" },
	{ "explain", &lsk_command_explain, lsk_cmd_explain,
	  "the whole method in one command, and a page to send on" },
	{ "use", &lsk_command_use, lsk_cmd_use, "which resource saturates first" },
	{ "roofline", &lsk_command_roofline, lsk_cmd_roofline,
	  "whether arithmetic or bandwidth is the limit" },
	{ "stat", &lsk_command_stat, lsk_cmd_stat, "count events" },
	{ "topdown", &lsk_command_topdown, lsk_cmd_topdown,
	  "which stage of the pipeline holds a program back" },
	{ "record", &lsk_command_record, lsk_cmd_record,
	  "capture samples, stacks, kernel events and stamps" },
	{ "report", &lsk_command_report, lsk_cmd_report,
	  "where the samples fell: functions, lines, instructions" },
	{ "flame", &lsk_command_flame, lsk_cmd_flame, "the call stacks, as a flame graph" },
	{ "annotate", &lsk_command_annotate, lsk_cmd_annotate,
	  "a function's source and instructions, with their samples" },
	{ "mem", &lsk_command_mem, lsk_cmd_mem,
	  "which data was slow: cache levels, variables, lines that bounce" },
	{ "edges", &lsk_command_edges, lsk_cmd_edges,
	  "how often each branch went each way: loops and mispredictions" },
	{ "tail", &lsk_command_tail, lsk_cmd_tail, "why the slow messages were slow" },
	{ "offcpu", &lsk_command_offcpu, lsk_cmd_offcpu,
	  "where threads waited, and what interrupted them" },
	{ "path", &lsk_command_path, lsk_cmd_path,
	  "the exact way that a message took, from an Intel PT trace" },
	{ "diff", &lsk_command_diff, lsk_cmd_diff, "whether a change helped" },
	{ "skid", &lsk_command_skid, lsk_cmd_skid,
	  "how far samples land from their cause, at each precision" },
	{ "dump", &lsk_command_dump, lsk_cmd_dump, "every event of a capture" },
	{ "export", &lsk_command_export, lsk_cmd_export, "a capture in another tool's format" },
	{ "bundle", &lsk_command_bundle, lsk_cmd_bundle,
	  "a capture with its binaries, for another machine" },
	{ "help", &help, NULL, "this list, or a command's options" },
};

static bool commands_item(size_t index, const char **name, const char **summary)
{
	if (index >= LSK_ARRAY_SIZE(commands))
		return false;
	*name = commands[index].name;
	*summary = commands[index].summary;
	return true;
}

static const struct lsk_subcommand lowskid = {
	.summary = "a CPU profiler for dedicated machines",
	.synopsis = "COMMAND [OPTION]...",
	.description =
		"Find which pipeline stage, instruction and call stack a program's time goes to, and why one message was slow.",
	.list_title = "Commands",
	.list_item = commands_item,
};

static int (*legacy_find(const char *name))(int argc, char **argv)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name) == 0 && !commands[i].command)
			return commands[i].legacy;
	}
	return NULL;
}

static const struct lsk_subcommand *command_find(const char *name)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name) == 0)
			return commands[i].command;
	}
	lsk_error_set("there is no command '%s'; 'lowskid help' lists them", name);
	return NULL;
}

/* @words follow "lowskid", and the last is the one being typed. */
static int words_complete(char **words, int count)
{
	const struct lsk_subcommand *command = count > 1 ? command_find(words[0]) : &lowskid;

	if (command && count)
		lsk_completions_print(command == &help ? &lowskid : command,
				      count > 1 ? words[count - 2] : "", words[count - 1], stdout);
	return 0;
}

static int help_run(struct lsk_cmdline *cmdline)
{
	const struct lsk_subcommand *command;

	if (lsk_cmdline_has(cmdline, "complete"))
		return words_complete(cmdline->arguments, cmdline->nr_arguments);
	if (cmdline->nr_arguments && legacy_find(cmdline->arguments[0])) {
		optind = 0;
		return legacy_find(cmdline->arguments[0])(
			2, (char *[]){ cmdline->arguments[0], "--help", NULL });
	}
	command = cmdline->nr_arguments ? command_find(cmdline->arguments[0]) : &lowskid;
	if (!command)
		return LSK_ERR_USAGE;
	if (lsk_cmdline_has(cmdline, "man"))
		lsk_manual_print(command, stdout);
	else
		lsk_help_print(command, stdout);
	return 0;
}

static const struct lsk_option help_options[] = {
	{ "man", 0, NULL, "as the source of a man page", .excludes = "complete" },
	{ "complete", .help = "for shells: the ways to finish the last of the WORDs" },
	{ 0 },
};

static const struct lsk_subcommand help = {
	.name = "help",
	.summary = "this list, or a command's options",
	.synopsis = "[--man] [COMMAND]\n--complete -- WORD...",
	.description = "List the commands, or show one's options.",
	.groups = { { .options = help_options } },
	.run = help_run,
};

static int command_run(int argc, char **argv)
{
	const struct lsk_subcommand *command = command_find(argv[0]);
	struct lsk_cmdline cmdline;
	int status;

	if (legacy_find(argv[0]))
		return legacy_find(argv[0])(argc, argv);
	if (!command)
		return LSK_ERR_USAGE;
	status = lsk_cmdline_parse(&cmdline, command, argc, argv);
	if (!status && cmdline.wants_help)
		lsk_help_print(command, stdout);
	else if (!status)
		status = command->run(&cmdline);
	lsk_cmdline_free(&cmdline);
	return status;
}

int main(int argc, char **argv)
{
	int status = 0;

	/* So that a message is one write, and stays whole beside a workload's output. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		lsk_help_print(&lowskid, stderr);
		return 2;
	}

	if (strcmp(argv[1], "--version") == 0)
		puts("lowskid " LSK_VERSION);
	else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
		lsk_help_print(&lowskid, stdout);
	else
		status = command_run(argc - 1, argv + 1);

	if ((fflush(stdout) || ferror(stdout)) && status >= 0)
		status = lsk_fail(LSK_ERR_SYSTEM, "cannot write the results: %m");
	if (status >= 0)
		return status;
	lsk_note("%s", lsk_error_message());
	return status == LSK_ERR_USAGE ? 2 : 1;
}
