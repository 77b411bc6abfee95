/* SPDX-License-Identifier: GPL-2.0 */
/* A capture as a timeline for ui.perfetto.dev, in the Trace Event Format's JSON. */
#ifndef LSK_COMMANDS_EXPORT_RENDER_PERFETTO_H
#define LSK_COMMANDS_EXPORT_RENDER_PERFETTO_H

#include <stdio.h>

#include "query/reader.h"

/* Writes as it reads, in bounded memory. */
int lsk_perfetto_print(struct lsk_reader *reader, FILE *out);

#endif
