/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'skid'. */
#ifndef LSK_COMMANDS_SKID_RENDER_H
#define LSK_COMMANDS_SKID_RENDER_H

#include "commands/skid/skid.h"
#include "render/table.h"

/* CSV has the distributions, a row for each event and distance. */
void lsk_skids_print(const struct lsk_skid skids[LSK_SKID_LEVELS], enum lsk_skid_loop loop,
		     enum lsk_output_format format, FILE *out);

#endif
