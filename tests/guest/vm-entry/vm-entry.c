// SPDX-License-Identifier: GPL-2.0
/* Software emulation has no VMX, so this stands in for KVM: a write to "enter" fires kvm_entry. */
#include <linux/module.h>
#include <linux/tracepoint.h>

/* This only declares it. DECLARE_TRACE() would add "_tp" to the name on newer kernels. */
DEFINE_EVENT(unused, kvm_entry, TP_PROTO(void *vcpu), TP_ARGS(vcpu));
DEFINE_TRACE(kvm_entry, TP_PROTO(void *vcpu), TP_ARGS(vcpu));

static int enter_set(const char *value, const struct kernel_param *parameter)
{
	local_irq_disable();
	trace_kvm_entry(NULL);
	local_irq_enable();
	return 0;
}

static const struct kernel_param_ops enter_operations = { .set = enter_set };

module_param_cb(enter, &enter_operations, NULL, 0200);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Fires a tracepoint named kvm_entry");
