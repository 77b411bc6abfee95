/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that perf has under other names. */
#ifndef LSK_CLI_PERF_COMMANDS_H
#define LSK_CLI_PERF_COMMANDS_H

#include "base/containers/vec.h"

typedef LSK_VEC(char *) lsk_arguments;

/*
 * Fills @ours with @words, which follow "lowskid", as they are here. NULL follows them. It fails, and
 * says what to use, for a command that has no like.
 */
int lsk_perf_command_translate(lsk_arguments *ours, char **words);

#endif
