/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'use'. */
#ifndef LSK_COMMANDS_USE_RENDER_H
#define LSK_COMMANDS_USE_RENDER_H

#include "commands/use/usage.h"
#include "render/table.h"

/* Whether a table for people has a row for it: idle devices and single CPUs have none. */
bool lsk_usage_is_shown(const struct lsk_use *use, const struct lsk_usage *usage);

/* These two are newly allocated. */
char *lsk_usage_title(const struct lsk_usage *usage);
char *lsk_use_verdict(const struct lsk_use *use, bool with_advice);

void lsk_use_print(const struct lsk_use *use, enum lsk_output_format format, FILE *out);

#endif
