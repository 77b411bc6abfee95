/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as one line for each branch or instruction, printed as it is decoded. */
#ifndef LSK_COMMANDS_PATH_RENDER_LINES_H
#define LSK_COMMANDS_PATH_RENDER_LINES_H

#include "commands/path/render.h"

struct lsk_path_lines;

struct lsk_path_lines *lsk_path_lines_begin(const struct lsk_path_printer *printer,
					    struct lsk_pt_decoder *decoder, bool instructions);
/* For lsk_path_visit(), with the lines as the context. False once the output has failed. */
bool lsk_path_lines_add(void *context, const struct lsk_pt_slice *slice);
/* It frees @lines. */
void lsk_path_lines_end(struct lsk_path_lines *lines, const struct lsk_pt_totals *totals);

#endif
