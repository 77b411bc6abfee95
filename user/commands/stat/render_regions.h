/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LSK_COMMANDS_STAT_RENDER_REGIONS_H
#define LSK_COMMANDS_STAT_RENDER_REGIONS_H

#include "commands/stat/regions.h"
#include "pmu/cores.h"
#include "render/table.h"

void lsk_regions_print(const struct lsk_regions *regions, const struct lsk_cores *cores,
		       bool emulated, enum lsk_output_format format, FILE *out);

#endif
