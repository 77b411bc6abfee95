// SPDX-License-Identifier: GPL-2.0
/*
 * KVM switches the PMU at VM entry from perf's view of it, in which PEBS is off. Ours would stay
 * on and write through the guest's page tables into the guest's memory. Nothing exported says
 * whether a guest runs, so a probe on kvm_entry ends PEBS on its CPU just before one does.
 */
#include "claim/vm.h"

#include <linux/module.h>

#include "claim/hypervisors.h"
#include "cpu.h"
#include "events/tracepoint.h"
#include "intel/pmu.h"

#define TRACEPOINT_NAME "kvm_entry"

static struct lsk_capture *guarded;
/* The tracepoint code serialises its notifier's calls, which guards these two. */
static struct tracepoint *attached;
static bool unguarded;

/* The tracepoint's own arguments differ between kernels, and are not needed. */
static void pebs_end(void *data)
{
	struct lsk_capture *capture = data;
	struct lsk_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = capture->cpus[smp_processor_id()];
	if (cpu && cpu->pmu.claimed && cpu->pmu.pebs.slots) {
		/* Also before the start, since a VM exit may load perf's idea of the PEBS MSRs. */
		if (cpu->recording)
			lsk_cpu_pause(cpu);
		lsk_intel_end_pebs(&cpu->pmu);
		if (cpu->recording)
			lsk_cpu_resume(cpu);
	}
	local_irq_restore(flags);
}

static void probe_attach(struct tracepoint *tracepoint)
{
	if (!attached && !tracepoint_probe_register(tracepoint, pebs_end, guarded)) {
		attached = tracepoint;
		return;
	}
	/* The module cannot be kept from loading, so PEBS has to go. */
	unguarded = true;
	on_each_cpu_mask(&guarded->config->cpus, pebs_end, guarded, true);
}

static void probe_detach(void)
{
	tracepoint_probe_unregister(attached, pebs_end, guarded);
	tracepoint_synchronize_unregister();
	attached = NULL;
}

static int module_notify(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING && !strcmp(tracepoint->name, TRACEPOINT_NAME))
			probe_attach(tracepoint);
		else if (state == MODULE_STATE_GOING && tracepoint == attached)
			probe_detach();
	}
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_notify };

int lsk_vm_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	const char *obstacle = lsk_hypervisors_obstacle(capture->config);
	struct tracepoint *built_in;

	if (obstacle)
		return lsk_refuse(extack, -EOPNOTSUPP, obstacle);
	if (!capture->config->needs_pebs)
		return 0;

	guarded = capture;
	unguarded = false;
	built_in = lsk_tracepoint_find(TRACEPOINT_NAME);
	if (built_in)
		probe_attach(built_in);
	/* This also reports the modules that are loaded already. */
	if (!register_tracepoint_module_notifier(&module_notifier) && !READ_ONCE(unguarded))
		return 0;

	lsk_vm_exit(capture);
	return lsk_refuse(extack, -EIO, "cannot watch for VM entries, so PEBS would not be safe");
}

void lsk_vm_exit(struct lsk_capture *capture)
{
	if (!capture->config->needs_pebs)
		return;
	unregister_tracepoint_module_notifier(&module_notifier);
	if (attached)
		probe_detach();
}
