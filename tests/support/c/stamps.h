/* SPDX-License-Identifier: GPL-2.0 */
/* Stamps and the scheduler's events for a synthetic capture. */
#ifndef LSK_SUPPORT_STAMPS_H
#define LSK_SUPPORT_STAMPS_H

#include "format/stamps/layout.h"
#include "support/c/capture.h"

/* Set @fake and zero the rest. */
struct lsk_fake_stamps {
	struct lsk_fake *fake;
	struct lsk_stamp_encoder encoder;
	uint32_t nr_rings;
};

/* Returns the ring's number. The JSON may use ' for ". */
uint32_t lsk_fake_ring(struct lsk_fake_stamps *stamps, const char *json);
/* @value is a tag's, an arrival's time, a gap's start, or a CPU. */
void lsk_fake_stamp(struct lsk_fake_stamps *stamps, uint32_t ring, enum lsk_stamp_entry_kind kind,
		    unsigned int index, uint64_t tsc, uint64_t id, uint64_t value);
/* Adds a mark, and ends the chunk if it has grown large. */
void lsk_fake_stamps_mark(struct lsk_fake_stamps *stamps, uint64_t tsc);
/* Ends the last chunk, and frees what the stamps hold. */
void lsk_fake_stamps_finish(struct lsk_fake_stamps *stamps);

/* Threads are their own processes here. */
void lsk_fake_running(struct lsk_fake *fake, int cpu, uint64_t tsc, uint32_t tid);
void lsk_fake_switch(struct lsk_fake *fake, int cpu, uint64_t tsc, uint32_t from,
		     enum lsk_switch_reason reason, uint32_t to);
void lsk_fake_wakeup(struct lsk_fake *fake, int cpu, uint64_t tsc, uint32_t waker, uint32_t woken,
		     int woken_cpu);
void lsk_fake_fault(struct lsk_fake *fake, int cpu, uint64_t tsc, uint8_t type, uint32_t arg,
		    uint64_t address);

#endif
