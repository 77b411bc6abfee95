// SPDX-License-Identifier: GPL-2.0
/* Linux's own driver, through perf_event_open. */
#include "capture/driver.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <lowskid/stamp.h>

#include "base/containers/search.h"
#include "capture/machine/clock.h"
#include "capture/perf/counters.h"
#include "capture/perf/events/aux.h"
#include "capture/perf/plan.h"
#include "capture/perf/slots.h"
#include "capture/perf/switches.h"
#include "capture/perf/threads.h"
#include "capture/perf/watch.h"

#define TICK_SECONDS	   0.01
#define WATCH_TICK_SECONDS 0.05

#define COUNTS_RING_BYTES (8U << 20)
#define TRACED_RING_BYTES (128U << 10)
#define LEAST_RING_BYTES  (16U << 10)
#define SNAPSHOTS_IN_RING 4

struct perf {
	struct lsk_driver driver;
	struct lsk_perf_machine machine;
	const struct lsk_config *config;

	struct lsk_perf_evlist list;
	lsk_perf_buffer_vec buffers;
	struct lsk_perf_ring *rings; /* One for each buffer. */
	struct lsk_drain *drain;
	struct lsk_perf_threads threads;
	struct lsk_perf_switches *switches;
	struct lsk_perf_watch *watch;

	unsigned int sets; /* That the driver rotates. The kernel multiplexes all other events. */
	unsigned int set;
	bool is_running;
	bool was_read; /* Since the last perf_read_counts(). */
};

static struct perf *perf_of(struct lsk_driver *driver)
{
	return (struct perf *)driver;
}

static struct lsk_driver *perf_open(void)
{
	struct perf *perf;

	if (lsk_perf_require(LSK_PERF_OWN_TASKS, "perf_event"))
		return NULL;
	perf = lsk_alloc(sizeof(*perf));
	perf->driver = (struct lsk_driver){ &lsk_perf_driver, &perf->machine.machine, .end_fd = -1,
					    .tick_due = INFINITY };
	if (!lsk_perf_machine_read(&perf->machine))
		return &perf->driver;
	free(perf);
	return NULL;
}

static void perf_close(struct lsk_driver *driver)
{
	struct perf *perf = perf_of(driver);

	lsk_perf_watch_close(perf->watch);
	lsk_perf_switches_close(perf->switches);
	lsk_perf_evlist_free(&perf->list);
	for (size_t i = 0; perf->rings && i < perf->buffers.count; i++)
		lsk_perf_ring_free(&perf->rings[i]);
	free(perf->rings);
	lsk_perf_buffers_unmap(&perf->buffers);
	lsk_perf_threads_free(&perf->threads);
	lsk_perf_machine_free(&perf->machine);
	free(perf);
}

static int perf_plan(struct lsk_driver *driver, const struct lsk_request *request,
		     struct lsk_plan *plan)
{
	return lsk_perf_plan(plan, request, driver->machine,
			     perf_of(driver)->machine.clock.uses_clockid);
}

static struct lsk_perf_ring *ring_of(const struct perf *perf, int cpu)
{
	size_t i = lsk_count_before(n, perf->buffers.count, perf->buffers.items[n].cpu < cpu);

	return i < perf->buffers.count && perf->buffers.items[i].cpu == cpu ? &perf->rings[i] :
									      NULL;
}

static void rings_init(struct perf *perf)
{
	const struct lsk_machine *machine = perf->driver.machine;

	perf->rings = lsk_alloc_array(perf->buffers.count, sizeof(*perf->rings));
	lsk_vec_for_each(caps, &machine->cpus) {
		struct lsk_perf_ring *ring = ring_of(perf, caps->cpu);

		if (!ring)
			continue;
		ring->buffer = &perf->buffers.items[ring - perf->rings];
		ring->stream = caps->cpu + (perf->config->is_beside_module ? LSK_SECOND_RING : 0);
		ring->core_type = caps->core_type;
		ring->clock = perf->machine.clock;
		ring->samplers = (struct lsk_perf_samplers){ &perf->list, .cpu = caps->cpu };
		ring->output = (struct lsk_perf_output){ &perf->list, .tsc_khz = machine->tsc_khz };
		ring->samples.pebs_has_branches = caps->flags & LSK_CAP_PEBS_LBR;
		ring->trace.is_whole_cpu = !lsk_config_has_tasks(perf->config);
		ring->visit_task = perf->config->ring_bytes ? NULL : lsk_perf_threads_see;
		ring->context = &perf->threads;
	}
	lsk_vec_for_each(fd, &perf->list.fds) {
		uint64_t id = 0;

		ioctl(fd->fd, PERF_EVENT_IOC_ID, &id);
		lsk_map_insert(&ring_of(perf, fd->cpu)->samplers.evsels, id)->pointer =
			(void *)fd->evsel;
	}
}

static int rings_map(struct perf *perf)
{
	const struct lsk_config *config = perf->config;
	/* When it only counts, the rings are polled. */
	g_autofree int *owners = config->trace.flags ? lsk_perf_aux_owners(&perf->list) : NULL;
	struct lsk_perf_buffer_request request = {
		.cpus = &config->cpus,
		.quiet_cpus = config->ring_bytes ? &config->quiet_cpus : &config->cpus,
		.bytes = config->ring_bytes ?: COUNTS_RING_BYTES,
		.least_bytes =
			LSK_MAX(LEAST_RING_BYTES, SNAPSHOTS_IN_RING * config->snapshot_bytes),
		.uses_clockid = perf->list.uses_clockid,
		.owners = owners,
	};

	if (config->ring_bytes && !config->ring_may_shrink)
		request.least_bytes = request.bytes;
	/* The trace needs the locked memory more. */
	else if (config->trace.flags && geteuid())
		request.bytes = LSK_MAX(request.least_bytes, TRACED_RING_BYTES);
	if (lsk_perf_buffers_map(&perf->buffers, &request) ||
	    lsk_perf_evlist_connect(&perf->list, &perf->buffers))
		return LSK_ERR_SYSTEM;
	rings_init(perf);
	return config->trace.flags ? lsk_perf_aux_map(&perf->list, &perf->buffers) : 0;
}

static bool config_needs_switches(const struct lsk_config *config)
{
	lsk_vec_for_each(counter, &config->counters) {
		if (lsk_perf_counter_needs_switches(counter))
			return true;
	}
	return false;
}

static bool perf_counts_own_threads(const struct perf *perf)
{
	return (perf->config->flags & LSK_CAPTURE_COUNTS) && !lsk_perf_reads_groups(perf->config);
}

static int rights_check(const struct perf *perf)
{
	const struct lsk_config *config = perf->config;

	if (!lsk_config_has_tasks(config))
		return lsk_perf_require(LSK_PERF_WHOLE_CPUS, "measuring whole CPUs");
	if (!perf_counts_own_threads(perf))
		return 0;
	if (config->flags & LSK_CAPTURE_ON_EXEC)
		return lsk_perf_require(LSK_PERF_WHOLE_CPUS, "without -p or -t, --per-thread");
	if (config_needs_switches(config))
		return lsk_perf_require(LSK_PERF_KERNEL_MODE, "counting switches by thread");
	if (config->flags & LSK_CAPTURE_INHERIT)
		lsk_note(
			"a thread that begins during the run is counted with the one that started it");
	return 0;
}

/* If not, one event follows a task to every CPU, which makes a fork much cheaper. */
static bool perf_opens_by_cpu(const struct perf *perf)
{
	const struct lsk_config *config = perf->config;

	return config->ring_bytes || config->is_read_by_cpu || lsk_perf_reads_groups(config) ||
	       !lsk_config_has_tasks(config) || perf->machine.core_pmus.count > 1 ||
	       (size_t)lsk_cpuset_count(&config->cpus) < perf->driver.machine->cpus.count;
}

/*
 * Between two threads with the same events, perf swaps their contexts and does not switch the
 * events. Linux 7.3 then counts a thread's users of LBR stacks against the other thread, and stops
 * saving its calls. An inherited event whose samples would read its count forbids the swap.
 */
static void context_swaps_forbid(struct lsk_perf_evlist *list)
{
	const uint32_t flags = LSK_CAPTURE_LBR_STACK | LSK_CAPTURE_INHERIT;
	struct lsk_perf_evsel *evsel;

	if ((list->config->flags & flags) != flags || !lsk_config_has_tasks(list->config))
		return;
	evsel = lsk_perf_evlist_add(list, LSK_PERF_OTHER, "the event that keeps LBR stacks");
	evsel->attr.sample_type |= PERF_SAMPLE_READ;
	/* Before Linux 6.12 it is refused, and not needed. */
	if (!lsk_perf_task_takes(&evsel->attr, -1))
		list->evsels.count--;
}

static int events_open(struct perf *perf)
{
	bool is_by_cpu = perf_opens_by_cpu(perf);
	int err;

	perf->list = (struct lsk_perf_evlist){ perf->config,
					       .uses_clockid = perf->machine.clock.uses_clockid };
	/* These start first and stop last, so that every sample has them around it. */
	err = lsk_perf_kevents_add(&perf->list);
	if (!err)
		err = lsk_perf_counters_add(&perf->list, &perf->machine, is_by_cpu);
	if (err)
		return err;
	context_swaps_forbid(&perf->list);
	if (perf->config->trace.flags)
		lsk_perf_aux_add(&perf->list);
	err = lsk_perf_evlist_open(&perf->list, is_by_cpu ? &perf->config->cpus : NULL);
	return err ? err : lsk_perf_aux_set_filters(&perf->list);
}

static int perf_configure(struct lsk_driver *driver, const struct lsk_config *config)
{
	struct perf *perf = perf_of(driver);
	int err;

	perf->config = config;
	perf->sets = lsk_perf_reads_groups(config) ? lsk_config_sets(config) : 0;
	err = rights_check(perf);
	if (!err)
		err = events_open(perf);
	if (err)
		return err;

	if (perf_counts_own_threads(perf))
		lsk_perf_threads_name_own(&perf->threads, &perf->list);
	if (config_needs_switches(config)) {
		perf->switches = lsk_perf_switches_open(config);
		if (!perf->switches)
			return LSK_ERR_SYSTEM;
	}
	if (lsk_config_has_tasks(config) && !(config->flags & LSK_CAPTURE_ON_EXEC) &&
	    !config->is_beside_module) {
		perf->watch = lsk_perf_watch_open(config);
		if (!perf->watch)
			return LSK_ERR_SYSTEM;
		driver->end_fd = lsk_perf_watch_fd(perf->watch);
	}
	return !config->ring_bytes && lsk_perf_reads_groups(config) ? rings_map(perf) : 0;
}

/* The rings come this late so that they take only the locked memory that the sideband has left. */
static int perf_attach(struct lsk_driver *driver, struct lsk_spool *spool)
{
	struct perf *perf = perf_of(driver);
	LSK_VEC(struct lsk_drained_ring) rings = { 0 };

	if (rings_map(perf))
		return LSK_ERR_SYSTEM;
	if (lsk_cpuset_count(&perf->config->quiet_cpus))
		lsk_note(
			"Linux interrupts a quiet core once for each %zuK of records; only the module never does",
			perf->buffers.items[0].size >> 10);
	lsk_vec_for_each(buffer, &perf->buffers)
		lsk_vec_push(&rings, (struct lsk_drained_ring){ ring_of(perf, buffer->cpu),
								buffer->cpu, buffer->fd });
	perf->drain =
		lsk_drain_start(rings.items, rings.count, lsk_perf_ring_drain, perf->config, spool);
	lsk_vec_free(&rings);
	return perf->drain ? 0 : LSK_ERR_SYSTEM;
}

static struct lsk_driver_totals perf_detach(struct lsk_driver *driver)
{
	struct perf *perf = perf_of(driver);
	struct lsk_driver_totals totals = { 0 };
	uint64_t unknown = 0;

	lsk_drain_finish(g_steal_pointer(&perf->drain));
	for (size_t i = 0; i < perf->buffers.count; i++) {
		const struct lsk_perf_ring *ring = &perf->rings[i];

		totals.samples += ring->samples.count;
		unknown += ring->unknown_samples;
		totals.trace_bytes += ring->trace.bytes;
		totals.trace_overruns += ring->trace.overruns;
		if (ring->clock.uses_clockid)
			totals.clock_error = LSK_MAX(totals.clock_error, ring->clock.error);
	}
	if (unknown)
		lsk_warn(
			"%" PRIu64
			" records had another event's id, and count as lost to a full ring; stop any other capture of these tasks' switches or page faults, and name each event once",
			unknown);
	return totals;
}

static bool list_asks_who_runs(const struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		if (evsel->role == LSK_PERF_FOLLOWER ||
		    (evsel->role == LSK_PERF_SWITCHES && lsk_config_has_tasks(list->config)))
			return !(list->config->flags & LSK_CAPTURE_ON_EXEC) ||
			       list->config->is_delayed;
	}
	return false;
}

/* A task that is on a CPU when the events start has no record of getting there. */
static void first_tasks_find(struct perf *perf)
{
	lsk_thread_id_vec threads = { 0 };

	lsk_scope_list_threads(&threads, perf->config);
	lsk_vec_for_each(thread, &threads) {
		struct lsk_perf_ring *ring =
			ring_of(perf, lsk_thread_running_cpu(thread->pid, thread->tid));

		if (ring)
			ring->first_task = *thread;
	}
	lsk_vec_free(&threads);
}

static void tick_schedule(struct perf *perf)
{
	if (perf->sets > 1 || perf->switches)
		perf->driver.tick_due = lsk_clock_seconds() + TICK_SECONDS;
	else if (perf->watch)
		perf->driver.tick_due = lsk_clock_seconds() + WATCH_TICK_SECONDS;
}

static int perf_start(struct lsk_driver *driver)
{
	struct perf *perf = perf_of(driver);
	uint64_t now;

	if (perf->switches)
		lsk_perf_switches_enable(perf->switches, true);
	lsk_perf_slots_clear(&perf->list);
	lsk_perf_evlist_start(&perf->list);
	perf->is_running = true;
	perf->set = perf->sets > 0;

	now = lsk_stamp_now_fenced();
	if (list_asks_who_runs(&perf->list))
		first_tasks_find(perf);
	for (size_t i = 0; i < perf->buffers.count; i++)
		perf->rings[i].start_time = now;
	tick_schedule(perf);
	return 0;
}

/* When it only counts: gives each running thread what it has counted since its last switch. */
static void groups_read(struct perf *perf, int cpu, unsigned int set)
{
	lsk_vec_for_each(fd, &perf->list.fds) {
		const struct lsk_perf_evsel *evsel = fd->evsel;

		if (!perf->config->ring_bytes && evsel->role == LSK_PERF_CUT && evsel->set == set &&
		    (cpu < 0 || fd->cpu == cpu))
			lsk_perf_ring_read_group(ring_of(perf, fd->cpu), fd);
	}
}

/* One CPU at a time, so that none is long without a set. */
static void sets_rotate(struct perf *perf)
{
	unsigned int next = perf->set % perf->sets + 1;

	lsk_cpuset_for_each(cpu, &perf->config->cpus) {
		lsk_perf_evlist_enable_set(&perf->list, cpu, perf->set, false);
		groups_read(perf, cpu, perf->set);
		lsk_perf_evlist_enable_set(&perf->list, cpu, next, true);
	}
	perf->set = next;
}

static int perf_tick(struct lsk_driver *driver)
{
	struct perf *perf = perf_of(driver);

	if (perf->sets > 1 && perf->is_running)
		sets_rotate(perf);
	if (perf->switches)
		lsk_perf_switches_poll(perf->switches);
	if (perf->watch)
		lsk_perf_watch_poll(perf->watch);
	tick_schedule(perf);
	return 0;
}

/* The rings are emptied too, because only their records tell of throttling. */
static int perf_stop(struct lsk_driver *driver)
{
	struct perf *perf = perf_of(driver);

	if (!perf->is_running)
		return 0;
	for (size_t i = 0; i < perf->buffers.count; i++)
		perf->rings[i].stop_time = lsk_stamp_now_fenced();
	lsk_perf_evlist_stop(&perf->list);
	if (perf->switches)
		lsk_perf_switches_enable(perf->switches, false);
	perf->is_running = false;
	lsk_drain_finish(g_steal_pointer(&perf->drain));
	return 0;
}

static void ring_read(const struct perf *perf, const struct lsk_perf_ring *ring,
		      struct lsk_cpu_reading *reading)
{
	const struct lsk_config *config = perf->config;

	reading->lost[LSK_LOSS_SAMPLES] += ring->lost_samples;
	reading->lost[LSK_LOSS_EVENTS] += ring->lost_kevents;
	reading->lost[LSK_LOSS_THROTTLES] += ring->throttles;
	if (ring->totals)
		lsk_values_add(reading->values, ring->totals, config->counters.count);
	/* Else the events have said which of them lost what. */
	if (!lsk_perf_access()->counts_losses || lsk_perf_reads_groups(config))
		reading->lost[lsk_config_samples(config) ? LSK_LOSS_SAMPLES : LSK_LOSS_EVENTS] +=
			ring->lost_records;
}

static int perf_read(struct lsk_driver *driver, int cpu, struct lsk_cpu_reading *reading)
{
	struct perf *perf = perf_of(driver);
	uint32_t tsc_khz = driver->machine->tsc_khz;

	memset(reading, 0, sizeof(*reading));
	perf->was_read = true;
	if (lsk_perf_reads_groups(perf->config)) {
		if (perf->set)
			groups_read(perf, cpu, perf->set);
		groups_read(perf, cpu, 0);
	} else {
		lsk_perf_counters_read(perf->list.fds.items, perf->list.fds.count, cpu, tsc_khz,
				       reading);
	}
	if (perf->switches)
		lsk_perf_switches_read(perf->switches, cpu, tsc_khz, reading);
	/* Until it stops, the rings are their threads'. */
	for (size_t i = 0; !perf->drain && i < perf->buffers.count; i++) {
		if (cpu < 0 || perf->buffers.items[i].cpu == cpu)
			ring_read(perf, &perf->rings[i], reading);
	}
	return 0;
}

static void perf_read_counts(struct lsk_driver *driver, lsk_counts_visitor *visit, void *context)
{
	struct perf *perf = perf_of(driver);

	/* Reading a thread's events interrupts it, so that waits until the counts are wanted. */
	if (perf_counts_own_threads(perf) && perf->was_read)
		lsk_perf_threads_read_own(&perf->threads, &perf->list, driver->machine->tsc_khz,
					  visit, context);
	perf->was_read = false;
	/* All of them first: a thread may have got its name on another CPU. */
	for (size_t i = 0; i < perf->buffers.count; i++)
		lsk_perf_ring_read(&perf->rings[i]);
	for (size_t i = 0; i < perf->buffers.count; i++)
		lsk_perf_threads_read_ring(&perf->threads, &perf->rings[i], visit, context);
}

const struct lsk_driver_ops lsk_perf_driver = {
	.name = "perf",
	.open = perf_open,
	.close = perf_close,
	.plan = perf_plan,
	.configure = perf_configure,
	.attach = perf_attach,
	.detach = perf_detach,
	.start = perf_start,
	.tick = perf_tick,
	.stop = perf_stop,
	.read = perf_read,
	.read_counts = perf_read_counts,
};
