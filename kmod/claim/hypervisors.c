// SPDX-License-Identifier: GPL-2.0
#include "claim/hypervisors.h"

#define MEDIATED_PARAMETER "enable_mediated_pmu"

#define UNANNOUNCED(name)                                                                                       \
	{                                                                                                       \
		name, name                                                                                      \
			" is loaded, and precise sampling could corrupt its guests; unload it, or leave out :p" \
	}

/* These give no warning before they enter a guest. */
static const struct {
	const char *name;
	const char *refusal;
} unannounced[] = { UNANNOUNCED("vboxdrv"), UNANNOUNCED("vmmon") };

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

bool lsk_kvm_pmu_is_mediated(void)
{
	return IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU) &&
	       module_is_mediating(boot_cpu_data.x86_vendor == X86_VENDOR_AMD ? "kvm_amd" :
										"kvm_intel");
}

const char *lsk_hypervisors_obstacle(const struct lsk_config *config)
{
	size_t i;

	for (i = 0; config->needs_pebs && i < ARRAY_SIZE(unannounced); i++) {
		if (module_is_loaded(unannounced[i].name))
			return unannounced[i].refusal;
	}
	return NULL;
}

bool lsk_hypervisor_forbids(const struct lsk_capture *capture, const struct module *module,
			    enum module_state state)
{
	size_t i;

	/* KVM's parameters are final only once its init has run. */
	if (state == MODULE_STATE_LIVE)
		return capture->config->needs_pmu && !capture->has_placeholders &&
		       lsk_kvm_pmu_is_mediated();
	if (state != MODULE_STATE_COMING || !capture->config->needs_pebs)
		return false;
	for (i = 0; i < ARRAY_SIZE(unannounced); i++) {
		if (!strcmp(module->name, unannounced[i].name))
			return true;
	}
	return false;
}
