/* SPDX-License-Identifier: GPL-2.0 */
/* A profile in pprof's format: gzipped, with names, lines and inlined functions filled in. */
#ifndef LSK_COMMANDS_EXPORT_RENDER_PPROF_H
#define LSK_COMMANDS_EXPORT_RENDER_PPROF_H

#include <stdio.h>

#include "query/profile.h"

int lsk_pprof_print(const struct lsk_profile *profile, FILE *out);

#endif
