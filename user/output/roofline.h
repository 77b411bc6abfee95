/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'roofline'. */
#ifndef LSK_OUTPUT_ROOFLINE_H
#define LSK_OUTPUT_ROOFLINE_H

#include "analysis/roofline.h"
#include "output/table.h"

/* Of the first point, newly allocated. */
char *lsk_roofline_verdict(const struct lsk_roofline *roofline);

/* CSV has the points or, without any, the roofs. */
void lsk_roofline_print(const struct lsk_roofline *roofline, enum lsk_table_format format,
			FILE *out);

/* One svg element, which is a file by itself and can also stand in an HTML page. */
void lsk_roofline_print_svg(const struct lsk_roofline *roofline, FILE *out);

#endif
