// SPDX-License-Identifier: GPL-2.0
/* The events of Lion Cove and Cougar Cove, where they differ from Redwood Cove's. */

#include "event-rows.h"

/* clang-format off */
static const struct lsk_event both[] = {
	{ "INST_RETIRED.ANY_P", 0x00c0, ANY, COUNT(S(INSTRUCTIONS)) },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4, BIT(3), COUNT(LSK_SET_MEMORY) },
	{ "UOPS_EXECUTED.THREAD", 0x01b1, BIT(3), COUNT(ISSUED) },
	{ "IDQ_BUBBLES.STARVATION_CYCLES", 0x019c | CMASK(8), ANY, CYCLES(LSK_SET_STARVED) },
	{ "IDQ.MITE_UOPS", 0x0479, ANY, COUNT(ISSUED) },
	{ "IDQ.MITE_CYCLES_ANY", 0x0479 | CMASK(1), ANY, CYCLES(ISSUED | S(FRONT_TAKEN)) },
	{ "IDQ.MITE_CYCLES_OK", 0x0479 | CMASK(8), ANY, CYCLES(ISSUED) },
	{ "IDQ.MS_UOPS", 0x2079, ANY, COUNT(S(UOPS_MICROCODE)) },
	{ "ICACHE_DATA.STALLS", 0x0480, ANY, CYCLES(S(FRONT_ICACHE)) },
	{ "ICACHE_DATA.STALL_PERIODS", 0x0480 | CMASK(1) | EDGE, ANY, COUNT(FETCH_MISSES) },
	{ "MEMORY_STALLS.L1", 0x0146, ANY, CYCLES(S(WAIT_L1)) },
	{ "MEMORY_STALLS.L2", 0x0246, ANY, CYCLES(S(WAIT_L2)) },
	{ "MEMORY_STALLS.L3", 0x0446, ANY, CYCLES(S(WAIT_L3)) },
	{ "MEMORY_STALLS.MEM", 0x0846, ANY, CYCLES(S(WAIT_DRAM)) },
	{ "MEM_INST_RETIRED.ANY", 0x87d0, ANY, COUNT(LSK_SET_LOADS | LSK_SET_STORES) },
	{ "MEM_LOAD_RETIRED.L1_HIT", 0x01d1 | UMASK2(1), LOW, COUNT(S(LOAD_L1)) },
	{ "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4", 0x01cd, BITS(9, 2), COUNT(S(LOAD_SLOW)),
	  FLAG(LOAD_LATENCY) },
	{ "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x02cd, BITS(1, 0), COUNT(LSK_SET_STORES),
	  FLAG(STORE_LATENCY) },
	{ "MEM_UOP_RETIRED.ANY", 0x0fe5, ANY, COUNT(LSK_SET_LOADS | LSK_SET_STORES) },
	{ "L1D.REPLACEMENT", 0x0551, ANY, COUNT(L1_MISSES) },
	{ "L2_LINES_IN.ALL", 0x1f25, ANY, COUNT(L2_MISSES) },
	{ 0 }
};

static const struct lsk_event lion[] = {
	{ "BR_INST_RETIRED.COND", 0x11c4 | UMASK2(1), ANY, COUNT(CONDITIONAL) },
	{ "BR_INST_RETIRED.COND_TAKEN", 0x01c4 | UMASK2(1), ANY, COUNT(S(COND_TAKEN)) },
	{ "BR_MISP_RETIRED.COND", 0x11c5 | UMASK2(1), ANY, COUNT(WRONG(CONDITIONAL)) },
	{ "BR_MISP_RETIRED.COND_TAKEN", 0x01c5 | UMASK2(1), ANY, COUNT(S(WRONG_TAKEN)) },
	{ 0 }
};

const struct lsk_event *const lsk_events_lion_cove[] = {
	lion, both, lsk_events_redwood, lsk_events_since_spr, lsk_events_since_icx,
	lsk_events_big_core, lsk_events_architectural, NULL
};

const struct lsk_event *const lsk_events_cougar_cove[] = {
	lsk_events_panther_lake_branches, both, lsk_events_redwood, lsk_events_since_spr,
	lsk_events_since_icx, lsk_events_big_core, lsk_events_architectural, NULL
};
/* clang-format on */
