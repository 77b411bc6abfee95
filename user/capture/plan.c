// SPDX-License-Identifier: GPL-2.0
#include "capture/plan.h"

#include <inttypes.h>
#include <string.h>

#include "pmu/perfmon.h"

#define DEFAULT_FREQUENCY      4000
#define DEFAULT_SNAPSHOT_BYTES 8192 /* As in perf. */
/* Only what is in use is copied, so this can be ample. */
#define DEFAULT_LIVE_BYTES (128U << 10)

#define DEFAULT_RING_BYTES (4U << 20)
/* A quarter of a second of stack copies, at the default size and frequency. */
#define SNAPSHOT_RING_BYTES (8U << 20)

#define DEFAULT_LATENCY 30
/* PEBS times only a few of the loads, and counts every store. */
#define MEM_LOAD_PERIOD	 "period=1009"
#define MEM_STORE_PERIOD "period=100003"
/* IBS tags every kind of op, and most of them are dropped. */
#define MEM_IBS_FREQUENCY 20000

/* For -F with an event whose rate only a run could tell. */
#define GUESSED_CYCLES_PER_EVENT 100

#define BRANCH_MODES (LSK_BRANCH_USER | LSK_BRANCH_KERNEL)

/* Sampling interrupts, so on quiet cores and in a trace it has to be asked for. */
static bool request_samples(const struct lsk_request *request)
{
	if (request->no_samples)
		return false;
	return (!lsk_cpuset_count(&request->config.quiet_cpus) && !request->trace.wanted) ||
	       lsk_request_names_sampling(request);
}

/* Each CPU model says what these names mean on it, and what must be counting beside them. */
static char *mem_events_for_pebs(uint32_t kinds, uint32_t latency, bool has_period)
{
	const char *stores = has_period ? "mem-stores:upp" : "mem-stores/" MEM_STORE_PERIOD "/upp";
	bool both = kinds & LSK_MEM_STORES;

	if (kinds == LSK_MEM_STORES)
		return lsk_strdup(stores);
	return lsk_format("mem-loads/ldlat=%u%s/upp%s%s", latency,
			  has_period ? "" : "," MEM_LOAD_PERIOD, both ? "," : "",
			  both ? stores : "");
}

/* The one unit takes both kinds. */
static char *mem_events_for_ibs(uint32_t kinds, uint32_t latency)
{
	if (kinds == LSK_MEM_STORES)
		return lsk_strdup("mem-stores:upp");
	return lsk_format("mem-%s/ldlat=%u/upp", kinds == LSK_MEM_LOADS ? "loads" : "accesses",
			  latency);
}

static char *mem_events_choose(struct lsk_plan *plan, const struct lsk_request *request)
{
	uint32_t latency = request->least_latency ?: DEFAULT_LATENCY;
	bool has_period = request->period || request->frequency;

	plan->config.flags |= LSK_CAPTURE_MEMORY;
	if (plan->events.cores.kinds[0].caps.vendor != LSK_VENDOR_AMD)
		return mem_events_for_pebs(request->mem_kinds, latency, has_period);
	if (!has_period)
		plan->frequency = MEM_IBS_FREQUENCY;
	return mem_events_for_ibs(request->mem_kinds, latency);
}

static char *default_event(const struct lsk_cores *cores, const struct lsk_request *request)
{
	const char *mode = request->only_mode == LSK_COUNT_KERNEL ? "k" : "";

	/* Branch records are for a program's own code. */
	if (request->only_mode == LSK_COUNT_USER ||
	    (!request->only_mode && (cores->kinds[0].caps.user_only || request->config.branches)))
		mode = "u";
	if (!lsk_cores_have_pmu(cores))
		lsk_note(
			"there is no PMU here that lowskid can drive, so it samples by a timer; 'lowskid doctor' says why");
	/* An IBS tag does not freeze the LBRs, and an overflow does. */
	else if (request->config.branches && cores->kinds[0].caps.vendor == LSK_VENDOR_AMD)
		return lsk_format("cycles:%s", mode);
	return lsk_evlist_default_sampling(cores, mode);
}

static int modes_narrow(struct lsk_plan *plan, uint32_t mode)
{
	if (!mode)
		return 0;
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (!(evsel->flags & mode))
			return lsk_fail(LSK_ERR_USAGE,
					"%s has nothing to sample under %s; leave one out",
					evsel->name,
					mode == LSK_COUNT_USER ? "--all-user" : "--all-kernel");
		evsel->flags &= ~(LSK_COUNT_USER | LSK_COUNT_KERNEL) | mode;
	}
	return 0;
}

static bool plan_has_basic_pebs(const struct lsk_plan *plan)
{
	const struct lsk_cores *cores = &plan->events.cores;

	for (size_t i = 0; i < cores->count; i++) {
		if (cores->kinds[i].caps.flags & LSK_CAP_PEBS_BASIC)
			return true;
	}
	return false;
}

static int request_check_details(const struct lsk_plan *plan, const struct lsk_request *request)
{
	bool wants_memory = request->mem_kinds || (request->config.flags & LSK_CAPTURE_MEMORY);

	if (!plan_has_basic_pebs(plan) ||
	    !(wants_memory || (request->config.flags & LSK_CAPTURE_REGISTERS)))
		return 0;
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"PEBS records hold no %s here, as in most virtual machines; run this on the host",
		wants_memory ? "data addresses or latencies" : "registers");
}

static int events_choose(struct lsk_plan *plan, const struct lsk_request *request)
{
	lsk_vec_for_each(text, &request->events)
		lsk_vec_push(&plan->event_texts, lsk_strdup(*text));
	if (request->mem_kinds)
		lsk_vec_push(&plan->event_texts, mem_events_choose(plan, request));
	if (!plan->event_texts.count)
		lsk_vec_push(&plan->event_texts, default_event(&plan->events.cores, request));
	lsk_vec_for_each(text, &plan->event_texts) {
		int err = lsk_evlist_parse(&plan->events, *text);

		if (err)
			return err;
	}
	return modes_narrow(plan, request->only_mode);
}

static void periods_choose(struct lsk_plan *plan, const struct lsk_request *request,
			   uint32_t tsc_khz)
{
	uint64_t frequency = plan->frequency ?: DEFAULT_FREQUENCY;

	lsk_vec_for_each(evsel, &plan->events.evsels) {
		uint64_t rate = lsk_evsel_rate(evsel, tsc_khz);
		uint64_t guess = tsc_khz * 1000ULL;

		if (evsel->is_read)
			continue;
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
		/* As perf does for tracepoints. These are few beside cycles, and each one matters. */
		if (!evsel->period && evsel->is_software && !evsel->is_timer)
			evsel->period = 1;
		if (evsel->period)
			continue;
		if (!strcasestr(evsel->name, "inst"))
			guess /= GUESSED_CYCLES_PER_EVENT;
		evsel->period = lsk_evsel_prime_period(evsel, (rate ?: guess) / frequency);
		if (!rate)
			lsk_note("the rate of %s is not known in advance, so its period of %" PRIu64
				 " is a guess; -c sets another",
				 evsel->name, evsel->period);
	}
}

static bool plan_has_software_event(const struct lsk_plan *plan)
{
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (evsel->is_software && !evsel->is_timer && !evsel->is_read)
			return true;
	}
	return false;
}

static const char *lbr_stacks_obstacle(const struct lsk_plan *plan)
{
	const struct lsk_cores *cores = &plan->events.cores;

	if (plan->config.branches)
		return "the LBRs are in use for branch records";
	if (cores->kinds[0].caps.vendor == LSK_VENDOR_AMD)
		return "AMD has no LBR call stacks";
	if (!lsk_cores_have(cores, LSK_CAP_LBR_STACK))
		return "there are no LBR call stacks here";
	if (plan->config.trace.flags && !lsk_cores_have(cores, LSK_CAP_TRACE_LBR))
		return "these LBRs cannot be used together with Intel PT";
	if (plan_has_software_event(plan))
		return "software events and tracepoints cannot read the LBRs";
	return NULL;
}

static enum lsk_stacks stacks_choose(const struct lsk_plan *plan, const struct lsk_request *request,
				     const char *obstacle)
{
	bool has_use = plan->events.evsels.count || (plan->config.kevents & LSK_KEVENT_STACKS);
	enum lsk_stacks stacks = request->stacks;

	if (stacks == LSK_STACKS_AUTO) {
		bool is_default = !lsk_request_names_events(request) && !request->config.branches;

		stacks = is_default || (plan->config.kevents & LSK_KEVENT_STACKS) ?
				 LSK_STACKS_BEST :
				 LSK_STACKS_NONE;
	}
	if (stacks != LSK_STACKS_BEST)
		return stacks;
	if (!has_use)
		return LSK_STACKS_NONE;
	/* The LBRs alone need the fewest interrupts, and no registers. */
	if (!obstacle && (lsk_cpuset_count(&request->config.quiet_cpus) || plan->is_locked_down))
		return LSK_STACKS_LBR;
	return LSK_STACKS_UNWIND;
}

/* Only where PEBS records hold the LBRs and the registers can those spare a sample its interrupt. */
static void unwinding_plan(struct lsk_plan *plan, bool has_lbr_stacks, bool has_precise)
{
	struct lsk_config *config = &plan->config;

	config->flags |= LSK_CAPTURE_USER_SNAPSHOT | LSK_CAPTURE_LIVE_STACK;
	if (has_lbr_stacks && has_precise &&
	    lsk_cores_have(&plan->events.cores, LSK_CAP_PEBS_LBR) && !plan_has_basic_pebs(plan))
		config->flags |= LSK_CAPTURE_LBR_STACK;
	if (!config->snapshot_bytes)
		config->snapshot_bytes = LSK_MIN(DEFAULT_LIVE_BYTES,
						 (config->ring_bytes ?: SNAPSHOT_RING_BYTES) / 4);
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

static void modes_choose(struct lsk_plan *plan, const struct lsk_request *request,
			 const char *lbr_obstacle)
{
	enum lsk_stacks stacks = stacks_choose(plan, request, lbr_obstacle);
	struct lsk_config *config = &plan->config;
	uint32_t modes = 0;

	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (evsel->is_read)
			continue;
		modes |= evsel->flags;
		if ((evsel->flags & LSK_COUNT_PRECISE) && evsel_has_latency(evsel) &&
		    !plan_has_basic_pebs(plan))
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
	}
	if (stacks == LSK_STACKS_UNWIND)
		unwinding_plan(plan, !lbr_obstacle, modes & LSK_COUNT_PRECISE);
	/* These cost one interrupt per sample already. */
	if ((stacks == LSK_STACKS_FP || stacks == LSK_STACKS_DWARF) && plan->samples_kernel)
		config->flags |= LSK_CAPTURE_KERNEL_STACK;
	/* As in perf, branches with no mode of their own take the events'. */
	if (config->branches && !(config->branches & BRANCH_MODES))
		config->branches |= (modes & LSK_COUNT_USER ? LSK_BRANCH_USER : 0) |
				    (modes & LSK_COUNT_KERNEL ? LSK_BRANCH_KERNEL : 0);
}

static uint32_t kevents_choose(const struct lsk_request *request)
{
	uint32_t kevents = request->config.kevents;

	if (!request->kevents_named &&
	    (!lsk_request_names_events(request) || kevents || request->stamp_counters ||
	     lsk_cpuset_count(&request->config.quiet_cpus)))
		kevents |= LSK_KEVENTS_DEFAULT;
	/* Only the switches tell whether a stage had its counters to itself. */
	if ((kevents & LSK_KEVENT_STACKS) || request->stamp_counters)
		kevents |= LSK_KEVENT_SCHED;
	if (kevents & LSK_KEVENT_SMI)
		kevents |= LSK_KEVENT_IRQ;
	return kevents;
}

int lsk_plan_choose_events(struct lsk_plan *plan, const struct lsk_request *request,
			   const struct lsk_machine *machine)
{
	int err;

	*plan = (struct lsk_plan){ .config = request->config, .frequency = request->frequency };
	plan->is_locked_down = machine->features & LSK_FEATURE_LOCKDOWN;
	plan->config.counters = (lsk_counter_vec){ 0 };
	plan->config.kevents = kevents_choose(request);
	lsk_cores_init(&plan->events.cores, machine->cpus.items, machine->cpus.count,
		       &request->target.cpus);
	err = request->perfmon ? lsk_perfmon_load(&plan->events.cores, request->perfmon) : 0;
	if (err || !request_samples(request))
		return err;
	err = request_check_details(plan, request);
	if (err)
		return err;
	err = events_choose(plan, request);
	if (err)
		return err;
	err = lsk_carried_choose(&plan->carried, &plan->events, machine);
	if (err)
		return err;
	periods_choose(plan, request, machine->tsc_khz);
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (!request->frequency ||
		    (!evsel->is_read && (!evsel->is_software || evsel->is_timer)))
			return 0;
	}
	return lsk_fail(
		LSK_ERR_USAGE,
		"software events and tracepoints have no steady rate for -F; -c N takes one in N");
}

static int placements_compare(const void *left, const void *right)
{
	const struct lsk_placement *a = left, *b = right;

	return LSK_COMPARE(a->evsel, b->evsel) ?: LSK_COMPARE(a->core, b->core);
}

static bool plan_names_counters(const struct lsk_plan *plan)
{
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (evsel->is_read)
			return true;
	}
	return false;
}

int lsk_plan_place_counters(struct lsk_plan *plan, const struct lsk_request *request)
{
	int err =
		plan->events.evsels.count ? lsk_schedule_build(&plan->schedule, &plan->events) : 0;

	if (err == LSK_ERR_UNSUPPORTED && plan_names_counters(plan))
		return lsk_fail(
			err,
			"the events under :S do not all fit on the counters at once; name fewer");
	if (err)
		return err;
	lsk_schedule_warn(&plan->events);
	/* The file lists the events in this order. */
	lsk_vec_sort(&plan->schedule.placements, placements_compare);
	lsk_carried_take_named(&plan->carried, &plan->events, &plan->schedule);
	if (plan->carried.events.count && !plan->carried.are_read)
		plan->config.flags |= LSK_CAPTURE_PEBS_COUNTERS;
	lsk_vec_for_each(counter, &plan->schedule.counters)
		lsk_vec_push(&plan->config.counters, *counter);
	lsk_vec_for_each(counter, &request->config.counters)
		lsk_vec_push(&plan->config.counters, *counter);
	return 0;
}

static bool plan_is_batched(const struct lsk_plan *plan)
{
	const struct lsk_cores *cores = &plan->events.cores;
	const struct lsk_config *config = &plan->config;

	if ((config->flags & (LSK_CAPTURE_FP_STACK | LSK_CAPTURE_KERNEL_STACK)) ||
	    ((config->flags & LSK_CAPTURE_USER_SNAPSHOT) &&
	     !(config->flags & LSK_CAPTURE_LBR_STACK)))
		return false;
	if ((config->branches || (config->flags & LSK_CAPTURE_LBR_STACK)) &&
	    !lsk_cores_have(cores, LSK_CAP_PEBS_LBR))
		return false;
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if ((!evsel->is_read && !(evsel->flags & LSK_COUNT_PRECISE)) ||
		    (evsel->flags & LSK_COUNT_READ))
			return false;
	}
	/* Format 2 has no time in its records. */
	return plan->events.evsels.count && cores->kinds[0].caps.pebs_format >= 3;
}

static int request_check_stacks(const struct lsk_plan *plan, const struct lsk_request *request,
				const char *lbr_obstacle)
{
	if (!plan->events.evsels.count && !(plan->config.kevents & LSK_KEVENT_STACKS) &&
	    (lsk_request_names_stacks(request) ||
	     (request->config.flags & LSK_CAPTURE_KERNEL_STACK)))
		return lsk_fail(
			LSK_ERR_USAGE,
			"this capture has no samples to take stacks with; add -e or --off-cpu, or leave out -g, --call-graph and --kernel-stacks");
	if (request->stacks == LSK_STACKS_LBR && lbr_obstacle)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "%s; use -g, or --call-graph fp",
				lbr_obstacle);
	if (plan->config.branches && plan_has_software_event(plan))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"software events and tracepoints have no branch records; sample them in another run");
	return 0;
}

int lsk_plan_choose_stacks(struct lsk_plan *plan, const struct lsk_request *request,
			   const char *driver_obstacle)
{
	const char *obstacle = lbr_stacks_obstacle(plan) ?: driver_obstacle;
	struct lsk_config *config = &plan->config;
	int err = request_check_stacks(plan, request, obstacle);

	if (err)
		return err;
	modes_choose(plan, request, obstacle);
	/* For tail, which says where a slow message waited. */
	if ((config->flags & LSK_CAPTURE_LIVE_STACK) &&
	    (config->kevents & (LSK_KEVENT_SCHED | LSK_KEVENT_STACKS)) == LSK_KEVENT_SCHED)
		config->kevents |= LSK_KEVENT_WAITS;
	config->ring_may_shrink = !config->ring_bytes;
	if (!config->ring_bytes)
		config->ring_bytes =
			config->snapshot_bytes ? SNAPSHOT_RING_BYTES : DEFAULT_RING_BYTES;
	plan->batched = plan_is_batched(plan);
	return 0;
}

void lsk_plan_carry_counters(struct lsk_plan *plan, const struct lsk_request *request)
{
	struct lsk_config *config = &plan->config;

	if (lsk_request_names_events(request) && !request->wants_counters)
		return;
	/* Counters make the batches short, and these two ask for few interrupts. */
	if (lsk_cpuset_count(&config->quiet_cpus) || config->pebs_bytes)
		return;
	/* A live capture's free counters are its caller's. */
	if (plan->carried.events.count || lsk_config_sets(config) || request->live.history)
		return;
	lsk_carried_add_usual(&plan->carried, &plan->events, &plan->schedule, &config->counters);
	if (plan->carried.events.count)
		config->flags |= LSK_CAPTURE_PEBS_COUNTERS;
}

const char *lsk_plan_call_graph(const struct lsk_plan *plan)
{
	if (plan->config.flags & LSK_CAPTURE_LIVE_STACK)
		return "unwind";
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
	lsk_carried_free(&plan->carried);
	lsk_evlist_free(&plan->stamp_counters.events);
	free(plan->stamp_counters.text);
	lsk_vec_for_each(text, &plan->event_texts)
		free(*text);
	lsk_vec_free(&plan->event_texts);
	lsk_evlist_free(&plan->events);
}
