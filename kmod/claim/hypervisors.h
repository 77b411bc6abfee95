/* SPDX-License-Identifier: GPL-2.0 */
/* The loaded hypervisors that a capture cannot run beside as usual. All of these may sleep. */
#ifndef LSK_CLAIM_HYPERVISORS_H
#define LSK_CLAIM_HYPERVISORS_H

#include <linux/module.h>

#include "state.h"

/* Whether KVM gives its guests the PMU itself, rewriting every counter as it enters one. */
bool lsk_kvm_pmu_is_mediated(void);
/* Why such a capture cannot start, or NULL. */
const char *lsk_hypervisors_obstacle(const struct lsk_config *config);
/* Whether a configured capture must end, now that this module has come so far in its loading. */
bool lsk_hypervisor_forbids(const struct lsk_capture *capture, const struct module *module,
			    enum module_state state);

#endif
