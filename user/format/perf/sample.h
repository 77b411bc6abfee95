/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of the kernel's records, whose layout depends on their event's attribute. */
#ifndef LSK_FORMAT_PERF_SAMPLE_H
#define LSK_FORMAT_PERF_SAMPLE_H

#include "format/event.h"
#include "format/perf/header.h"

/* What every record has: a sample at its start, and the others at their end. */
struct lsk_perf_identity {
	unsigned int event;
	uint32_t pid;
	uint32_t tid;
	int cpu;
	uint64_t time; /* 0 if it has none. */
};

/* The counters that a sample read, each of which is a sample of its own event. */
struct lsk_perf_counters {
	const uint64_t *next; /* Its value. */
	size_t left;
	size_t stride;	/* In words. */
	size_t id_word; /* From the value. */
};

struct lsk_perf_sample {
	struct lsk_perf_counters counters;
	uint64_t cookie; /* Of the user frames, if they are deferred. Else 0. */
	/* In the record. */
	struct lsk_cursor raw_data;
	const char *chain;	    /* Its count, or NULL. */
	const char *user_state;	    /* The registers and the stack, */
	const char *user_state_end; /* and what follows them. */

	LSK_VEC(uint64_t) stack;
	LSK_VEC(uint64_t) raw;
	LSK_VEC(struct lsk_branch) branches;
	struct lsk_user_snapshot snapshot;
	struct lsk_user_snapshot registers; /* At the event, in either mode. It has no stack. */
	uint16_t instruction_latency;
	/* All zeroes. gcc clears a sample with "rep stos", which takes longer than a copy. */
	struct lsk_sample blank;
};

/* False if the record is too short, or is a sample of no event in @header. */
bool lsk_perf_identify(const struct lsk_perf_header *header, const struct lsk_perf_record *record,
		       struct lsk_perf_identity *identity);
/*
 * Fills @event's sample, which points into @record and @storage, and for time off the CPU its
 * thread. @record must be aligned. False if it is too short.
 */
bool lsk_perf_sample_decode(struct lsk_perf_sample *storage, const struct perf_event_attr *attr,
			    bool is_off_cpu, const struct lsk_perf_record *record,
			    struct lsk_event *event);
void lsk_perf_sample_free(struct lsk_perf_sample *storage);

/* A 32-bit kernel's addresses get the high bits that mark a 64-bit kernel's. */
static inline uint64_t lsk_perf_kernel_address(uint64_t address)
{
	return address >> 32 ? address : address | 0xffffffff00000000;
}

#endif
