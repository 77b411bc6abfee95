/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a command's options. */
#ifndef LSK_CLI_OPTIONS_H
#define LSK_CLI_OPTIONS_H

#include <getopt.h>
#include <stdint.h>

#define LSK_OPTION_NOT_MINE 1
#define LSK_HELP_GIVEN	    1

struct lsk_syntax {
	const char *usage; /* For -h. */
	/* For getopt_long(). They begin with ":", or with "+:" if a command to run may follow. */
	const char *letters;
	const struct option *options;
	/* Takes one option, with optarg. For one that it does not know, LSK_OPTION_NOT_MINE. */
	int (*take)(void *context, int option);
};

/* 0, an error, or LSK_HELP_GIVEN. The arguments that are left begin at optind. */
int lsk_options_parse(const struct lsk_syntax *syntax, void *context, int argc, char **argv);

/* Each reads @text as the value of the option @name. */
int lsk_option_number(const char *name, const char *text, uint64_t least, uint64_t most,
		      uint64_t *value);
int lsk_option_duration(const char *name, const char *text, uint64_t *ns);

#endif
