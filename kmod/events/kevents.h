/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupts, switches and the kernel's other doings, as records. */
#ifndef LSK_EVENTS_KEVENTS_H
#define LSK_EVENTS_KEVENTS_H

#include "state.h"

int lsk_kevents_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_kevents_exit(struct lsk_capture *capture);

/* These run with interrupts off. A switch is recorded while the CPU still has the old ids. */
void lsk_kevents_start(struct lsk_cpu *cpu);
void lsk_kevents_running(struct lsk_cpu *cpu);
void lsk_kevents_switch(struct lsk_cpu *cpu, bool preempted, unsigned int prev_state, u64 next_ids);

#endif
