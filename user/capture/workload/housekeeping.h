/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the tool's own threads off the CPUs that are measured. */
#ifndef LSK_CAPTURE_WORKLOAD_HOUSEKEEPING_H
#define LSK_CAPTURE_WORKLOAD_HOUSEKEEPING_H

#include "capture/target.h"

/*
 * Moves the calling thread, and so the threads that it starts later. Call it after the command is
 * forked, which keeps its own affinity. It fails only if nothing but quiet CPUs is left.
 */
int lsk_housekeeping_enter(const struct lsk_target *target, const struct lsk_cpuset *quiet);

#endif
