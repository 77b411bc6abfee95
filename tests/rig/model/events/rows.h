/* SPDX-License-Identifier: GPL-2.0 */
/* The shorthand in which the tables of events are written. */
#ifndef LSK_MODEL_EVENT_ROWS_H
#define LSK_MODEL_EVENT_ROWS_H

#include <stddef.h>

#include "events/events.h"
#include "signals.h"

#define EDGE	  BIT(18)
#define INVERT	  BIT(23)
#define CMASK(n)  ((n) << 24)
#define UMASK2(n) ((uint64_t)(n) << 40)

#define ANY 0x3ff
#define LOW 0x0f

#define COUNT(set)  .signals = (set)
#define CYCLES(set) .signals = (set), .cycles = 1
#define FLAG(name)  .flags = LSK_EVENT_##name

#define S(name)		  BIT(LSK_##name)
#define FROM(first, last) BITS(LSK_##last, LSK_##first)

#define L3_MISSES    (S(LOAD_DRAM) | S(STORE_DRAM) | S(FETCH_DRAM))
#define L2_MISSES    (S(LOAD_L3) | S(LOAD_HITM) | S(STORE_L3) | S(FETCH_L3) | L3_MISSES)
#define L1_MISSES    (FROM(LOAD_L2, LOAD_HITM) | FROM(STORE_L2, STORE_DRAM))
#define FETCH_MISSES FROM(FETCH_L2, FETCH_DRAM)
#define ISSUED	     (S(RETIRING) | S(BAD_UOPS))
#define STALLS	     (LSK_SET_SLOTS & ~ISSUED)
#define CONDITIONAL  (S(COND_TAKEN) | S(COND_NOT_TAKEN))
#define CALLS	     (S(CALL) | S(CALL_INDIRECT))
#define INDIRECT     (S(JUMP_INDIRECT) | S(CALL_INDIRECT))

/* The mispredictions among a set of branches. */
#define WRONG(branches) ((branches) << (LSK_WRONG_NOT_TAKEN - LSK_COND_NOT_TAKEN))

/* The crystal runs at a hundredth of the core's rate. */
#define CRYSTAL_CYCLES .signals = LSK_SET_SLOTS, .cycles = 100

#endif
