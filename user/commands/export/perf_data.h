/* SPDX-License-Identifier: GPL-2.0 */
/* A stream's samples, mappings, tasks and losses as a perf.data file. */
#ifndef LSK_COMMANDS_EXPORT_PERF_DATA_H
#define LSK_COMMANDS_EXPORT_PERF_DATA_H

#include <stdio.h>

#include "query/reader.h"

/* It reads the stream twice, since the header has the size and @out may be a pipe. */
void lsk_perf_data_print(struct lsk_reader *reader, FILE *out);

#endif
