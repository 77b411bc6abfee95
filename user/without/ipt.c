// SPDX-License-Identifier: GPL-2.0
/* Without libipt, a trace has no packets. What would record or decode one refuses before this. */
#include "format/hardware/pt_packets.h"
#include "pt/walker.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool lsk_pt_sync_find(const uint8_t *bytes, size_t size, struct lsk_pt_sync *sync)
{
	return false;
}

void lsk_pt_packets_count(const uint8_t *bytes, size_t size, uint64_t counts[LSK_PT_PACKET_KINDS])
{
}

const char *lsk_pt_packet_name(unsigned int kind)
{
	return "invalid";
}

struct lsk_pt_walker *lsk_pt_walker_new(struct lsk_pt_shared *shared,
					const struct lsk_described_trace *trace)
{
	return NULL;
}

void lsk_pt_walker_free(struct lsk_pt_walker *walker)
{
}

void lsk_pt_walker_run(struct lsk_pt_walker *walker, const struct lsk_segment *segment,
		       struct lsk_pt_walk *walk)
{
}
