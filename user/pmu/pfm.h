/* SPDX-License-Identifier: GPL-2.0 */
/* Event names from libpfm4, for any CPU that it knows and whatever CPU runs this program. */
#ifndef LSK_PMU_PFM_H
#define LSK_PMU_PFM_H

#include <stdbool.h>
#include <stdint.h>

typedef void lsk_name_visitor(void *context, const char *name, const char *about);

/* @pmu is libpfm4's name for the CPU. The mode and enable bits are left in @config. */
bool lsk_pfm_encode(const char *pmu, const char *name, uint64_t *config, uint64_t *extra);
/* Names are in Intel's form, EVENT.UMASK. */
void lsk_pfm_visit(const char *pmu, lsk_name_visitor *visit, void *context);

#endif
