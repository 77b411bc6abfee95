/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LSK_OUTPUT_ANNOTATION_H
#define LSK_OUTPUT_ANNOTATION_H

#include "analysis/annotation.h"
#include "output/table.h"

/* Prints the functions that have been filled. Unless @whole, text folds the code that did not run. */
void lsk_annotation_print(const struct lsk_annotation *annotation, enum lsk_table_format format,
			  bool whole, FILE *out);

#endif
