/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the perf maps and the jitdumps of the processes that make code at run time into the capture. */
#ifndef LSK_CAPTURE_SIDEBAND_JIT_H
#define LSK_CAPTURE_SIDEBAND_JIT_H

#include "base/containers/map.h"
#include "capture/sideband/mapping.h"
#include "capture/spool.h"

/* All zeroes is empty. */
struct lsk_jits {
	struct lsk_map by_pid;
	LSK_VEC(uint32_t) watched; /* Those that may write to their maps still. */
	uint64_t polled_ns;
	struct lsk_map dumps;			  /* By process, a descriptor. */
	LSK_VEC(struct lsk_clock_pair) monotonic; /* A jitdump's clock, which NTP steers. */
};

/* For each mapping that is no file, while the process and its container may still be there. */
void lsk_jits_see(struct lsk_jits *jits, uint32_t pid);
void lsk_jits_see_dump(struct lsk_jits *jits, const struct lsk_seen_mapping *mapping);
/* A child has its parent's mappings, and may compile more into them. */
void lsk_jits_see_fork(struct lsk_jits *jits, uint32_t parent_pid, uint32_t pid);
void lsk_jits_see_exit(struct lsk_jits *jits, uint32_t pid);
/* Now and then, from before the first process on. It notes how far the maps have grown. */
void lsk_jits_poll(struct lsk_jits *jits);
/* At the end, when the files are fullest. Leaves @jits empty. */
void lsk_jits_spool(struct lsk_jits *jits, struct lsk_spool *spool);

#endif
