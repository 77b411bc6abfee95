/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'diff' for two Top-Down runs. */
#ifndef LSK_OUTPUT_TOPDOWN_DIFF_H
#define LSK_OUTPUT_TOPDOWN_DIFF_H

#include "analysis/topdown_diff.h"
#include "output/table.h"

void lsk_topdown_diff_print(const struct lsk_topdown_diff *diff, enum lsk_table_format format,
			    FILE *out);

#endif
