// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"

#include <getopt.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"

/* What getopt_long() gives for a long option: this, plus the option's index. */
#define FIRST_LONG 256

static const char *const format_names[LSK_OUTPUT_FORMATS] = {
	[LSK_OUTPUT_TEXT] = "text", [LSK_OUTPUT_JSON] = "json",	    [LSK_OUTPUT_CSV] = "csv",
	[LSK_OUTPUT_SVG] = "svg",   [LSK_OUTPUT_FOLDED] = "folded", [LSK_OUTPUT_DOT] = "dot",
};

void lsk_command_formats(const struct lsk_subcommand *command,
			 const char *names[LSK_OUTPUT_FORMATS])
{
	for (int i = 0; i < LSK_OUTPUT_FORMATS; i++)
		names[i] = command->formats & LSK_FORMAT_BIT(i) ? format_names[i] : NULL;
}

static const struct lsk_option format_option = { "format", 0, "FORMAT", "",
						 .flags = LSK_LAST_WINS };
static const struct lsk_option help_option = { "help", .letter = 'h' };

const struct lsk_option *lsk_command_option(const struct lsk_subcommand *command, size_t index,
					    const struct lsk_option_group **group)
{
	for (size_t i = 0; i < LSK_GROUPS_MAX; i++) {
		const struct lsk_option *option = command->groups[i].options;

		*group = &command->groups[i];
		for (; option && (option->name || option->letter); option++) {
			if (!index--)
				return option;
		}
		if (i == 0 && command->formats && !index--)
			return &format_option;
	}
	return index ? NULL : &help_option;
}

static bool names_have(const char *names, const char *name)
{
	g_auto(GStrv) list = g_strsplit(names, " ", 0);

	return name && g_strv_contains((const char *const *)list, name);
}

const char *lsk_cmdline_has(const struct lsk_cmdline *cmdline, const char *names)
{
	lsk_vec_for_each(given, &cmdline->given) {
		if (names_have(names, given->option->name))
			return given->name;
	}
	return NULL;
}

const char *lsk_cmdline_has_any(const struct lsk_cmdline *cmdline, const struct lsk_option *options)
{
	lsk_vec_for_each(given, &cmdline->given) {
		for (const struct lsk_option *option = options; option->name || option->letter;
		     option++) {
			if (given->option == option)
				return given->name;
		}
	}
	return NULL;
}

/* What getopt_long() needs. */
struct syntax {
	GString *letters;
	LSK_VEC(struct option) names;
	size_t by_letter[FIRST_LONG];
};

static void syntax_init(struct syntax *syntax, const struct lsk_subcommand *command)
{
	const struct lsk_option_group *group;
	const struct lsk_option *option;

	*syntax = (struct syntax){ .letters = g_string_new(command->runs_workload ? "+:" : ":") };
	for (size_t i = 0; (option = lsk_command_option(command, i, &group)); i++) {
		int has_value = option->value ? required_argument : no_argument;

		if (option->flags & LSK_OPTIONAL)
			has_value = optional_argument;
		if (option->name)
			lsk_vec_push(&syntax->names, (struct option){ option->name, has_value, NULL,
								      FIRST_LONG + i });
		if (option->letter) {
			syntax->by_letter[(unsigned char)option->letter] = i;
			g_string_append_printf(syntax->letters, "%c%s%s", option->letter,
					       option->value ? ":" : "",
					       has_value == optional_argument ? ":" : "");
		}
	}
	lsk_vec_push(&syntax->names, (struct option){ 0 });
}

/* @result is the ':' or the '?' with which getopt_long() has refused an option. */
static int option_refuse(int result, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *name = optopt && optopt < FIRST_LONG ? letter : argv[optind - 1];

	if (result == ':')
		return lsk_fail(LSK_ERR_USAGE, "%s needs a value; see 'lowskid %s --help'", name,
				argv[0]);
	return lsk_fail(LSK_ERR_USAGE, "%s has no option '%s'; see 'lowskid %s --help'", argv[0],
			name, argv[0]);
}

/*
 * getopt_long() takes any unique prefix for the whole name. That would turn an option of another
 * command into a different one of this command, such as --time into --times.
 */
static int spelling_check(const struct lsk_given *given, char **argv)
{
	bool value_stands_apart = optarg == argv[optind - 1];
	const char *word = argv[optind - 1 - value_stands_apart];
	int length = strcspn(word, "=");

	if (length == (int)strlen(given->name))
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "%s has no option '%.*s'; if you mean %s, write it in full",
			argv[0], length, word, given->name);
}

static int format_take(struct lsk_cmdline *cmdline, const struct lsk_given *given)
{
	const char *names[LSK_OUTPUT_FORMATS];
	const struct lsk_option choice = { LSK_CHOICE(struct lsk_cmdline, format, names) };
	struct lsk_given chosen = *given;

	lsk_command_formats(cmdline->command, names);
	chosen.option = &choice;
	return lsk_take_choice(&chosen, &cmdline->format);
}

static int given_take(struct lsk_cmdline *cmdline, const struct lsk_given *given,
		      size_t group_offset)
{
	const struct lsk_option *option = given->option;

	lsk_vec_for_each(earlier, &cmdline->given) {
		if (earlier->option != option || option->flags & (LSK_REPEATS | LSK_LAST_WINS))
			continue;
		if (g_strcmp0(earlier->text, given->text) != 0)
			return lsk_fail(LSK_ERR_USAGE,
					"%s is given as '%s' and as '%s'; give it once",
					given->name, earlier->text ?: "", given->text ?: "");
	}
	lsk_vec_push(&cmdline->given, *given);
	cmdline->wants_help = option == &help_option;
	if (option == &format_option)
		return format_take(cmdline, given);
	if (!option->take)
		return 0;
	return option->take(given, (char *)cmdline->request + group_offset + option->offset);
}

static int options_take(struct lsk_cmdline *cmdline, const struct syntax *syntax, int argc,
			char **argv)
{
	int err = 0;

	for (optind = 0; !err && !cmdline->wants_help;) {
		int result =
			getopt_long(argc, argv, syntax->letters->str, syntax->names.items, NULL);
		struct lsk_given given = { .text = optarg };
		const struct lsk_option_group *group;

		if (result == -1)
			break;
		if (result == ':' || result == '?')
			return option_refuse(result, argv);
		if (result < FIRST_LONG) {
			given.option = lsk_command_option(cmdline->command,
							  syntax->by_letter[result], &group);
			snprintf(given.name, sizeof(given.name), "-%c", result);
		} else {
			given.option =
				lsk_command_option(cmdline->command, result - FIRST_LONG, &group);
			snprintf(given.name, sizeof(given.name), "--%s", given.option->name);
			err = spelling_check(&given, argv);
		}
		if (!err)
			err = given_take(cmdline, &given, group->offset);
	}
	return err;
}

static bool is_overridden(const struct lsk_cmdline *cmdline, const struct lsk_given *given)
{
	lsk_vec_for_each(later, &cmdline->given) {
		if (later > given && later->option == given->option)
			return true;
	}
	return false;
}

static int given_check(const struct lsk_cmdline *cmdline, const struct lsk_given *given)
{
	const struct lsk_option *option = given->option;
	const char *excluded = option->excludes ? lsk_cmdline_has(cmdline, option->excludes) : NULL;
	uint64_t number;

	if (excluded)
		return lsk_fail(LSK_ERR_USAGE, "give %s or %s, not both", given->name, excluded);
	if (option->needs && !lsk_cmdline_has(cmdline, option->needs)) {
		g_autoptr(GString) needs = g_string_new(option->needs);

		g_string_replace(needs, " ", " or --", 0);
		return lsk_fail(LSK_ERR_USAGE, "%s goes with --%s", given->name, needs->str);
	}
	if (option->flags & LSK_TEXT_ONLY && cmdline->format != LSK_OUTPUT_TEXT &&
	    !is_overridden(cmdline, given) && lsk_text_to_u64(given->text, &number) && number)
		return lsk_fail(LSK_ERR_USAGE, "%s is for text, and the other formats are complete",
				given->name);
	return 0;
}

int lsk_cmdline_parse(struct lsk_cmdline *cmdline, const struct lsk_subcommand *command, int argc,
		      char **argv)
{
	struct syntax syntax;
	int err;

	*cmdline = (struct lsk_cmdline){
		.command = command,
		.request = g_memdup2(command->defaults, command->request_size),
		.format = command->formats ? __builtin_ctz(command->formats) : LSK_OUTPUT_TEXT,
	};
	syntax_init(&syntax, command);
	err = options_take(cmdline, &syntax, argc, argv);
	g_string_free(syntax.letters, TRUE);
	lsk_vec_free(&syntax.names);

	cmdline->arguments = argv + optind;
	cmdline->nr_arguments = argc - optind;
	for (size_t i = 0; i < cmdline->given.count && !err && !cmdline->wants_help; i++)
		err = given_check(cmdline, &cmdline->given.items[i]);
	return err;
}

void lsk_cmdline_free(struct lsk_cmdline *cmdline)
{
	lsk_vec_free(&cmdline->given);
	g_free(cmdline->request);
}
