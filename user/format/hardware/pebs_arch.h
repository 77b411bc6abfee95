/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of architectural PEBS records. Use them through pebs.h. */
#ifndef LSK_FORMAT_HARDWARE_PEBS_ARCH_H
#define LSK_FORMAT_HARDWARE_PEBS_ARCH_H

#include "format/hardware/pebs_parts.h"

/* The memory group is that of the older formats, with so many reserved words after the address. */
#define LSK_PEBS_ARCH_MEMORY_GAP 4

bool lsk_pebs_arch_parse(const uint64_t *raw, size_t words, struct lsk_pebs *pebs);
size_t lsk_pebs_arch_write(const uint64_t *raw, const struct lsk_pebs *pebs, uint64_t *out);

#endif
