// SPDX-License-Identifier: GPL-2.0
/* The events of Golden Cove, in Sapphire Rapids and Alder Lake, and of Redwood Cove. */

#include "events/rows.h"

/* clang-format off */
const struct lsk_event lsk_events_since_spr[] = {
	{ "INST_RETIRED.ANY_P", 0x00c0, ANY, COUNT(S(INSTRUCTIONS)), FLAG(NOT_PRECISE_ON_0) },
	{ "TOPDOWN.BAD_SPEC_SLOTS", 0x04a4, BIT(0), COUNT(LSK_SET_BAD) },
	{ "TOPDOWN.BR_MISPREDICT_SLOTS", 0x08a4, BIT(0), COUNT(LSK_SET_BAD) },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4, ANY, COUNT(LSK_SET_MEMORY) },
	{ "UOPS_ISSUED.ANY", 0x01ae, ANY, COUNT(ISSUED) },
	{ "UOPS_RETIRED.HEAVY", 0x01c2, ANY, COUNT(LSK_SET_HEAVY) },
	{ "UOPS_RETIRED.MS", 0x04c2, ANY, COUNT(S(UOPS_MICROCODE)), FLAG(FRONTEND) },
	{ "INT_MISC.RECOVERY_CYCLES", 0x01ad, ANY, CYCLES(S(BAD_RECOVERY)) },
	{ "INT_MISC.CLEARS_COUNT", 0x01ad | CMASK(1) | EDGE, ANY, COUNT(LSK_SET_WRONG) },
	{ "INT_MISC.UOP_DROPPING", 0x10ad, ANY, COUNT(S(FRONT_DROPPED)) },
	{ "INT_MISC.CLEAR_RESTEER_CYCLES", 0x80ad, ANY, CYCLES(S(FRONT_RESTEER)) },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", 0x019c | CMASK(6), ANY,
	  CYCLES(LSK_SET_STARVED) },
	{ "IDQ.MITE_CYCLES_OK", 0x0479 | CMASK(6), LOW, CYCLES(ISSUED) },
	{ "IDQ.MS_UOPS", 0x2079, LOW, COUNT(S(UOPS_MICROCODE)) },
	{ "ICACHE_DATA.STALL_PERIODS", 0x0480 | CMASK(1) | EDGE, LOW, COUNT(FETCH_MISSES) },
	{ "ARITH.DIV_ACTIVE", 0x09b0 | CMASK(1), ANY, CYCLES(S(CORE_DIVIDER)) },
	{ "EXE_ACTIVITY.EXE_BOUND_0_PORTS", 0x80a6, ANY, CYCLES(S(CORE_EXECUTE)) },
	{ "EXE_ACTIVITY.BOUND_ON_LOADS", 0x21a6 | CMASK(5), ANY, CYCLES(FROM(WAIT_L1, WAIT_DRAM)) },
	{ "MEMORY_ACTIVITY.STALLS_L1D_MISS", 0x0347 | CMASK(3), LOW,
	  CYCLES(FROM(WAIT_L2, WAIT_DRAM)) },
	{ "MEMORY_ACTIVITY.STALLS_L2_MISS", 0x0547 | CMASK(5), LOW,
	  CYCLES(FROM(WAIT_L3, WAIT_DRAM)) },
	{ "MEMORY_ACTIVITY.STALLS_L3_MISS", 0x0947 | CMASK(9), LOW, CYCLES(S(WAIT_DRAM)) },

	{ "CYCLE_ACTIVITY.STALLS_L1D_MISS", 0x0ca3 | CMASK(12), LOW,
	  CYCLES(FROM(WAIT_L2, WAIT_DRAM)) },
	{ "CYCLE_ACTIVITY.STALLS_L2_MISS", 0x05a3 | CMASK(5), LOW,
	  CYCLES(FROM(WAIT_L3, WAIT_DRAM)) },
	{ "CYCLE_ACTIVITY.STALLS_L3_MISS", 0x06a3 | CMASK(6), LOW, CYCLES(S(WAIT_DRAM)) },

	{ "branch-loads as Linux asks for them", 0x04c4, ANY, COUNT(LSK_SET_BRANCHES) },
	{ "branch-load-misses as Linux asks for them", 0x04c5, ANY, COUNT(LSK_SET_WRONG) },

	{ "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4", 0x01cd, ANY & ~BIT(0), COUNT(S(LOAD_SLOW)),
	  FLAG(LOAD_LATENCY) },
	{ "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x02cd, BIT(0), COUNT(LSK_SET_STORES),
	  FLAG(STORE_LATENCY) },
	{ "MEM_UOP_RETIRED.ANY", 0x03e5, ANY, COUNT(LSK_SET_LOADS | LSK_SET_STORES) },
	{ "L2_LINES_IN.ALL", 0x1f25, LOW, COUNT(L2_MISSES) },
	{ "L2_TRANS.L2_WB", 0x4023, LOW, COUNT(S(WRITE_BACK)) },
	{ "offcore response 0", 0x012a, LOW, COUNT(L2_MISSES), FLAG(OFFCORE_0) },
	{ "offcore response 1", 0x012b, LOW, COUNT(L2_MISSES), FLAG(OFFCORE_1) },
	{ 0 }
};

static const struct lsk_event golden[] = {
	{ "FRONTEND_RETIRED.L1I_MISS", 0x01c6, ANY, COUNT(FETCH_MISSES), FLAG(FRONTEND) },
	{ 0 }
};

const struct lsk_event lsk_events_redwood[] = {
	{ "FRONTEND_RETIRED.L1I_MISS", 0x03c6, ANY, COUNT(FETCH_MISSES), FLAG(FRONTEND) },
	{ 0 }
};

const struct lsk_event *const lsk_events_spr[] = {
	golden, lsk_events_since_spr, lsk_events_since_icx, lsk_events_big_core,
	lsk_events_architectural, NULL
};

const struct lsk_event *const lsk_events_gnr[] = {
	lsk_events_redwood, lsk_events_since_spr, lsk_events_since_icx, lsk_events_big_core,
	lsk_events_architectural, NULL
};
/* clang-format on */
