/* SPDX-License-Identifier: GPL-2.0 */
/* perf's count of the known loop. */
#ifndef LSK_COMMANDS_SELFTEST_PERF_STAT_H
#define LSK_COMMANDS_SELFTEST_PERF_STAT_H

#include <stdint.h>

/* LSK_ERR_UNSUPPORTED if perf is not installed. */
int lsk_perf_stat_count_instructions(uint64_t iterations, uint64_t *count);

#endif
