// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/plan.h"

#include <unistd.h>

#include "capture/perf/records/kevents.h"
#include "capture/perf/records/samples.h"
#include "capture/pt/plan.h"
#include "capture/workload/limits.h"
#include "format/event.h"

/* The kernel lengthens a shorter one, and does not say so. */
#define LEAST_TIMER_PERIOD 10000

#define LIVE_RING_BYTES (16U << 20)
#define ALL_RINGS_BYTES (1U << 30)
/* What Linux lets any user lock for each CPU. */
#define USER_RING_BYTES	  (512U << 10)
#define SNAPSHOTS_IN_RING 128
#define RING_MS		  30
#define LEAST_LIVE_BYTES  (8U << 10)
#define MOST_LIVE_BYTES	  LSK_PERF_MAX_PRECISE_SNAPSHOT_BYTES

static const char *module_option_find(const struct lsk_request *request)
{
	if (request->config.pebs_bytes)
		return "--pebs-buffer";
	if (request->config.max_rate)
		return "--max-rate";
	if (request->config.max_tasks)
		return "--max-tasks";
	if (request->config.kevents & LSK_KEVENT_SMI)
		return "-K smi";
	return request->stamp_counters ? "--stamp-counters" : NULL;
}

/* What was named is refused. The rest is left out, and the user is told. */
static int kevents_narrow(struct lsk_plan *plan, const struct lsk_request *request)
{
	uint32_t *kevents = &plan->config.kevents;
	uint32_t missing = *kevents & ~lsk_perf_kevents_allowed(*kevents);

	for (const struct lsk_bits_name *kind = lsk_kevent_names; kind->name; kind++) {
		g_autofree char *option = lsk_format("-K %s", kind->name);

		if (kind->bits & missing & request->config.kevents) {
			lsk_perf_require(LSK_PERF_TRACEPOINTS, option);
			return lsk_fail(LSK_ERR_UNSUPPORTED, "%s; -K sched,fault works without",
					lsk_error_message());
		}
	}
	*kevents &= ~missing;
	plan->no_wakeups = (*kevents & LSK_KEVENT_SCHED) && !lsk_perf_kevents_have_wakeups();

	if ((missing & LSK_KEVENT_STACKS) &&
	    lsk_perf_require(LSK_PERF_KERNEL_MODE, "a stack at each switch"))
		lsk_warn("'offcpu' will have no stacks: %s", lsk_error_message());
	if ((missing & LSK_KEVENT_IRQ) && !request->target.function &&
	    lsk_perf_require(LSK_PERF_TRACEPOINTS, "recording interrupts and wake-ups too"))
		lsk_note("%s", lsk_error_message());
	return 0;
}

static const char *lbr_stacks_obstacle(const struct lsk_plan *plan,
				       const struct lsk_request *request)
{
	if (request->stacks != LSK_STACKS_LBR && !lsk_cpuset_count(&request->config.quiet_cpus))
		return "perf_event cannot let samples share a copy of the stack";
	if (lsk_config_has_timer(&plan->config) || (plan->config.kevents & LSK_KEVENT_STACKS))
		return "perf_event reads the LBRs only for the PMU's own samples";
	if (request->target.all_tasks)
		return "on whole CPUs, perf_event does not keep LBR call stacks across a switch";
	return NULL;
}

/* Linux gives every sample the full room, whatever it copies, so that has to suit the rings. */
static void snapshots_fit(struct lsk_plan *plan, size_t cpus, uint32_t tsc_khz)
{
	struct lsk_config *config = &plan->config;
	uint64_t samples = SNAPSHOTS_IN_RING;
	uint64_t ring_bytes = config->ring_bytes;

	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (evsel->period)
			samples = LSK_MAX(samples, lsk_evsel_rate(evsel, tsc_khz) / evsel->period *
							   RING_MS / 1000);
	}
	if (config->ring_may_shrink)
		config->ring_bytes = ring_bytes = LIVE_RING_BYTES;
	while (config->ring_may_shrink && ring_bytes * cpus > ALL_RINGS_BYTES)
		config->ring_bytes = ring_bytes /= 2;
	while (geteuid() && ring_bytes > USER_RING_BYTES &&
	       ring_bytes * cpus > lsk_limit_raise(RLIMIT_MEMLOCK, 0))
		ring_bytes /= 2;
	config->snapshot_bytes =
		CLAMP(ring_bytes / samples, LEAST_LIVE_BYTES, MOST_LIVE_BYTES) & ~7;
}

/* Linux withholds the address to which a precise sample's return went, but the LBRs have it. */
static void skid_plan(struct lsk_plan *plan)
{
	struct lsk_config *config = &plan->config;
	const struct lsk_cpu_caps *caps = &plan->events.cores.kinds[0].caps;

	if ((config->flags & LSK_CAPTURE_LIVE_STACK) && !config->branches &&
	    lsk_config_uses_pebs(config) && caps->lbr_depth && (caps->flags & LSK_CAP_PEBS_LBR))
		config->skid_branches = LSK_BRANCH_USER | LSK_BRANCH_RETURN;
}

static int branches_check(const struct lsk_plan *plan)
{
	const uint32_t calls = LSK_BRANCH_CALL | LSK_BRANCH_INDIRECT_CALL;
	uint32_t branches = plan->config.branches;

	if (!branches)
		return 0;
	if (!plan->events.cores.kinds[0].caps.lbr_depth)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"there are no LBRs here to take branch records from; leave out -b and -j");
	if (lsk_config_has_timer(&plan->config))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"perf_event reads the LBRs only for the PMU's own samples; use -e cycles");
	if ((branches & LSK_BRANCH_ANY) != LSK_BRANCH_ANY &&
	    ((branches & LSK_BRANCH_JUMP) ||
	     ((branches & LSK_BRANCH_FAR) && (branches & calls) != calls)))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"perf_event has no filter for jmp or far; use -j any, or the module");
	return branches & LSK_BRANCH_KERNEL ? lsk_perf_require(LSK_PERF_KERNEL_MODE, "-j k") : 0;
}

static int periods_check(const struct lsk_plan *plan)
{
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (evsel->is_timer && !evsel->is_read && evsel->period < LEAST_TIMER_PERIOD)
			return lsk_fail(
				LSK_ERR_USAGE,
				"perf_event's timer takes a period of %d ns or more, or -F up to %d",
				LEAST_TIMER_PERIOD, 1000000000 / LEAST_TIMER_PERIOD);
	}
	return 0;
}

static int trace_plan(struct lsk_trace_config *trace, const struct lsk_request *request,
		      const struct lsk_machine *machine)
{
	int err;

	if ((request->trace.flags & LSK_TRACE_KERNEL) &&
	    lsk_perf_require(LSK_PERF_KERNEL_MODE, "--pt=k"))
		return LSK_ERR_UNSUPPORTED;
	err = lsk_trace_plan(trace, &request->trace, &request->target, machine);
	for (size_t i = 0; !err && i < trace->nr_ranges; i++) {
		if (!trace->files[i].path && !lsk_address_is_kernel(trace->ranges[i].first))
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"perf_event filters a program's code by its file, and not by address; give --pt-filter a name");
	}
	return err;
}

int lsk_perf_plan(struct lsk_plan *plan, const struct lsk_request *request,
		  const struct lsk_machine *machine, bool uses_clockid)
{
	const char *option = module_option_find(request);
	int err;

	if (option)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s needs the module, and this capture uses perf_event; leave it out",
			option);
	if (request->target.all_tasks &&
	    lsk_perf_require(LSK_PERF_WHOLE_CPUS, "measuring whole CPUs"))
		return LSK_ERR_UNSUPPORTED;
	if ((request->config.flags & LSK_CAPTURE_KERNEL_STACK) &&
	    lsk_perf_require(LSK_PERF_KERNEL_MODE, "--kernel-stacks"))
		return LSK_ERR_UNSUPPORTED;
	if (request->only_mode == LSK_COUNT_KERNEL &&
	    lsk_perf_require(LSK_PERF_KERNEL_MODE, "--all-kernel"))
		return LSK_ERR_UNSUPPORTED;

	err = lsk_plan_choose_events(plan, request, machine);
	if (!err)
		err = periods_check(plan);
	if (!err)
		err = kevents_narrow(plan, request);
	if (!err)
		err = trace_plan(&plan->config.trace, request, machine);
	if (!err)
		err = lsk_plan_place_counters(plan, request);
	if (!err)
		err = branches_check(plan);
	if (!err)
		err = lsk_plan_choose_stacks(plan, request, lbr_stacks_obstacle(plan, request));
	if (!err && (plan->config.flags & LSK_CAPTURE_LIVE_STACK) &&
	    !request->config.snapshot_bytes)
		snapshots_fit(plan,
			      lsk_cpuset_count(&request->target.cpus) ?: (int)machine->cpus.count,
			      machine->tsc_khz);
	if (!err)
		skid_plan(plan);
	/* A flight recording keeps only the drivers' rings. */
	plan->polls_waits = (plan->config.kevents & LSK_KEVENT_WAITS) && !request->flight.over_ns;
	/* Linux takes a sample's time from its PEBS record only for its own clock. */
	plan->batched &= !uses_clockid && !(plan->config.flags & LSK_CAPTURE_MEMORY);
	return err;
}
