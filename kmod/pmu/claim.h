/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the PMU from perf's reach, and giving it back as it was. */
#ifndef LSK_PMU_CLAIM_H
#define LSK_PMU_CLAIM_H

#include "state.h"

int lsk_claim_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_claim_exit(struct lsk_capture *capture);

/* Gives back this CPU's PMU at once, if it is claimed. Interrupts must be off. */
void lsk_claim_abandon(void);

/* Who holds the PMU, or NULL if nobody does. */
const char *lsk_claim_obstacle(void);

#endif
