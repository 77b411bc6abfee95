/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'diff' for two Top-Down runs. */
#ifndef LSK_COMMANDS_DIFF_RENDER_TOPDOWN_H
#define LSK_COMMANDS_DIFF_RENDER_TOPDOWN_H

#include "commands/diff/topdown.h"
#include "render/table.h"

void lsk_topdown_diff_print(const struct lsk_topdown_diff *diff, enum lsk_output_format format,
			    FILE *out);

#endif
