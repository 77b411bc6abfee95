// SPDX-License-Identifier: GPL-2.0
#include "capture/plan.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_FREQUENCY  4000
#define DEFAULT_RING_BYTES (4U << 20)

/* As in perf. At 4,000 a second, the larger ring holds a quarter of a second of them. */
#define DEFAULT_SNAPSHOT_BYTES 8192
#define SNAPSHOT_RING_BYTES    (8U << 20)

/* For -F with an event whose rate only a run could tell. */
#define GUESSED_CYCLES_PER_EVENT 100

#define INTERRUPT_STACKS (LSK_CAPTURE_FP_STACK | LSK_CAPTURE_USER_SNAPSHOT)
#define BRANCH_MODES	 (LSK_BRANCH_USER | LSK_BRANCH_KERNEL)

static bool cores_have(const struct lsk_cores *cores, uint32_t flag)
{
	for (size_t i = 0; i < cores->count; i++) {
		if (!(cores->kinds[i].caps.flags & flag))
			return false;
	}
	return true;
}

bool lsk_request_names_sampling(const struct lsk_request *request)
{
	return request->events.count || request->period || request->frequency ||
	       request->config.branches;
}

bool lsk_request_needs_module(const struct lsk_request *request)
{
	const struct lsk_config *config = &request->config;

	if (config->ring_bytes || config->pebs_bytes || config->max_rate || config->max_tasks)
		return true;
	return lsk_request_names_sampling(request) || config->flags || config->kevents ||
	       request->stamp_counters || request->trace.wanted ||
	       (request->stacks != LSK_STACKS_OPEN && request->stacks != LSK_STACKS_NONE);
}

/* Sampling interrupts, so on quiet cores and in a trace it has to be asked for. */
static bool request_samples(const struct lsk_request *request)
{
	if (request->no_samples)
		return false;
	return (!lsk_cpuset_count(&request->config.quiet_cpus) && !request->trace.wanted) ||
	       lsk_request_names_sampling(request);
}

static int events_choose(struct lsk_evlist *list, const struct lsk_request *request)
{
	if (!request_samples(request))
		return 0;
	if (!request->events.count) {
		if (!lsk_cores_have_pmu(&list->cores))
			lsk_note(
				"there is no PMU here that lowskid can drive, so it samples by a timer; 'lowskid doctor' says why");
		/* An IBS tag does not freeze the LBRs, and an overflow does. */
		else if (request->config.branches &&
			 list->cores.kinds[0].caps.vendor == LSK_VENDOR_AMD)
			return lsk_evlist_parse(list, "cycles:u");
		return lsk_evlist_parse(list, lsk_evlist_default_sampling(&list->cores));
	}
	lsk_vec_for_each(text, &request->events) {
		int err = lsk_evlist_parse(list, *text);

		if (err)
			return err;
	}
	return 0;
}

static void periods_choose(struct lsk_evlist *list, const struct lsk_request *request,
			   uint32_t tsc_khz)
{
	uint64_t frequency = request->frequency ?: DEFAULT_FREQUENCY;

	lsk_vec_for_each(evsel, &list->evsels) {
		uint64_t rate = lsk_evsel_rate(evsel, tsc_khz);
		uint64_t guess = tsc_khz * 1000ULL;

		if (!evsel->period)
			evsel->period = request->period;
		/* A period that suits PEBS should work here too. */
		if (evsel->demands[0].encoding.ibs && evsel->period % evsel->period_multiple) {
			evsel->period +=
				evsel->period_multiple - evsel->period % evsel->period_multiple;
			lsk_note("IBS takes multiples of %" PRIu64
				 ", so the period of %s is %" PRIu64,
				 evsel->period_multiple, evsel->name, evsel->period);
		}
		if (evsel->period)
			continue;
		if (!strcasestr(evsel->name, "inst"))
			guess /= GUESSED_CYCLES_PER_EVENT;
		evsel->period = lsk_evsel_prime_period(evsel, (rate ?: guess) / frequency);
		if (!rate)
			lsk_note(
				"how often %s happens is not known beforehand, so its period of %" PRIu64
				" is a guess; -c sets another",
				evsel->name, evsel->period);
	}
}

static const char *lbr_stacks_obstacle(const struct lsk_plan *plan)
{
	const struct lsk_cores *cores = &plan->events.cores;

	if (plan->config.branches)
		return "the LBRs are taken by branch records";
	if (cores->kinds[0].caps.vendor == LSK_VENDOR_AMD)
		return "AMD has no LBR call stacks";
	if (!cores_have(cores, LSK_CAP_LBR_STACK))
		return "there are no LBR call stacks here";
	if (plan->config.trace.flags && cores->kinds[0].caps.lbr_format != LSK_LBR_FORMAT_ARCH)
		return "these LBRs do not work beside a trace";
	return NULL;
}

static enum lsk_stacks stacks_choose(const struct lsk_plan *plan, const struct lsk_request *request)
{
	bool has_use = plan->events.evsels.count || (plan->config.kevents & LSK_KEVENT_STACKS);
	enum lsk_stacks stacks = request->stacks;
	const char *obstacle;

	if (stacks == LSK_STACKS_OPEN) {
		bool all_open = !request->events.count && !request->config.branches;

		stacks = all_open || (plan->config.kevents & LSK_KEVENT_STACKS) ? LSK_STACKS_BEST :
										  LSK_STACKS_NONE;
	}
	if (stacks != LSK_STACKS_BEST)
		return stacks;
	if (!has_use)
		return LSK_STACKS_NONE;
	obstacle = lbr_stacks_obstacle(plan);
	if (!obstacle)
		return LSK_STACKS_LBR;
	lsk_note(
		"%s, so each sample copies the top of the stack; if all code has frame pointers, --call-graph fp costs less",
		obstacle);
	return LSK_STACKS_DWARF;
}

static bool evsel_has_latency(const struct lsk_evsel *evsel)
{
	if (evsel->demands[0].encoding.ibs)
		return evsel->demands[0].encoding.extra & ~LSK_IBS_KEEP_MISPREDICTS;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(evsel->demands); i++) {
		if (evsel->demands[i].slots && evsel->demands[i].msr == LSK_EXTRA_LATENCY)
			return true;
	}
	return false;
}

static void modes_choose(struct lsk_plan *plan, const struct lsk_request *request)
{
	enum lsk_stacks stacks = stacks_choose(plan, request);
	struct lsk_config *config = &plan->config;
	uint32_t modes = 0;

	lsk_vec_for_each(evsel, &plan->events.evsels) {
		modes |= evsel->flags;
		if ((evsel->flags & LSK_COUNT_PRECISE) && evsel_has_latency(evsel))
			config->flags |= LSK_CAPTURE_MEMORY;
	}
	plan->samples_kernel = modes & LSK_COUNT_KERNEL;

	if (stacks == LSK_STACKS_LBR)
		config->flags |= LSK_CAPTURE_LBR_STACK;
	if (stacks == LSK_STACKS_FP)
		config->flags |= LSK_CAPTURE_FP_STACK;
	if (stacks == LSK_STACKS_DWARF) {
		config->flags |= LSK_CAPTURE_USER_SNAPSHOT;
		if (!config->snapshot_bytes)
			config->snapshot_bytes = DEFAULT_SNAPSHOT_BYTES;
		if (!request->config.ring_bytes)
			config->ring_bytes = SNAPSHOT_RING_BYTES;
	}
	/* These cost an interrupt a sample already. */
	if ((config->flags & INTERRUPT_STACKS) && plan->samples_kernel)
		config->flags |= LSK_CAPTURE_KERNEL_STACK;
	/* As in perf, branches with no mode of their own take the events'. */
	if (config->branches && !(config->branches & BRANCH_MODES))
		config->branches |= (modes & LSK_COUNT_USER ? LSK_BRANCH_USER : 0) |
				    (modes & LSK_COUNT_KERNEL ? LSK_BRANCH_KERNEL : 0);
}

static bool plan_is_batched(const struct lsk_plan *plan)
{
	const struct lsk_cores *cores = &plan->events.cores;
	const struct lsk_config *config = &plan->config;

	if (config->flags & (INTERRUPT_STACKS | LSK_CAPTURE_KERNEL_STACK))
		return false;
	if ((config->branches || (config->flags & LSK_CAPTURE_LBR_STACK)) &&
	    !cores_have(cores, LSK_CAP_PEBS_LBR))
		return false;
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (!(evsel->flags & LSK_COUNT_PRECISE))
			return false;
	}
	/* Format 2 has no time in its records. */
	return plan->events.evsels.count && cores->kinds[0].caps.pebs_format >= 3;
}

/* An option that would have no effect is refused. */
static int uses_check(const struct lsk_plan *plan, const struct lsk_request *request)
{
	bool names_stacks =
		request->stacks != LSK_STACKS_OPEN && request->stacks != LSK_STACKS_NONE;
	bool samples = plan->events.evsels.count, uses_pebs = false;

	lsk_vec_for_each(counter, &plan->config.counters)
		uses_pebs |=
			(counter->flags & LSK_COUNT_PRECISE) && counter->slot < LSK_SLOT_IBS_OP;
	if (!samples && !(plan->config.kevents & LSK_KEVENT_STACKS) &&
	    (names_stacks || (request->config.flags & LSK_CAPTURE_KERNEL_STACK)))
		return lsk_fail(
			LSK_ERR_USAGE,
			"this capture has no samples to take stacks with; add -e or --off-cpu, or leave out -g, --call-graph and --kernel-stacks");
	if (!samples && request->config.max_rate)
		return lsk_fail(LSK_ERR_USAGE,
				"this capture has no samples for --max-rate to limit; add -e");
	if (!uses_pebs && request->config.pebs_bytes)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--pebs-buffer needs a precise event on an Intel CPU, such as cycles:upp");
	return 0;
}

static int placements_compare(const void *left, const void *right)
{
	const struct lsk_placement *a = left, *b = right;

	return LSK_COMPARE(a->evsel, b->evsel) ?: LSK_COMPARE(a->core, b->core);
}

int lsk_plan_make(struct lsk_plan *plan, const struct lsk_request *request,
		  const struct lsk_machine *machine)
{
	struct lsk_config *config = &plan->config;
	int err;

	*plan = (struct lsk_plan){ .config = request->config };
	if (!config->ring_bytes)
		config->ring_bytes = DEFAULT_RING_BYTES;
	if (!request->kevents_named &&
	    (!request->events.count || config->kevents || request->stamp_counters ||
	     lsk_cpuset_count(&config->quiet_cpus)))
		config->kevents |= LSK_KEVENTS_DEFAULT;
	/* Only the switches tell whether a stage had its counters to itself. */
	if ((config->kevents & LSK_KEVENT_STACKS) || request->stamp_counters)
		config->kevents |= LSK_KEVENT_SCHED;
	if (config->kevents & LSK_KEVENT_SMI)
		config->kevents |= LSK_KEVENT_IRQ;

	lsk_cores_init(&plan->events.cores, machine->cpus.items, machine->cpus.count,
		       &request->target.cpus);
	err = lsk_trace_plan(&config->trace, &request->trace, &request->target, machine) ?:
		      events_choose(&plan->events, request);
	if (err)
		return err;
	periods_choose(&plan->events, request, machine->tsc_khz);
	if (plan->events.evsels.count)
		err = lsk_schedule_build(&plan->schedule, &plan->events);
	if (err)
		return err;
	lsk_schedule_warn(&plan->events);
	/* The file lists the events in this order. */
	lsk_vec_sort(&plan->schedule.placements, placements_compare);
	lsk_vec_for_each(counter, &plan->schedule.counters)
		lsk_vec_push(&config->counters, *counter);

	err = uses_check(plan, request);
	if (err)
		return err;
	modes_choose(plan, request);
	plan->batched = plan_is_batched(plan);
	if (!request->stamp_counters)
		return 0;
	return lsk_stamp_counters_plan(&plan->stamp_counters, request->stamp_counters,
				       &plan->events.cores, &config->counters);
}

const char *lsk_plan_call_graph(const struct lsk_plan *plan)
{
	if (plan->config.flags & LSK_CAPTURE_LBR_STACK)
		return "lbr";
	if (plan->config.flags & LSK_CAPTURE_USER_SNAPSHOT)
		return "dwarf";
	return plan->config.flags & LSK_CAPTURE_FP_STACK ? "fp" : "none";
}

void lsk_plan_free(struct lsk_plan *plan)
{
	lsk_config_free(&plan->config);
	lsk_schedule_free(&plan->schedule);
	lsk_stamp_counters_free(&plan->stamp_counters);
	lsk_evlist_free(&plan->events);
}
