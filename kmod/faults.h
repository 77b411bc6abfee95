/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults, with their ends. */
#ifndef LSK_FAULTS_H
#define LSK_FAULTS_H

#include "capture.h"

int lsk_faults_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_faults_exit(struct lsk_capture *capture);

#endif
