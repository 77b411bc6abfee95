/* SPDX-License-Identifier: GPL-2.0 */
/* The vendors' published events and metrics: Intel's perfmon files, and perf's pmu-events. */
#ifndef LSK_PMU_PERFMON_H
#define LSK_PMU_PERFMON_H

#include "pmu/cores.h"

/*
 * Gives each kind of core a model that adds what @path has to what is built in. Where both have
 * an event or a node, the built-in one stays. A list of one kind of core leaves the others as they
 * are. The models last as long as the program.
 */
int lsk_perfmon_load(struct lsk_cores *cores, const char *path);

#endif
