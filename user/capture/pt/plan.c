// SPDX-License-Identifier: GPL-2.0
#include "capture/pt/plan.h"

#include <string.h>

#include "base/files/file.h"
#include "base/libraries.h"
#include "base/text.h"
#include "capture/pt/filter.h"

#define PERF_TYPE_FILE "/sys/bus/event_source/devices/intel_pt/type"

/* About 50 ms of the densest traces. */
#define DEFAULT_BYTES	  (32U << 20)
#define UNSCATTERED_BYTES (4U << 20)

/* 16 KiB, and an MTC every 0.3 us or, where CYC packets fill in between, every 2.5 us. */
#define SYNC_PERIOD	       3
#define CRYSTAL_PERIOD	       3
#define CRYSTAL_PERIOD_COARSER 6
#define CYCLE_THRESHOLD	       1

#define MODES  (LSK_TRACE_USER | LSK_TRACE_KERNEL)
#define TIMING (LSK_TRACE_CRYSTAL | LSK_TRACE_CYCLES)

/* What all CPUs have. */
static struct lsk_cpu_caps caps_share(const struct lsk_machine *machine)
{
	struct lsk_cpu_caps shared = machine->cpus.items[0];

	lsk_vec_for_each(caps, &machine->cpus) {
		shared.flags &= caps->flags;
		shared.trace_ranges = LSK_MIN(shared.trace_ranges, caps->trace_ranges);
		shared.trace_sync_periods &= caps->trace_sync_periods;
		shared.trace_crystal_periods &= caps->trace_crystal_periods;
		shared.trace_cycle_thresholds &= caps->trace_cycle_thresholds;
	}
	return shared;
}

/* The largest legal value up to @wanted, or else the smallest. */
static uint8_t value_choose(uint32_t legal, unsigned int wanted)
{
	uint32_t below = legal & ((2U << wanted) - 1);

	if (below)
		return 31 - __builtin_clz(below);
	return legal ? __builtin_ctz(legal) : 0;
}

static int timing_choose(struct lsk_trace_config *config, uint32_t asked,
			 const struct lsk_cpu_caps *caps)
{
	uint32_t offered = (caps->trace_crystal_periods ? LSK_TRACE_CRYSTAL : 0) |
			   (caps->trace_cycle_thresholds ? LSK_TRACE_CYCLES : 0);
	uint32_t timing = asked & LSK_TRACE_TIMING_NAMED ? asked & TIMING : offered;

	if (timing & ~offered)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"this CPU's trace does not have those timing packets; plain --pt takes the best");
	config->flags |= timing;
	config->sync_period = value_choose(caps->trace_sync_periods, SYNC_PERIOD);
	config->cycle_threshold = value_choose(caps->trace_cycle_thresholds, CYCLE_THRESHOLD);
	config->crystal_period =
		value_choose(caps->trace_crystal_periods,
			     timing & LSK_TRACE_CYCLES ? CRYSTAL_PERIOD_COARSER : CRYSTAL_PERIOD);
	return 0;
}

static int perf_type_read(uint32_t *type)
{
	g_autofree char *text = lsk_file_read_line(PERF_TYPE_FILE);
	uint64_t value;

	if (!text || !lsk_text_to_u64(text, &value))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"the kernel has no intel_pt PMU, through which lowskid keeps perf from tracing at the same time; dmesg may say why");
	*type = value;
	return 0;
}

int lsk_trace_plan(struct lsk_trace_config *config, const struct lsk_trace_request *request,
		   const struct lsk_target *target, const struct lsk_machine *machine)
{
	struct lsk_cpu_caps caps = caps_share(machine);
	int err;

	*config = (struct lsk_trace_config){ 0 };
	if (!request->wanted)
		return 0;
	if (!(caps.flags & LSK_CAP_TRACE))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"this CPU has no Intel PT%s; the nearest thing is branch records, with -b",
			caps.vendor == LSK_VENDOR_AMD ? ", and AMD has nothing like it" : "");
	if (lsk_library_require(LSK_LIBRARY_IPT, "--pt"))
		return LSK_ERR_UNSUPPORTED;
	if (request->filters.count > caps.trace_ranges)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "this CPU can filter by %u ranges at most",
				caps.trace_ranges);

	config->flags = request->flags & MODES ?: LSK_TRACE_USER;
	config->bytes = request->bytes;
	config->may_shrink = !request->bytes;
	if (!config->bytes)
		config->bytes =
			caps.flags & LSK_CAP_TRACE_SCATTER ? DEFAULT_BYTES : UNSCATTERED_BYTES;
	config->base_ratio = caps.base_ratio;
	config->ticks_per_ms = machine->tsc_khz;
	err = timing_choose(config, request->flags, &caps);
	if (err)
		return err;
	err = perf_type_read(&config->perf_type);

	for (size_t i = 0; !err && i < request->filters.count; i++) {
		const char *text = request->filters.items[i];
		struct lsk_trace_range *range = &config->ranges[config->nr_ranges++];

		err = lsk_trace_filter_resolve(range, &config->files[i], text, target);
		if (!err &&
		    !(config->flags & (range->first >> 63 ? LSK_TRACE_KERNEL : LSK_TRACE_USER)))
			err = lsk_fail(LSK_ERR_USAGE,
				       "%s is in a mode that is not traced; use --pt=u,k", text);
	}
	return err;
}
