/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the perf map files of the processes that make code at run time into the capture. */
#ifndef LSK_CAPTURE_SIDEBAND_JIT_H
#define LSK_CAPTURE_SIDEBAND_JIT_H

#include "base/containers/map.h"
#include "capture/spool.h"

/* All zeroes is empty. */
struct lsk_jits {
	struct lsk_map by_pid;
};

/* For each mapping that is no file, while the process and its container may still be there. */
void lsk_jits_see(struct lsk_jits *jits, uint32_t pid);
/* A child has its parent's mappings, and may compile more into them. */
void lsk_jits_see_fork(struct lsk_jits *jits, uint32_t parent_pid, uint32_t pid);
/* At the end, when the maps are fullest. Leaves @jits empty. */
void lsk_jits_spool(struct lsk_jits *jits, struct lsk_spool *spool);

#endif
