/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'selftest'. */
#ifndef LSK_COMMANDS_SELFTEST_RENDER_H
#define LSK_COMMANDS_SELFTEST_RENDER_H

#include "commands/selftest/selftest.h"
#include "render/table.h"

/* CSV is one table: the overhead if that was wanted, and else the checks. */
void lsk_selftest_print(const struct lsk_selftest *test, enum lsk_output_format format);

#endif
