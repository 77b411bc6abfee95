/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands' option parsers share. They run getopt_long() with "+:" or ":" in front. */
#ifndef LSK_CMD_OPTIONS_H
#define LSK_CMD_OPTIONS_H

#include <getopt.h>
#include <stdint.h>

/* The error for getopt_long()'s '?' or ':'. */
int lsk_option_refuse(int option, char **argv);

/* Each reads @text as the value of the option @name. */
int lsk_option_number(const char *name, const char *text, uint64_t least, uint64_t most,
		      uint64_t *value);
int lsk_option_duration(const char *name, const char *text, uint64_t *ns);

#endif
