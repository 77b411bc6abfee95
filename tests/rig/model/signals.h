/* SPDX-License-Identifier: GPL-2.0 */
/* What the modelled core tallies. Every event of every CPU is a sum of these. */
#ifndef LSK_MODEL_SIGNALS_H
#define LSK_MODEL_SIGNALS_H

#define BIT(n)	      (1ULL << (n))
#define BITS(hi, lo)  ((~0ULL >> (63 - (hi))) & (~0ULL << (lo)))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

enum lsk_level {
	LSK_L1,
	LSK_L2,
	LSK_L3,
	LSK_DRAM,
	LSK_HITM, /* another CPU's cache, which held the line modified; loads only */
	LSK_LEVELS
};

enum lsk_signal {
	/* Every slot goes to exactly one of these. */
	LSK_RETIRING,
	LSK_BAD_UOPS,
	LSK_BAD_RECOVERY,
	LSK_FRONT_ICACHE,
	LSK_FRONT_RESTEER,
	LSK_FRONT_DROPPED,
	LSK_FRONT_TAKEN,
	LSK_CORE_EXECUTE,
	LSK_CORE_DIVIDER,
	LSK_WAIT_L1,
	LSK_WAIT_L2,
	LSK_WAIT_L3,
	LSK_WAIT_DRAM,
	LSK_WAIT_STORE,

	LSK_INSTRUCTIONS,
	/* What REP instructions would add if they counted once for every 8 bytes. */
	LSK_REP_EXTRA,

	/* The parts of LSK_RETIRING that come from instructions of 2 to 4 uops, and of more. */
	LSK_UOPS_FEW,
	LSK_UOPS_MICROCODE,

	LSK_COND_NOT_TAKEN,
	LSK_COND_TAKEN,
	LSK_JUMP,
	LSK_JUMP_INDIRECT,
	LSK_CALL,
	LSK_CALL_INDIRECT,
	LSK_RETURN,
	LSK_FAR,

	/* Mispredictions, in the order of the branches above. */
	LSK_WRONG_NOT_TAKEN,
	LSK_WRONG_TAKEN,
	LSK_WRONG_JUMP,
	LSK_WRONG_JUMP_INDIRECT,
	LSK_WRONG_CALL,
	LSK_WRONG_CALL_INDIRECT,
	LSK_WRONG_RETURN,
	/* The two parts of LSK_WRONG_TAKEN. */
	LSK_WRONG_BACKWARD,
	LSK_WRONG_FORWARD,

	/* Accesses, by the level that served them. */
	LSK_LOAD_L1,
	LSK_LOAD_L2,
	LSK_LOAD_L3,
	LSK_LOAD_DRAM,
	LSK_LOAD_HITM,
	LSK_STORE_L1,
	LSK_STORE_L2,
	LSK_STORE_L3,
	LSK_STORE_DRAM,
	LSK_FETCH_L1,
	LSK_FETCH_L2,
	LSK_FETCH_L3,
	LSK_FETCH_DRAM,

	/* Loads slower than the load-latency threshold. */
	LSK_LOAD_SLOW,
	LSK_LBR_INSERTS,
	LSK_WRITE_BACK, /* of a line, from L2 */

	/* Arithmetic instructions, where a fused one counts twice, and then their operations. */
	LSK_FP_SCALAR_DOUBLE,
	LSK_FP_SCALAR_SINGLE,
	LSK_FP_128_DOUBLE,
	LSK_FP_128_SINGLE,
	LSK_FP_256_DOUBLE,
	LSK_FP_256_SINGLE,
	LSK_FLOPS,
	LSK_SIGNALS
};

_Static_assert(LSK_SIGNALS <= 64, "a set of signals is one word");

#define LSK_WRONG(branch) ((branch)-LSK_COND_NOT_TAKEN + LSK_WRONG_NOT_TAKEN)

#define LSK_SET_SLOTS BITS(LSK_WAIT_STORE, LSK_RETIRING)
#define LSK_SET_BAD   BITS(LSK_BAD_RECOVERY, LSK_BAD_UOPS)
#define LSK_SET_FRONT BITS(LSK_FRONT_TAKEN, LSK_FRONT_ICACHE)
#define LSK_SET_BACK  BITS(LSK_WAIT_STORE, LSK_CORE_EXECUTE)
/* E cores count the resteer after a misprediction as bad speculation. */
#define LSK_SET_ATOM_BAD   (LSK_SET_BAD | BITS(LSK_FRONT_DROPPED, LSK_FRONT_RESTEER))
#define LSK_SET_ATOM_FRONT (LSK_SET_FRONT & ~LSK_SET_ATOM_BAD)
#define LSK_SET_HEAVY	   BITS(LSK_UOPS_MICROCODE, LSK_UOPS_FEW)
#define LSK_SET_STARVED	   BITS(LSK_FRONT_DROPPED, LSK_FRONT_ICACHE)
#define LSK_SET_MEMORY	   BITS(LSK_WAIT_STORE, LSK_WAIT_L1)
#define LSK_SET_BRANCHES   BITS(LSK_FAR, LSK_COND_NOT_TAKEN)
#define LSK_SET_WRONG	   BITS(LSK_WRONG_RETURN, LSK_WRONG_NOT_TAKEN)
#define LSK_SET_LOADS	   BITS(LSK_LOAD_HITM, LSK_LOAD_L1)
#define LSK_SET_STORES	   BITS(LSK_STORE_DRAM, LSK_STORE_L1)

#endif
