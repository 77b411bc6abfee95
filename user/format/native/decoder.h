/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the records of one ring, or of the sideband, to events. It takes two steps: scanning checks
 * a record and finds its events' times, and decoding, in time order, fills them in.
 */
#ifndef LSK_FORMAT_NATIVE_DECODER_H
#define LSK_FORMAT_NATIVE_DECODER_H

#include "format/event.h"
#include "format/hardware/lbr.h"
#include "format/reorder.h"

struct lsk_decoder {
	const struct lsk_description *description;
	struct lsk_described_cpu cpu;
	int event_of_slot[UINT8_MAX + 1]; /* -1 for none. */
	uint64_t precise_slots;
	int leader_slot; /* Of the event whose samples carry counters, or -1. */
	unsigned int mask;

	uint32_t running_pid;
	uint32_t running_tid;
	uint64_t registers[LSK_REGS];
	struct lsk_user_snapshot snapshot;
	struct lsk_branch branches[LSK_LBR_MAX];

	/* The last sample's counters, while the next sample may follow on from them. */
	struct {
		bool is_valid;
		uint32_t tid;
		uint64_t time;
		struct lsk_readings readings;
	} last;
	struct lsk_rises rises;
};

/* @cpu is -1 for the sideband. @mask has a bit for each type of event that is wanted. */
void lsk_decoder_init(struct lsk_decoder *decoder, const struct lsk_description *description,
		      int cpu, unsigned int mask);
/* Adds the events of @record, whose words are all there. Returns whether it is well formed. */
bool lsk_decoder_scan(const struct lsk_decoder *decoder, const struct lsk_record *record,
		      struct lsk_block *block, struct lsk_reorder *reorder);
void lsk_decoder_decode(struct lsk_decoder *decoder, const struct lsk_pending *pending,
			struct lsk_event *event);

#endif
