/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Perf map files, in which a process names the code that it makes: "START SIZE NAME" on each line.
 * The recorder adds lines of "# TIME", in hexadecimal, before which those that follow were not there.
 */
#ifndef LSK_SYMBOLS_JIT_PERF_MAP_H
#define LSK_SYMBOLS_JIT_PERF_MAP_H

#include "symbols/jit/table.h"

#define LSK_PERF_MAP_NAME "perf-%u.map"

/* Takes @text. */
void lsk_perf_map_read(struct lsk_jit_table *table, char *text);

#endif
