// SPDX-License-Identifier: GPL-2.0
#include "pmu/cores.h"

#include <cpuid.h>
#include <string.h>

#include "base/files/file.h"

#define CORE_TYPE_ATOM	  0x20
#define LEAF_PERFMON	  0xa
#define LEAF_AMD_FEATURES 0x80000001
#define AMD_CORE_COUNTERS (1U << 23)

static bool core_is_atom(const struct lsk_core *core)
{
	return core->caps.core_type >> 24 == CORE_TYPE_ATOM;
}

static int core_compare(const void *left, const void *right)
{
	const struct lsk_core *a = left, *b = right;

	return LSK_COMPARE(b->caps.core_type, a->caps.core_type);
}

static void cores_label(struct lsk_cores *cores)
{
	qsort(cores->kinds, cores->count, sizeof(cores->kinds[0]), core_compare);
	for (size_t i = 0; i < cores->count; i++) {
		struct lsk_core *core = &cores->kinds[i];

		if (!core->caps.core_type)
			core->label = "";
		else if (!core_is_atom(core))
			core->label = "P";
		else
			core->label = i && core_is_atom(core - 1) ? "LP-E" : "E";
	}
}

static bool smt_is_active(void)
{
	g_autofree char *line = lsk_file_read_line("/sys/devices/system/cpu/smt/active");

	return g_strcmp0(line, "1") == 0;
}

void lsk_cores_init(struct lsk_cores *cores, const struct lsk_cpu_caps *cpus, size_t count,
		    const struct lsk_cpuset *only)
{
	bool all = !only || !lsk_cpuset_count(only);

	*cores = (struct lsk_cores){ .smt = smt_is_active() };
	for (const struct lsk_cpu_caps *caps = cpus; caps < cpus + count; caps++) {
		struct lsk_core *core = cores->kinds;

		if (!all && !lsk_cpuset_has(only, caps->cpu))
			continue;
		while (core < cores->kinds + cores->count &&
		       core->caps.core_type != caps->core_type)
			core++;

		if (core < cores->kinds + cores->count) {
			/* One configuration serves every CPU of a kind. */
			core->caps.general &= caps->general;
			core->caps.fixed &= caps->fixed;
			core->caps.pebs_general &= caps->pebs_general;
			core->caps.pebs_fixed &= caps->pebs_fixed;
			core->caps.pdist_general &= caps->pdist_general;
			core->caps.pdist_fixed &= caps->pdist_fixed;
		} else if (cores->count < LSK_MAX_CORE_KINDS) {
			core->caps = *caps;
			core->model = caps->pmu_version ? lsk_model_of_cpu(caps) : NULL;
			cores->count++;
		}
	}
	/* The run is the one to refuse CPUs that are not on line. */
	if (!cores->count && !all)
		lsk_cores_init(cores, cpus, count, NULL);
	cores_label(cores);
}

static void cores_add_model(struct lsk_cores *cores, const struct lsk_model *model)
{
	if (cores->count < LSK_MAX_CORE_KINDS)
		cores->kinds[cores->count++] = (struct lsk_core){ model->caps, model, "" };
}

int lsk_cores_of_name(struct lsk_cores *cores, const char *name)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const struct lsk_model *model;

	*cores = (struct lsk_cores){ 0 };
	for (size_t i = 0; (model = lsk_model_at(i)); i++) {
		if (!model->cpus.count)
			continue;
		if (lsk_model_has_name(model, name))
			cores_add_model(cores, model);
		g_string_append_printf(names, " %s", model->name);
	}
	if (!cores->count)
		return lsk_fail(LSK_ERR_USAGE, "no CPU model is named '%s'; there are%s", name,
				names->str);
	cores_label(cores);
	return 0;
}

struct lsk_cpu_caps lsk_host_identify(void)
{
	struct lsk_cpu_caps caps = { .vendor = LSK_VENDOR_INTEL };
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx != signature_INTEL_ebx)
		caps.vendor = ebx == signature_AMD_ebx ? LSK_VENDOR_AMD : LSK_VENDOR_OTHER;
	__cpuid(1, eax, ebx, ecx, edx);
	caps.family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
	caps.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	caps.stepping = eax & 0xf;
	return caps;
}

int lsk_cores_of_host(struct lsk_cores *cores)
{
	static const uint32_t types[] = { 0, 0x20000003, 0x20000002 };
	struct lsk_cpu_caps caps = lsk_host_identify();

	*cores = (struct lsk_cores){ .smt = smt_is_active() };
	if (!lsk_model_of_cpu(&caps))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"lowskid knows the events of Intel's CPUs and of AMD's Zen; --cpu NAME picks one");

	for (size_t i = 0; i < LSK_ARRAY_SIZE(types); i++) {
		const struct lsk_model *model;

		caps.core_type = types[i];
		model = lsk_model_of_cpu(&caps);
		if (!i || (model->cpus.count && model != cores->kinds[cores->count - 1].model))
			cores_add_model(cores, model);
	}
	cores_label(cores);
	return 0;
}

bool lsk_host_has_pmu(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (__get_cpuid(LEAF_PERFMON, &eax, &ebx, &ecx, &edx) && (eax & 0xff))
		return true;
	return __get_cpuid(LEAF_AMD_FEATURES, &eax, &ebx, &ecx, &edx) && (ecx & AMD_CORE_COUNTERS);
}

bool lsk_cores_have_pmu(const struct lsk_cores *cores)
{
	for (size_t i = 0; i < cores->count; i++) {
		if (!cores->kinds[i].model)
			return false;
	}
	return cores->count;
}

bool lsk_cores_have(const struct lsk_cores *cores, uint32_t flag)
{
	for (size_t i = 0; i < cores->count; i++) {
		if (!(cores->kinds[i].caps.flags & flag))
			return false;
	}
	return true;
}

uint64_t lsk_core_slots(const struct lsk_core *core)
{
	return core->caps.general | (uint64_t)core->caps.fixed << LSK_SLOT_FIXED;
}
