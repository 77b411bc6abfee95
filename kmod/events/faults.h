/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults, with their ends. */
#ifndef LSK_EVENTS_FAULTS_H
#define LSK_EVENTS_FAULTS_H

#include "state.h"

int lsk_faults_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_faults_exit(struct lsk_capture *capture);

#endif
