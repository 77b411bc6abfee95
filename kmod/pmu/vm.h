/* SPDX-License-Identifier: GPL-2.0 */
/* Ends PEBS on a CPU before a virtual machine runs there. */
#ifndef LSK_PMU_VM_H
#define LSK_PMU_VM_H

#include "state.h"

int lsk_vm_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_vm_exit(struct lsk_capture *capture);

/* Whether KVM gives its guests the PMU itself, rewriting every counter as it enters one. */
bool lsk_vm_pmu_is_mediated(void);
/* Whether a hypervisor has been loaded that this configured capture cannot go on beside. */
bool lsk_vm_forbids(const struct lsk_capture *capture);

#endif
