/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's published event and metric files, as in its perfmon repository. */
#ifndef LSK_PMU_PERFMON_H
#define LSK_PMU_PERFMON_H

#include "pmu/cores.h"

/*
 * Gives each kind of core a model that adds what @dir has to what is built in. Where both have
 * an event or a node, the built-in one stays. The models last as long as the program.
 */
int lsk_perfmon_load(struct lsk_cores *cores, const char *dir);

#endif
