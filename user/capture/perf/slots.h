/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps what an earlier Top-Down run has left in a CPU out of a command's counts. */
#ifndef LSK_CAPTURE_PERF_SLOTS_H
#define LSK_CAPTURE_PERF_SLOTS_H

#include "capture/perf/events/evlist.h"

/* Before the command's exec. A child runs for a moment on each CPU that the command may use. */
void lsk_perf_slots_clear(const struct lsk_perf_evlist *list);

#endif
