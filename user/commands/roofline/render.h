/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'roofline'. */
#ifndef LSK_COMMANDS_ROOFLINE_RENDER_H
#define LSK_COMMANDS_ROOFLINE_RENDER_H

#include "commands/roofline/points.h"
#include "render/table.h"

/* Of the first point, newly allocated. */
char *lsk_roofline_verdict(const struct lsk_roofline *roofline, bool with_advice);

/* CSV has the points or, without any, the roofs. */
/* Sentences, newly allocated. The second is NULL, and the JSON null, without the controllers' counters. */
char *lsk_roofline_format_traffic(const struct lsk_roofline *roofline);
char *lsk_roofline_format_measured(const struct lsk_roofline *roofline);
json_t *lsk_roofline_measured_to_json(const struct lsk_roofline *roofline);
void lsk_roofline_print(const struct lsk_roofline *roofline, enum lsk_output_format format,
			FILE *out);

/* One svg element, which is a file by itself and can also stand in an HTML page. */
void lsk_roofline_print_svg(const struct lsk_roofline *roofline, FILE *out);

#endif
