// SPDX-License-Identifier: GPL-2.0
#include "caps.h"

#include <linux/smp.h>
#include <asm/processor.h>

#include <lowskid/netlink.h>

#include "amd/cpus.h"
#include "intel/cpus.h"

static void caps_find(void *data)
{
	const struct cpuinfo_x86 *info = &cpu_data(smp_processor_id());
	struct lsk_caps *caps = data;

	*caps = (struct lsk_caps){
		.family = info->x86,
		.model = info->x86_model,
		.stepping = info->x86_stepping,
	};
	if (info->x86_vendor == X86_VENDOR_INTEL)
		caps->vendor = LSK_VENDOR_INTEL;
	else if (info->x86_vendor == X86_VENDOR_AMD)
		caps->vendor = LSK_VENDOR_AMD;

	/* A paravirtual Xen guest owns neither its MSRs nor its page tables. */
	if (boot_cpu_has(X86_FEATURE_XENPV))
		return;
	if (caps->vendor == LSK_VENDOR_INTEL)
		lsk_intel_caps_find(caps);
	else if (caps->vendor == LSK_VENDOR_AMD)
		lsk_amd_caps_find(caps);
}

int lsk_caps_read(struct lsk_caps *caps, unsigned int cpu)
{
	return smp_call_function_single(cpu, caps_find, caps, true);
}
