/* SPDX-License-Identifier: GPL-2.0 */
/* The findings of 'doctor'. */
#ifndef LSK_OUTPUT_CHECKS_H
#define LSK_OUTPUT_CHECKS_H

#include "output/table.h"

/* @checks is an array of { cpu, name, status, detail, fix }, whose text is clean. */
void lsk_checks_print(const json_t *checks, enum lsk_table_format format, FILE *out);

#endif
