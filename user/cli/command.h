/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command and its options, as data. Parsing, --help, the man pages and the shells' completions
 * all come from it. commands/report/command.c is a short example.
 */
#ifndef LSK_CLI_COMMAND_H
#define LSK_CLI_COMMAND_H

#include "cli/option.h"
#include "render/table.h"

#define LSK_FORMAT_BIT(format) (1U << (format))
#define LSK_FORMATS_TABLE                                                    \
	(LSK_FORMAT_BIT(LSK_OUTPUT_TEXT) | LSK_FORMAT_BIT(LSK_OUTPUT_JSON) | \
	 LSK_FORMAT_BIT(LSK_OUTPUT_CSV))
#define LSK_FORMATS_FLAME (LSK_FORMAT_BIT(LSK_OUTPUT_SVG) | LSK_FORMAT_BIT(LSK_OUTPUT_FOLDED))

#define LSK_GROUPS_MAX 9

struct lsk_option_group {
	const struct lsk_option *options; /* They end with { 0 }. */
	size_t offset;			  /* In the request, of the struct that they fill. */
	const char *title;		  /* With one, the group begins a new part of the help. */
};

/* One run of a command. */
struct lsk_cmdline {
	const struct lsk_subcommand *command;
	void *request;
	enum lsk_output_format format;
	char **arguments; /* What is not an option, followed by NULL. */
	int nr_arguments;
	bool wants_help;
	LSK_VEC(struct lsk_given) given;
};

struct lsk_subcommand {
	const char *name;
	const char *summary;	 /* For the list of commands. */
	const char *synopsis;	 /* A line for each form, without "lowskid NAME". */
	const char *description; /* Like every help text, it is wrapped when it is printed. */
	const char *examples;	 /* A line for each. */
	/* A list after the options. It gives false past the last item. */
	const char *list_title;
	bool (*list_item)(size_t index, const char **name, const char **help);

	/* Where two options have one long name, the first has it. */
	struct lsk_option_group groups[LSK_GROUPS_MAX];
	unsigned int formats;	 /* What --format takes. The lowest is the default. */
	const char *format_help; /* If the formats' names do not say enough. */
	bool runs_workload;	 /* The options end at the first word that is none. */

	/* The struct that the options fill, as it is before they do. */
	const void *defaults;
	size_t request_size;
	/* Gives an exit status, or a negative enum lsk_error whose message main() prints. */
	int (*run)(struct lsk_cmdline *cmdline);
};

#define LSK_REQUEST(type, ...) \
	.defaults = &(const type){ __VA_ARGS__ }, .request_size = sizeof(type)

/* The command's options in order, --format and --help among them. NULL after the last. */
const struct lsk_option *lsk_command_option(const struct lsk_subcommand *command, size_t index,
					    const struct lsk_option_group **group);
/* Its formats' names, by enum lsk_output_format, with NULL for those that it lacks. */
void lsk_command_formats(const struct lsk_subcommand *command,
			 const char *names[LSK_OUTPUT_FORMATS]);

/* argv[0] is the command's name. Free @cmdline whether or not this fails. */
int lsk_cmdline_parse(struct lsk_cmdline *cmdline, const struct lsk_subcommand *command, int argc,
		      char **argv);
/* It leaves what the request points to, which is the command's. */
void lsk_cmdline_free(struct lsk_cmdline *cmdline);

/*
 * The first option given that is among @names, which are long names with spaces between. It is
 * returned as it was typed, such as "-p" or "--pid", and NULL if there is none.
 */
const char *lsk_cmdline_has(const struct lsk_cmdline *cmdline, const char *names);
/* The same for a table of options. */
const char *lsk_cmdline_has_any(const struct lsk_cmdline *cmdline,
				const struct lsk_option *options);

#endif
