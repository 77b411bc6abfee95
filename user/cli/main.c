// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "cli/perf_commands.h"

#include "cli/help/help.h"

/* Each but help is defined in commands/NAME/command.c. The order is that of the help. */
/* clang-format off */
#define COMMANDS(each)								\
	each(doctor) each(list) each(selftest)					\
	each(explain) each(use) each(roofline) each(stat) each(topdown)		\
	each(record) each(top) each(view)					\
	each(report) each(flame) each(annotate) each(mem) each(edges) \
	each(tail) each(offcpu) each(path) each(diff) each(skid) each(bench)		\
	each(dump) each(export) each(bundle) each(help)
#define DECLARE(name) extern const struct lsk_subcommand lsk_command_##name;
#define ADDRESS(name) &lsk_command_##name,

COMMANDS(DECLARE)

static const struct lsk_subcommand *const commands[] = { COMMANDS(ADDRESS) };
/* clang-format on */

static bool commands_item(size_t index, const char **name, const char **summary)
{
	if (index >= LSK_ARRAY_SIZE(commands))
		return false;
	*name = commands[index]->name;
	*summary = commands[index]->summary;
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

static const struct lsk_subcommand *command_find(const char *name)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	}
	lsk_error_set("there is no command '%s'; 'lowskid help' lists them", name);
	return NULL;
}

/* @words follow "lowskid", and the last is the one being typed. */
static int words_complete(char **words, int count)
{
	const struct lsk_subcommand *command = count > 1 ? command_find(words[0]) : &lowskid;

	if (command && count)
		lsk_completions_print(command == &lsk_command_help ? &lowskid : command,
				      count > 1 ? words[count - 2] : "", words[count - 1], stdout);
	return 0;
}

static int help_run(struct lsk_cmdline *cmdline)
{
	const struct lsk_subcommand *command;

	if (lsk_cmdline_has(cmdline, "complete"))
		return words_complete(cmdline->arguments, cmdline->nr_arguments);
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

const struct lsk_subcommand lsk_command_help = {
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

static int words_run(char **words)
{
	lsk_arguments ours = { 0 };
	int status = lsk_perf_command_translate(&ours, words);

	if (!status)
		status = command_run((int)ours.count, ours.items);
	lsk_vec_free(&ours);
	return status;
}

int main(int argc, char **argv)
{
	static char results[1 << 16];
	int status = 0;

	/* Results can be megabytes, and a write for each page would slow them. */
	setvbuf(stdout, results, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof(results));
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
		status = words_run(argv + 1);

	if ((fflush(stdout) || ferror(stdout)) && status >= 0)
		status = lsk_fail(LSK_ERR_SYSTEM, "cannot write the results: %m");
	if (status >= 0)
		return status;
	lsk_note("%s", lsk_error_message());
	return status == LSK_ERR_USAGE ? 2 : 1;
}
