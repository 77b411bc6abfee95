// SPDX-License-Identifier: GPL-2.0
/*
 * KVM switches the PMU at VM entry from perf's view of it, in which PEBS is off. Ours would stay
 * on and write through the guest's page tables into the guest's memory. Nothing exported says
 * whether a guest runs, so a probe on kvm_entry ends PEBS on its CPU just before one does.
 */
#include "pmu/vm.h"

#include <linux/module.h>

#include "cpu.h"
#include "events/tracepoint.h"
#include "intel/pmu.h"

#define TRACEPOINT_NAME	   "kvm_entry"
#define MEDIATED_PARAMETER "enable_mediated_pmu"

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

/* As in /sys/module. The reference that it returns keeps the module from being freed. */
static struct kobject *module_find(const char *name)
{
	return kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
}

static bool module_is_loaded(const char *name)
{
	struct kobject *found = module_find(name);

	kobject_put(found);
	return found;
}

static bool module_is_mediating(const char *name)
{
	struct kobject *found = module_find(name);
	const struct module *module;
	bool mediating;
	unsigned int i;

	if (!found)
		return false;
	module = container_of(found, struct module_kobject, kobj)->mod;
	/* The parameters of built-in code are out of reach. */
	mediating = !module;
	for (i = 0; module && i < module->num_kp; i++) {
		if (module->kp[i].ops == &param_ops_bool &&
		    !strcmp(module->kp[i].name, MEDIATED_PARAMETER))
			mediating = *(const bool *)module->kp[i].arg;
	}
	kobject_put(found);
	return mediating;
}

bool lsk_vm_pmu_is_mediated(void)
{
	return IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU) &&
	       module_is_mediating(boot_cpu_data.x86_vendor == X86_VENDOR_AMD ? "kvm_amd" :
										"kvm_intel");
}

/* These give no warning before they enter a guest. */
static const char *hypervisor_obstacle(const struct lsk_config *config)
{
	if (config->needs_pebs && module_is_loaded("vboxdrv"))
		return "vboxdrv is loaded, and precise sampling could corrupt its guests; unload it, or leave out :p";
	if (config->needs_pebs && module_is_loaded("vmmon"))
		return "vmmon is loaded, and precise sampling could corrupt its guests; unload it, or leave out :p";
	return NULL;
}

bool lsk_vm_forbids(const struct lsk_capture *capture)
{
	return hypervisor_obstacle(capture->config) ||
	       (capture->config->needs_pmu && !capture->has_placeholders &&
		lsk_vm_pmu_is_mediated());
}

int lsk_vm_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	const char *obstacle = hypervisor_obstacle(capture->config);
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
