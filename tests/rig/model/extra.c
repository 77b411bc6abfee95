// SPDX-License-Identifier: GPL-2.0
/* The MSRs beside EVTSEL that choose what an offcore, front-end or load-latency event counts. */

#include "model.h"

#define REQUEST_LOAD   BIT(0)
#define REQUEST_STORE  BIT(1)
#define REQUEST_FETCH  BIT(2)
#define RESPONSE_ANY   BIT(16)
#define RESPONSE_L3    BITS(21, 18)
#define RESPONSE_DRAM  BIT(26)
#define SNOOP_NOT_HITM BITS(35, 31)
#define SNOOP_HITM     BIT(36)

#define FRONTEND_SELECT(value) ((value)&0xff)
#define FRONTEND_CYCLES(value) ((value) >> 8 & 0xfff)

enum {
	FRONTEND_LATENCY = 0x06,
	FRONTEND_MICROCODE = 0x08,
	FRONTEND_L1I_MISS = 0x12,
	FRONTEND_L2_MISS = 0x13,
};

/* An access counts if both its request and its response are chosen. */
static uint64_t offcore_signals(uint64_t value)
{
	bool any = value & RESPONSE_ANY;
	uint64_t requests = 0, responses = 0;

	if (value & REQUEST_LOAD)
		requests |= LSK_SET_LOADS;
	if (value & REQUEST_STORE)
		requests |= LSK_SET_STORES;
	if (value & REQUEST_FETCH)
		requests |= BITS(LSK_FETCH_DRAM, LSK_FETCH_L1);

	if (any || (value & RESPONSE_L3 && value & SNOOP_NOT_HITM))
		responses |= BIT(LSK_LOAD_L3) | BIT(LSK_STORE_L3) | BIT(LSK_FETCH_L3);
	if (any || (value & RESPONSE_L3 && value & SNOOP_HITM))
		responses |= BIT(LSK_LOAD_HITM);
	if (any || value & RESPONSE_DRAM)
		responses |= BIT(LSK_LOAD_DRAM) | BIT(LSK_STORE_DRAM) | BIT(LSK_FETCH_DRAM);
	return requests & responses;
}

static uint64_t frontend_signals(uint64_t value)
{
	uint64_t signals = 0;

	switch (FRONTEND_SELECT(value)) {
	case FRONTEND_LATENCY:
		for (int level = LSK_L2; level <= LSK_DRAM; level++)
			if (lsk_core_fetch_stall(level) >= FRONTEND_CYCLES(value))
				signals |= BIT(LSK_FETCH_L1 + level);
		return signals;
	case FRONTEND_MICROCODE:
		return BIT(LSK_UOPS_MICROCODE);
	case FRONTEND_L1I_MISS:
		return BITS(LSK_FETCH_DRAM, LSK_FETCH_L2);
	case FRONTEND_L2_MISS:
		return BITS(LSK_FETCH_DRAM, LSK_FETCH_L3);
	default:
		return 0;
	}
}

/* Those of an event's signals that its extra MSR, if it has one, lets through. */
uint64_t lsk_extra_signals(const struct lsk_cpu *cpu, const struct lsk_event *event)
{
	if (event->flags & LSK_EVENT_OFFCORE_0)
		return event->signals & offcore_signals(cpu->extra.offcore[0]);
	if (event->flags & LSK_EVENT_OFFCORE_1)
		return event->signals & offcore_signals(cpu->extra.offcore[1]);
	if (event->flags & LSK_EVENT_FRONTEND)
		return event->signals & frontend_signals(cpu->extra.frontend);
	return event->signals;
}

static uint64_t first_offcore_bits(const struct lsk_profile *profile)
{
	return profile->offcore_bits[0];
}

static uint64_t second_offcore_bits(const struct lsk_profile *profile)
{
	return profile->offcore_bits[1] ?: profile->offcore_bits[0];
}

static unsigned int snoop_count(const struct lsk_profile *profile)
{
	return profile->snoop_msrs ? 2 : 0;
}

static unsigned int frontend_count(const struct lsk_profile *profile)
{
	return profile->frontend_bits ? 1 : 0;
}

static uint64_t frontend_bits(const struct lsk_profile *profile)
{
	return profile->frontend_bits;
}

/* clang-format off */
const struct lsk_msr lsk_extra_msrs[] = {
	{ "OFFCORE_RSP0", 0x1a6, LSK_STORED_IN(extra.offcore[0]), .reconfigures = true,
	  .bits_of = first_offcore_bits },
	{ "OFFCORE_RSP1", 0x1a7, LSK_STORED_IN(extra.offcore[1]), .reconfigures = true,
	  .bits_of = second_offcore_bits },
	{ "SNOOP_RSP", 0x1328, LSK_STORED_IN(extra.snoop), .count = snoop_count, .bits = ~0ULL },
	{ "PEBS_LD_LAT", 0x3f6, LSK_STORED_IN(extra.latency_threshold), .bits = BITS(15, 0) },
	{ "PEBS_FRONTEND", 0x3f7, LSK_STORED_IN(extra.frontend), .count = frontend_count,
	  .reconfigures = true, .bits_of = frontend_bits },
	{ 0 }
};
/* clang-format on */
