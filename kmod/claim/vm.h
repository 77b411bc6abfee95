/* SPDX-License-Identifier: GPL-2.0 */
/* Ends PEBS on a CPU before a virtual machine runs there. */
#ifndef LSK_CLAIM_VM_H
#define LSK_CLAIM_VM_H

#include "state.h"

int lsk_vm_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_vm_exit(struct lsk_capture *capture);

#endif
