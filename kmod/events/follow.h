/* SPDX-License-Identifier: GPL-2.0 */
/* Follows tasks across switches, forks and execs, and turns the sources on for them. */
#ifndef LSK_EVENTS_FOLLOW_H
#define LSK_EVENTS_FOLLOW_H

#include "state.h"

int lsk_follow_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_follow_exit(struct lsk_capture *capture);

/* Starts recording on this CPU, with interrupts off. */
void lsk_follow_start(struct lsk_cpu *cpu);

#endif
