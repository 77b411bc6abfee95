/* SPDX-License-Identifier: GPL-2.0 */
/* Stopping the hardware's writes to memory when the kernel dies. */
#ifndef LSK_CLAIM_CRASH_H
#define LSK_CLAIM_CRASH_H

#include "state.h"

void lsk_crash_init(void);
void lsk_crash_exit(void);
/* On a CPU whose PMU is claimed from now on, or with NULL once it is given back. */
void lsk_crash_watch(struct lsk_cpu *cpu);
/* False if a crash kernel could start without our knowing. */
bool lsk_crash_is_watched(void);

#endif
