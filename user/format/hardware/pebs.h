/* SPDX-License-Identifier: GPL-2.0 */
/* Raw PEBS records of formats 2 to 6, and architectural ones. */
#ifndef LSK_FORMAT_HARDWARE_PEBS_H
#define LSK_FORMAT_HARDWARE_PEBS_H

#include "format/event.h"
#include "format/hardware/pebs_parts.h"

/* Whether a sound record of a known format lies within the @words at @raw. */
bool lsk_pebs_parse(unsigned int format, const uint64_t *raw, size_t words, struct lsk_pebs *pebs);
/* Fills in the address, memory access and registers. The last go to @registers. */
void lsk_pebs_decode(const struct lsk_described_cpu *cpu, const struct lsk_pebs *pebs,
		     struct lsk_sample *sample, uint64_t registers[LSK_REGS]);
/*
 * Writes @pebs, which was parsed from @raw, to @out without the parts that it now has as NULL, and
 * returns its words. Only the registers and the branches can be left out. Fragments become one,
 * so the record never grows.
 */
size_t lsk_pebs_write(unsigned int format, const uint64_t *raw, const struct lsk_pebs *pebs,
		      uint64_t *out);

#endif
