/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'skid'. */
#ifndef LSK_OUTPUT_SKID_H
#define LSK_OUTPUT_SKID_H

#include "output/table.h"
#include "selftest/skid.h"

/* CSV has the distributions, a row for each event and distance. */
void lsk_skid_print(const struct lsk_skid *skids, size_t count, enum lsk_skid_loop loop,
		    bool emulated, enum lsk_table_format format, FILE *out);

#endif
