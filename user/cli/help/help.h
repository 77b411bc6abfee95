/* SPDX-License-Identifier: GPL-2.0 */
/* What is made from a command's declaration: its --help, its man page and its completions. */
#ifndef LSK_CLI_HELP_HELP_H
#define LSK_CLI_HELP_HELP_H

#include "cli/command.h"

/* For these two, a command without a name stands for lowskid itself. */
void lsk_help_print(const struct lsk_subcommand *command, FILE *out);
void lsk_manual_print(const struct lsk_subcommand *command, FILE *out);
/* A line for each word that may follow @previous and begins with @start. */
void lsk_completions_print(const struct lsk_subcommand *command, const char *previous,
			   const char *start, FILE *out);

#endif
