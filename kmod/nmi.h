/* SPDX-License-Identifier: GPL-2.0 */
/* The two NMI handlers. */
#ifndef LSK_NMI_H
#define LSK_NMI_H

#include "capture.h"

int lsk_nmi_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_nmi_exit(struct lsk_capture *capture);
/* On the CPU itself: an NMI that finds nothing to do may soon come, and is ours. */
void lsk_nmi_expect_late(struct lsk_cpu *cpu);

#endif
