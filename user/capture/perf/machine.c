// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/machine.h"

#include <cpuid.h>
#include <string.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/perf/events/access.h"
#include "pmu/cores.h"

#define LEAF_FEATURES	  0x07
#define LEAF_PMU	  0x0a
#define LEAF_PMU_EXTENDED 0x23
#define LEAF_AMD_PMU	  0x80000022

#define SUBLEAF_PEBS_COUNTERS 5

#define FEATURE_ARCH_LBR (1U << 19)
#define AMD_VERSION_2	 (1U << 0)
#define AMD_LBRS	 (1U << 1)

#define AMD_COUNTERS 0x3f
#define AMD_WIDTH    48
#define FIXED_CYCLES (1U << 1)

/* Only the CPU itself could say its whole core type. These tell the models of a part apart. */
static const struct {
	const char *name;
	uint32_t core_type;
} core_pmus[] = {
	{ "cpu", 0 },
	{ "cpu_core", 0x40000000 },
	{ "cpu_atom", 0x20000003 },
	{ "cpu_lowpower", 0x20000002 },
};

uint64_t lsk_perf_pmu_number(const char *pmu, const char *file)
{
	g_autofree char *text = lsk_file_read_line(LSK_PERF_DEVICES "/%s/%s", pmu, file);

	return text ? strtoull(text, NULL, 10) : 0;
}

bool lsk_perf_pmu_has(const char *pmu, const char *file)
{
	g_autofree char *path = lsk_format(LSK_PERF_DEVICES "/%s/%s", pmu, file);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static uint32_t first_bits(uint32_t count)
{
	return (1ULL << LSK_MIN(count, 32)) - 1;
}

static uint32_t trace_cap(const char *name)
{
	g_autofree char *text = lsk_file_read_line(LSK_PERF_DEVICES "/intel_pt/caps/%s", name);

	return text ? strtoul(text, NULL, 16) : 0;
}

static void trace_caps_find(struct lsk_cpu_caps *caps)
{
	if (!lsk_perf_pmu_has("intel_pt", "type"))
		return;
	caps->flags |=
		LSK_CAP_TRACE | (trace_cap("topa_multiple_entries") ? LSK_CAP_TRACE_SCATTER : 0);
	caps->trace_sync_periods = 1;
	if (trace_cap("psb_cyc")) {
		caps->trace_sync_periods = trace_cap("psb_periods");
		caps->trace_cycle_thresholds = trace_cap("cycle_thresholds");
	}
	if (trace_cap("mtc"))
		caps->trace_crystal_periods = trace_cap("mtc_periods");
	if (trace_cap("ip_filtering"))
		caps->trace_ranges = LSK_MIN(trace_cap("num_address_ranges"), LSK_MAX_TRACE_RANGES);
	caps->base_ratio = lsk_perf_pmu_number("intel_pt", "max_nonturbo_ratio");
}

/* Only for a CPU that no model file names, and so has one kind of core as far as we know. */
static void arch_pebs_find(struct lsk_cpu_caps *caps)
{
	unsigned int subleaves, ebx, ecx, edx;

	if (!__get_cpuid_count(LEAF_PMU_EXTENDED, 0, &subleaves, &ebx, &ecx, &edx) ||
	    !(subleaves >> SUBLEAF_PEBS_COUNTERS & 1))
		return;
	caps->pebs_format = LSK_PEBS_FORMAT_ARCH;
	__cpuid_count(LEAF_PMU_EXTENDED, SUBLEAF_PEBS_COUNTERS, caps->pebs_general,
		      caps->pdist_general, caps->pebs_fixed, caps->pdist_fixed);
}

static void intel_caps_find(struct lsk_cpu_caps *caps, const char *pmu,
			    const struct lsk_model *model)
{
	unsigned int eax = 0, ebx, ecx, edx = 0;

	__get_cpuid(LEAF_PMU, &eax, &ebx, &ecx, &edx);
	caps->pmu_version = eax & 0xff;
	caps->width = eax >> 16 & 0xff;
	/* On a hybrid part the leaf has only what all cores share. */
	caps->general = caps->core_type ? model->caps.general : first_bits(eax >> 8 & 0xff);
	caps->fixed = caps->core_type ? model->caps.fixed : first_bits(edx & 0x1f);
	if (lsk_perf_pmu_number(pmu, "caps/max_precise")) {
		caps->pebs_format = model->caps.pebs_format;
		if (!model->cpus.count)
			arch_pebs_find(caps);
	}
	/* Such a CPU has a later version unless it is a guest of KVM, which allows only basic records. */
	if (caps->pebs_format >= 4 && caps->pmu_version < 5) {
		caps->flags |= LSK_CAP_PEBS_BASIC;
		caps->few_precise_events = true;
	}
	if (lsk_perf_pmu_has(pmu, "events/slots") &&
	    lsk_perf_pmu_has(pmu, "events/topdown-retiring"))
		caps->metrics = lsk_perf_pmu_has(pmu, "events/topdown-heavy-ops") ? 8 : 4;

	caps->lbr_depth = lsk_perf_pmu_number(pmu, "caps/branches");
	if (!caps->lbr_depth)
		return;
	if (__get_cpuid_count(LEAF_FEATURES, 0, &eax, &ebx, &ecx, &edx) && (edx & FEATURE_ARCH_LBR))
		caps->lbr_format = LSK_LBR_FORMAT_ARCH;
	if (model->base || caps->lbr_format)
		caps->flags |= LSK_CAP_LBR_STACK;
	if (caps->pebs_format >= 4 && !(caps->flags & LSK_CAP_PEBS_BASIC))
		caps->flags |= LSK_CAP_PEBS_LBR | LSK_CAP_TRACE_LBR;
}

static void amd_caps_find(struct lsk_cpu_caps *caps, const char *pmu)
{
	unsigned int eax = 0, ebx, ecx, edx;

	__get_cpuid(LEAF_AMD_PMU, &eax, &ebx, &ecx, &edx);
	caps->pmu_version = eax & AMD_VERSION_2 ? 2 : 1;
	caps->width = AMD_WIDTH;
	caps->general = eax & AMD_VERSION_2 ? AMD_COUNTERS & first_bits(ebx & 0xf) : AMD_COUNTERS;
	if (eax & AMD_LBRS)
		caps->lbr_depth = lsk_perf_pmu_number(pmu, "caps/branches");
	if (caps->lbr_depth)
		caps->lbr_format = LSK_LBR_FORMAT_AMD;
	if (lsk_perf_pmu_has("ibs_op", "type"))
		caps->flags |= LSK_CAP_IBS_OP;
	if (lsk_perf_pmu_has("ibs_fetch", "type"))
		caps->flags |= LSK_CAP_IBS_FETCH;
	if (lsk_perf_pmu_has("ibs_op", "caps/zen4_ibs_extensions"))
		caps->flags |= LSK_CAP_IBS_EXTENDED;
	if (lsk_perf_pmu_has("ibs_op", "caps/ldlat"))
		caps->flags |= LSK_CAP_IBS_LATENCY;
}

/* The kernel takes a group that fits an empty PMU, and would then never find room to run it. */
static void watchdog_leave_counter(struct lsk_cpu_caps *caps)
{
	g_autofree char *watchdog = lsk_file_read_line("/proc/sys/kernel/nmi_watchdog");

	if (g_strcmp0(watchdog, "1") != 0)
		return;
	if (caps->fixed & FIXED_CYCLES)
		caps->fixed &= ~FIXED_CYCLES;
	else
		caps->general >>= 1;
}

static void pmu_caps_find(struct lsk_cpu_caps *caps, const char *pmu)
{
	const struct lsk_model *model = lsk_model_of_cpu(caps);

	if (!model)
		return;
	if (model->cpus.count)
		caps->flags |= LSK_CAP_KNOWN_MODEL;
	if (caps->vendor == LSK_VENDOR_INTEL)
		intel_caps_find(caps, pmu, model);
	else
		amd_caps_find(caps, pmu);
	watchdog_leave_counter(caps);
}

static struct lsk_cpu_caps cpu_identify(void)
{
	struct lsk_cpu_caps caps = lsk_host_identify();

	caps.user_only = !lsk_perf_allows(LSK_PERF_KERNEL_MODE);
	trace_caps_find(&caps);
	return caps;
}

static void core_pmu_add(struct lsk_perf_machine *machine, const char *name, uint32_t core_type,
			 const struct lsk_cpuset *online)
{
	g_autofree char *cpus = lsk_file_read_line(LSK_PERF_DEVICES "/%s/cpus", name);
	struct lsk_cpu_caps caps = cpu_identify();
	struct lsk_perf_core_pmu pmu = {
		.core_type = core_type,
		.type = lsk_perf_pmu_number(name, "type"),
		.max_precise = lsk_perf_pmu_number(name, "caps/max_precise"),
		.cpus = *online,
	};

	if (!pmu.type || (core_type && (!cpus || lsk_cpuset_parse(&pmu.cpus, cpus))))
		return;
	caps.core_type = core_type;
	pmu_caps_find(&caps, name);
	pmu.metrics = caps.metrics;
	lsk_vec_for_each(each, &machine->machine.cpus) {
		caps.cpu = each->cpu;
		if (lsk_cpuset_has(&pmu.cpus, each->cpu))
			*each = caps;
	}
	lsk_vec_push(&machine->core_pmus, pmu);
}

int lsk_perf_machine_read(struct lsk_perf_machine *machine)
{
	struct lsk_cpu_caps caps = cpu_identify();
	struct lsk_cpuset online;

	*machine = (struct lsk_perf_machine){ 0 };
	lsk_cpuset_of_system(&online, "online");
	lsk_cpuset_for_each(cpu, &online)
		lsk_vec_push(&machine->machine.cpus, caps)->cpu = cpu;
	if (!machine->machine.cpus.count)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot list the CPUs from /sys: %m");

	for (size_t i = 0; i < LSK_ARRAY_SIZE(core_pmus); i++)
		core_pmu_add(machine, core_pmus[i].name, core_pmus[i].core_type, &online);
	machine->machine.tsc_khz = lsk_perf_clock_init(&machine->clock);
	if (lsk_clock_tsc_is_unstable())
		machine->machine.features |= LSK_FEATURE_TSC_UNSTABLE;
	return 0;
}

void lsk_perf_machine_free(struct lsk_perf_machine *machine)
{
	lsk_vec_free(&machine->machine.cpus);
	lsk_vec_free(&machine->core_pmus);
}
