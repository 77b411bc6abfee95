/* SPDX-License-Identifier: GPL-2.0 */
/* What the registers of an IBS tag mean. */
#ifndef LSK_FORMAT_HARDWARE_IBS_H
#define LSK_FORMAT_HARDWARE_IBS_H

#include "format/event.h"

/* If not, an access tells only whether it missed L1: the rest differs from family to family. */
bool lsk_ibs_knows_sources(const struct lsk_described_cpu *cpu);

/* The sample keeps the pointer. */
void lsk_ibs_op_decode(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op,
		       struct lsk_sample *sample);
/* Whether the op is of a kind that @keep, LSK_IBS_KEEP_*, wants. */
bool lsk_ibs_op_is_kept(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op,
			uint64_t keep);
/*
 * The same for all of the unit's registers as they were read on this machine. It then clears what
 * struct lsk_ibs_op promises to be 0.
 */
bool lsk_ibs_op_filter(struct lsk_ibs_op *op, uint64_t keep, bool wants_memory,
		       uint64_t interrupt_ip);
void lsk_ibs_fetch_decode(const struct lsk_described_cpu *cpu, const struct lsk_ibs_fetch *fetch,
			  struct lsk_sample *sample);

typedef void lsk_ibs_visitor(void *context, const char *name, uint64_t value, bool is_address);

/* Every field of the sample's tag that the hardware calls valid, if it has a tag. */
void lsk_ibs_visit(const struct lsk_sample *sample, lsk_ibs_visitor *visit, void *context);

#endif
