/* SPDX-License-Identifier: GPL-2.0 */
/* A PEBS record of any format, once it is parsed. */
#ifndef LSK_FORMAT_HARDWARE_PEBS_PARTS_H
#define LSK_FORMAT_HARDWARE_PEBS_PARTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lowskid/record.h>

/* The pointers are into it, and NULL for what it lacks. */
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
};

#endif
