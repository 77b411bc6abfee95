/* SPDX-License-Identifier: GPL-2.0 */
/* A stream's samples, mappings, tasks and losses as a perf.data file. */
#ifndef LSK_COMMANDS_EXPORT_RENDER_PERF_H
#define LSK_COMMANDS_EXPORT_RENDER_PERF_H

#include <stdio.h>

#include "query/reader.h"

/* It reads the stream twice, since the header has the size and @out may be a pipe. */
void lsk_perf_data_print(struct lsk_reader *reader, FILE *out);
/* The capture's kernel symbols, for perf's --kallsyms. */
void lsk_kallsyms_print(struct lsk_stream *stream, FILE *out);

#endif
