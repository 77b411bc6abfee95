/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LSK_COMMANDS_ANNOTATE_RENDER_H
#define LSK_COMMANDS_ANNOTATE_RENDER_H

#include "commands/annotate/annotate.h"
#include "render/table.h"

/* Prints the functions that have been filled. Unless @whole, text folds the code that did not run. */
void lsk_annotation_print(const struct lsk_annotation *annotation, enum lsk_output_format format,
			  bool whole, FILE *out);

#endif
