/* SPDX-License-Identifier: GPL-2.0 */
/* Raw PEBS records of formats 2 to 6, and architectural ones. */
#ifndef LSK_FORMAT_HARDWARE_PEBS_H
#define LSK_FORMAT_HARDWARE_PEBS_H

#include "format/event.h"

/* The parts of one record. The pointers are into it, and NULL for what it lacks. */
struct lsk_pebs {
	size_t words;
	uint64_t ip;
	uint64_t tsc;	   /* 0 in format 2. */
	uint64_t counters; /* In format 2, a snapshot of every counter's overflow. */
	const uint64_t *memory;
	const uint64_t *registers;
	const struct lsk_branch *branches;
	size_t nr_branches;
	const uint64_t *readings; /* The counter group, which readings.h decodes. */
	uint16_t retire_latency;

	/* Only for writing an architectural record again. */
	const uint64_t *basic;
	uint64_t header_bits;
};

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
