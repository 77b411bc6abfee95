// SPDX-License-Identifier: GPL-2.0
/* The events of Zen 3 to Zen 6. */

#include "events/rows.h"

#define HIGH(bits) ((uint64_t)(bits) << 32) /* of an event's 12 */
#define EVEN	   0x15

/* clang-format off */
/* Slots are counted at dispatch, so those lost while a misprediction is undone look starved. */
#define FRONT_END (LSK_SET_FRONT | S(BAD_RECOVERY))
#define L3_HITS	  (S(LOAD_L3) | S(LOAD_HITM) | S(STORE_L3))
#define DRAM_HITS (S(LOAD_DRAM) | S(STORE_DRAM))

static const struct lsk_event both[] = {
	{ "ls_not_halted_cyc", 0x0076, ANY, CYCLES(LSK_SET_SLOTS) },
	{ "ex_ret_instr", 0x00c0, ANY, COUNT(S(INSTRUCTIONS)) },
	{ "ex_ret_ops", 0x00c1, ANY, COUNT(S(RETIRING)) },
	{ "ex_ret_brn", 0x00c2, ANY, COUNT(LSK_SET_BRANCHES) },
	{ "ex_ret_brn_misp", 0x00c3, ANY, COUNT(LSK_SET_WRONG) },
	{ "ex_ret_brn_tkn", 0x00c4, ANY, COUNT(FROM(COND_TAKEN, FAR)) },
	{ "ex_ret_brn_tkn_misp", 0x00c5, ANY, COUNT(FROM(WRONG_TAKEN, WRONG_RETURN)) },
	{ "ex_ret_brn_far", 0x00c6, ANY, COUNT(S(FAR)) },
	{ "ex_ret_near_ret", 0x00c8, ANY, COUNT(S(RETURN)) },
	{ "ex_ret_near_ret_mispred", 0x00c9, ANY, COUNT(S(WRONG_RETURN)) },
	{ "ex_ret_cond", 0x00d1, ANY, COUNT(CONDITIONAL) },
	{ "ex_div_busy", 0x00d3, ANY, CYCLES(S(CORE_DIVIDER)) },
	{ "ls_dispatch.ld_dispatch", 0x0129, ANY, COUNT(LSK_SET_LOADS) },
	{ "ls_dispatch.store_dispatch", 0x0229, ANY, COUNT(LSK_SET_STORES) },
	{ "ls_dmnd_fills_from_sys.dram_io_near", 0x0843, ANY, COUNT(DRAM_HITS) },
	{ "ls_any_fills_from_sys.local_l2", 0x0144, ANY, COUNT(S(LOAD_L2) | S(STORE_L2)) },
	{ "fills from other caches", 0x1644, ANY, COUNT(L3_HITS) },
	{ "ls_any_fills_from_sys.dram_io_all", 0x4844, ANY, COUNT(DRAM_HITS) },
	{ "fills from beyond L2", 0x5e44, ANY, COUNT(L3_HITS | DRAM_HITS) },
	{ "l2_request_g1.all", 0xff60, ANY, COUNT(L1_MISSES | FETCH_MISSES) },
	{ "l2_request_g1.all_dc", 0xe060, ANY, COUNT(L1_MISSES) },
	{ "l2_cache_req_stat.ic_dc_miss_in_l2", 0x0964, ANY, COUNT(L2_MISSES) },
	{ "fp_ret_sse_avx_ops.all", 0xff03, EVEN, COUNT(S(FLOPS)), FLAG(MERGED) },
	{ 0 }
};

static const struct lsk_event zen4[] = {
	{ "de_no_dispatch_per_slot.no_ops_from_frontend", HIGH(1) | 0x01a0, ANY, COUNT(FRONT_END) },
	{ "cycles with no ops from the front end", HIGH(1) | 0x01a0 | CMASK(6), ANY,
	  CYCLES(FRONT_END & ~S(FRONT_TAKEN)) },
	{ "de_no_dispatch_per_slot.backend_stalls", HIGH(1) | 0x1ea0, ANY, COUNT(LSK_SET_BACK) },
	{ "de_src_op_disp.all", 0x07aa, ANY, COUNT(ISSUED) },
	{ "ex_no_retire.not_complete", 0x02d6, ANY, CYCLES(LSK_SET_BACK) },
	{ "ex_no_retire.load_not_complete", 0xa2d6, ANY, CYCLES(FROM(WAIT_L1, WAIT_DRAM)) },
	{ "ex_ret_ucode_ops", HIGH(1) | 0x00c2, ANY, COUNT(S(UOPS_MICROCODE)) },
	{ "fp_ret_sse_avx_ops.all", 0x1f03, EVEN, COUNT(S(FLOPS)), FLAG(MERGED) },
	{ 0 }
};

/* Zen 6 has the same. */
static const struct lsk_event zen5[] = {
	{ "cycles with no ops from the front end", HIGH(1) | 0x01a0 | CMASK(8), ANY,
	  CYCLES(FRONT_END & ~S(FRONT_TAKEN)) },
	{ "l2_request_g1.all", 0xf760, ANY, COUNT(L1_MISSES | FETCH_MISSES) },
	{ "fp_ret_sse_avx_ops.all", 0x0f03, EVEN, COUNT(S(FLOPS)), FLAG(MERGED) },
	{ 0 }
};

const struct lsk_event *const lsk_events_zen3[] = { both, NULL };
const struct lsk_event *const lsk_events_zen4[] = { zen4, both, NULL };
const struct lsk_event *const lsk_events_zen5[] = { zen5, zen4, both, NULL };
/* clang-format on */
