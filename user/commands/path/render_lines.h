/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as one line for each branch or instruction, printed as it is decoded. */
#ifndef LSK_COMMANDS_PATH_RENDER_LINES_H
#define LSK_COMMANDS_PATH_RENDER_LINES_H

#include "commands/path/render.h"

struct lsk_path_lines;

struct lsk_path_lines *lsk_path_lines_begin(const struct lsk_path_printer *printer,
					    struct lsk_replay *replay, bool instructions);
/* False once the output has failed. */
bool lsk_path_lines_add(struct lsk_path_lines *lines, const struct lsk_burst *burst);
/* It frees @lines. */
void lsk_path_lines_end(struct lsk_path_lines *lines, const struct lsk_replay_totals *totals);

#endif
