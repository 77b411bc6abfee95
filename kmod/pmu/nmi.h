/* SPDX-License-Identifier: GPL-2.0 */
/* The two NMI handlers. */
#ifndef LSK_PMU_NMI_H
#define LSK_PMU_NMI_H

#include "state.h"

int lsk_nmi_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_nmi_exit(struct lsk_capture *capture);
#endif
