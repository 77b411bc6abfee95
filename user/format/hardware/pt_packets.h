/* SPDX-License-Identifier: GPL-2.0 */
/* Intel PT's packets, as far as they mean something without the code. libipt reads them. */
#ifndef LSK_FORMAT_HARDWARE_PT_PACKETS_H
#define LSK_FORMAT_HARDWARE_PT_PACKETS_H

#include "format/description.h"

/* libipt's enum pt_packet_type, up to PTWRITE. A build may lack its header. */
#define LSK_PT_PACKET_KINDS 27

struct pt_config;

/* A synchronisation point, from its PSB to its PSBEND. */
struct lsk_pt_sync {
	size_t offset;
	size_t size;  /* 0 if it is cut off or malformed. */
	uint64_t tsc; /* Its low 56 bits, or 0 if it has none. */
	bool has_mode;
};

/* @program is what ranges in a program count from. */
struct pt_config lsk_pt_config(const struct lsk_described_trace *trace, uint64_t program,
			       const uint8_t *bytes, size_t size);
/* The first that begins in @bytes. */
bool lsk_pt_sync_find(const uint8_t *bytes, size_t size, struct lsk_pt_sync *sync);

/* What is no packet counts as ppt_invalid, a byte at a time. */
void lsk_pt_packets_count(const uint8_t *bytes, size_t size, uint64_t counts[LSK_PT_PACKET_KINDS]);
/* As the manual and perf have it. Two kinds may share one. */
const char *lsk_pt_packet_name(unsigned int kind);

/*
 * For a decoder that is lost at @offset: a new trace with the same clock, in which nothing ran
 * until the first later branch to an address that @usable accepts. From byte *@kept of it on, it
 * ends as @bytes does. NULL if there is no such branch.
 */
uint8_t *lsk_pt_skip(const uint8_t *bytes, size_t *size, size_t offset, size_t *kept,
		     bool (*usable)(void *context, uint64_t address), void *context);

/* The whole TSC that is nearest to @near and has these low bits. */
static inline uint64_t lsk_pt_tsc_widen(uint64_t low, uint64_t near)
{
	return near + ((int64_t)((low - near) << 8) >> 8);
}

/* A packet's time in the file's ticks. */
static inline uint64_t lsk_pt_time(const struct lsk_described_trace *trace, uint64_t tsc,
				   uint64_t near)
{
	if (!trace->time_mult)
		return lsk_pt_tsc_widen(tsc, near);
	return trace->time_zero +
	       (uint64_t)((__uint128_t)tsc * trace->time_mult >> trace->time_shift);
}

#endif
