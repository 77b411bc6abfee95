// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

static int option_refuse(int option, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *word = argv[optind - 1];
	const char *name = optopt && strncmp(word, "--", 2) != 0 ? letter : word;

	if (option == ':')
		return lsk_fail(LSK_ERR_USAGE, "%s needs a value; see 'lowskid %s --help'", name,
				argv[0]);
	return lsk_fail(LSK_ERR_USAGE, "%s has no option '%s'; see 'lowskid %s --help'", argv[0],
			name, argv[0]);
}

/*
 * getopt_long() takes any unique prefix for the whole name. That would turn an option of another
 * command into a different one of this command, such as --time into --times.
 */
static int spelling_check(const struct option *option, char **argv)
{
	bool value_stands_apart = optarg == argv[optind - 1];
	const char *word = argv[optind - 1 - value_stands_apart];
	int length = strcspn(word, "=");

	if (length == (int)(strlen("--") + strlen(option->name)))
		return 0;
	return lsk_fail(LSK_ERR_USAGE,
			"%s has no option '%.*s'; if you mean --%s, write it in full", argv[0],
			length, word, option->name);
}

int lsk_options_parse(const struct lsk_syntax *syntax, void *context, int argc, char **argv)
{
	for (;;) {
		int index = -1;
		int option = getopt_long(argc, argv, syntax->letters, syntax->options, &index);
		int err;

		if (option == -1)
			return 0;
		if (index >= 0 && spelling_check(&syntax->options[index], argv))
			return LSK_ERR_USAGE;
		if (option == 'h') {
			fputs(syntax->usage, stdout);
			return LSK_HELP_GIVEN;
		}
		err = syntax->take(context, option);
		if (err == LSK_OPTION_NOT_MINE)
			return option_refuse(option, argv);
		if (err)
			return err;
	}
}

int lsk_option_number(const char *name, const char *text, uint64_t least, uint64_t most,
		      uint64_t *value)
{
	if (lsk_text_to_u64(text, value) && *value >= least && *value <= most)
		return 0;
	return lsk_fail(LSK_ERR_USAGE,
			"%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
			least, most, text);
}

int lsk_option_duration(const char *name, const char *text, uint64_t *ns)
{
	if (lsk_text_to_ns(text, ns))
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "%s takes a time with its unit, such as 50us, not '%s'",
			name, text);
}
