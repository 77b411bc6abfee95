/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the PMU from perf's reach, and giving it back as it was. */
#ifndef LSK_CLAIM_CLAIM_H
#define LSK_CLAIM_CLAIM_H

#include "state.h"

int lsk_claim_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_claim_exit(struct lsk_capture *capture);

/* Who holds the PMU, or NULL if nobody does. */
const char *lsk_claim_obstacle(void);

#endif
