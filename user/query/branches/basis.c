// SPDX-License-Identifier: GPL-2.0
#include "query/branches/basis.h"

#include <string.h>

#include "base/memory.h"

const char *const lsk_basis_names[LSK_BASES] = {
	[LSK_BASIS_NONE] = "none",
	[LSK_BASIS_CYCLES] = "cycles",
	[LSK_BASIS_INSTRUCTIONS] = "instructions",
	[LSK_BASIS_BRANCHES] = "branches",
	[LSK_BASIS_TAKEN] = "taken_branches",
	[LSK_BASIS_TRACE] = "trace",
};

/* An event is known by its name or, since a raw one can have any name, by its encoding. */
static const struct {
	const char *name;
	enum lsk_basis basis;
	enum lsk_vendor vendor;
	uint64_t config;
} known[] = {
	{ "br_inst_retired.near_taken", LSK_BASIS_TAKEN, LSK_VENDOR_INTEL, 0x20c4 },
	{ "br_inst_retired.near_taken", LSK_BASIS_TAKEN, LSK_VENDOR_INTEL, 0xc0c4 },
	{ "misc_retired.lbr_inserts", LSK_BASIS_TAKEN, LSK_VENDOR_INTEL, 0x20cc },
	{ "ex_ret_brn_tkn", LSK_BASIS_TAKEN, LSK_VENDOR_AMD, 0xc4 },
	{ "branches", LSK_BASIS_BRANCHES, LSK_VENDOR_INTEL, 0xc4 },
	{ "branch-instructions", LSK_BASIS_BRANCHES, LSK_VENDOR_AMD, 0xc2 },
	{ "instructions", LSK_BASIS_INSTRUCTIONS, LSK_VENDOR_INTEL, 0xc0 },
	{ "inst_retired.any", LSK_BASIS_INSTRUCTIONS, LSK_VENDOR_AMD, 0xc0 },
	{ "inst_retired.prec_dist", LSK_BASIS_INSTRUCTIONS, LSK_VENDOR_INTEL, 0x100 },
	{ "cycles", LSK_BASIS_CYCLES, LSK_VENDOR_INTEL, 0x3c },
	{ "cpu-cycles", LSK_BASIS_CYCLES, LSK_VENDOR_AMD, 0x76 },
	{ "cpu_clk_unhalted.thread", LSK_BASIS_CYCLES, LSK_VENDOR_INTEL, 0x3c },
};

bool lsk_branches_are_complete(const struct lsk_description *description)
{
	const uint32_t near = LSK_BRANCH_ANY & ~LSK_BRANCH_FAR;

	if (!description->branches)
		return description->trace.flags;
	return (description->branches & near) == near;
}

/* The length of "cpu/", "cpu_core/" or "cpu_atom/" at the start of a name, or 0. */
static size_t pmu_length(const char *name)
{
	size_t length = strcspn(name, "/");
	bool pmu = g_str_has_prefix(name, "cpu/") || g_str_has_prefix(name, "cpu_core/") ||
		   g_str_has_prefix(name, "cpu_atom/");

	return pmu ? length + 1 : 0;
}

static bool name_is(const char *name, const char *wanted)
{
	const char *bare = name + pmu_length(name);
	size_t length = strcspn(bare, ":/,");

	/* These terms make it count something else. */
	if (strstr(bare, "cmask") || strstr(bare, "edge"))
		return false;
	return length == strlen(wanted) && strncasecmp(bare, wanted, length) == 0;
}

static enum lsk_basis event_basis(const struct lsk_description *description,
				  const struct lsk_described_event *event)
{
	enum lsk_vendor vendor =
		description->nr_cpus ? description->cpus[0].vendor : LSK_VENDOR_OTHER;

	/* It does not count some of what is recorded. */
	if ((!event->user && (description->branches & LSK_BRANCH_USER)) ||
	    (!event->kernel && (description->branches & LSK_BRANCH_KERNEL)))
		return LSK_BASIS_NONE;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(known); i++) {
		if (name_is(event->name, known[i].name) ||
		    (vendor == known[i].vendor && event->config == known[i].config))
			return known[i].basis;
	}
	return LSK_BASIS_NONE;
}

/* A hybrid CPU has an event for each kind of core. */
static bool events_share_cores(const struct lsk_described_event *a,
			       const struct lsk_described_event *b)
{
	return a->core_type == b->core_type &&
	       strncmp(a->name, b->name, LSK_MIN(pmu_length(a->name), pmu_length(b->name))) == 0;
}

enum lsk_basis lsk_basis_choose(const struct lsk_description *description,
				bool chosen[LSK_MAX_COUNTERS])
{
	const struct lsk_described_event *events = description->events;
	enum lsk_basis best = LSK_BASIS_NONE;

	for (size_t i = 0; lsk_branches_are_complete(description) && i < description->nr_events;
	     i++)
		best = LSK_MAX(best, event_basis(description, &events[i]));
	for (size_t i = 0; i < description->nr_events; i++) {
		chosen[i] = best && event_basis(description, &events[i]) == best;
		for (size_t earlier = 0; earlier < i; earlier++)
			chosen[i] &= !chosen[earlier] ||
				     !events_share_cores(&events[earlier], &events[i]);
	}
	return best;
}
