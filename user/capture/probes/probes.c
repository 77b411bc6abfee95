// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/probes.h"

#include "base/files/file.h"
#include "capture/perf/events/clock.h"
#include "capture/perf/events/evlist.h"
#include "capture/probes/uprobes.h"

/* 40 ms of a million hits a second. */
#define RING_BYTES	 (4U << 20)
#define LEAST_RING_BYTES (64U << 10)

/* A hit, or with @lost the news that so many before it were. */
struct pending {
	struct lsk_probe_hit hit;
	uint64_t site;
	uint64_t lost;
	uint64_t since;
	uint64_t order;
};

struct ring {
	uint64_t last_tsc;
	uint64_t lost;
};

struct lsk_probes {
	const struct lsk_probe_plan *plan;
	struct lsk_uprobes uprobes;
	struct lsk_perf_clock clock;
	struct lsk_perf_evlist list;
	lsk_perf_buffer_vec buffers;
	struct ring *rings; /* One for each buffer. */

	struct lsk_stamp_output *output;
	struct lsk_hit_stamper stamper;
	LSK_VEC(struct pending) pending;
	uint64_t order;
	bool has_stopped;
};

static int events_open(struct lsk_probes *probes, const struct lsk_config *config)
{
	/* The recorder polls, so no ring needs to wake it. */
	const struct lsk_perf_buffer_request request = { &config->cpus, &config->cpus, RING_BYTES,
							 LEAST_RING_BYTES,
							 .uses_clockid =
								 probes->clock.uses_clockid };
	struct lsk_perf_evsel *evsel;

	probes->list = (struct lsk_perf_evlist){ config, .uses_clockid = request.uses_clockid };
	evsel = lsk_perf_evlist_add(&probes->list, LSK_PERF_OTHER, "the uprobes of --message");
	evsel->attr.type = PERF_TYPE_TRACEPOINT;
	evsel->attr.config = probes->uprobes.id;
	evsel->attr.sample_period = 1;
	evsel->attr.sample_type |= PERF_SAMPLE_RAW;
	if (lsk_perf_evlist_open(&probes->list, &config->cpus) ||
	    lsk_perf_buffers_map(&probes->buffers, &request))
		return LSK_ERR_SYSTEM;
	probes->rings = lsk_alloc_array(probes->buffers.count, sizeof(*probes->rings));
	return lsk_perf_evlist_connect(&probes->list, &probes->buffers);
}

struct lsk_probes *lsk_probes_open(const struct lsk_probe_plan *plan,
				   const struct lsk_config *config)
{
	struct lsk_probes *probes = lsk_alloc(sizeof(*probes));
	double ns;

	probes->plan = plan;
	lsk_perf_clock_init(&probes->clock);
	/* The trial comes last, since closing a tracepoint's only event takes grace periods. */
	if (lsk_uprobes_define(&probes->uprobes, plan) || events_open(probes, config) ||
	    lsk_uprobes_measure(&probes->uprobes, &ns)) {
		lsk_probes_close(probes);
		return NULL;
	}
	lsk_note("%zu probes are set, and a hit costs %.2f us here", plan->sites.count, ns / 1000);
	json_object_set_new(plan->description, "probe_ns", json_real(ns));
	return probes;
}

void lsk_probes_close(struct lsk_probes *probes)
{
	if (!probes)
		return;
	lsk_perf_evlist_free(&probes->list);
	lsk_perf_buffers_unmap(&probes->buffers);
	lsk_uprobes_remove(&probes->uprobes);
	lsk_hit_stamper_free(&probes->stamper);
	lsk_vec_free(&probes->pending);
	free(probes->rings);
	free(probes);
}

static char *thread_name(void *context, uint32_t pid, uint32_t tid)
{
	(void)context;
	return lsk_file_read_line("/proc/%u/task/%u/comm", pid, tid);
}

void lsk_probes_start(struct lsk_probes *probes, struct lsk_stamp_output *output)
{
	probes->output = output;
	probes->stamper = (struct lsk_hit_stamper){ &output->encoder, probes->plan->description,
						    .thread_name = thread_name };
	lsk_perf_evlist_start(&probes->list);
}

void lsk_probes_stop(struct lsk_probes *probes)
{
	lsk_perf_evlist_stop(&probes->list);
	probes->has_stopped = true;
}

/* False for a hit of the trial's probe, in a target that is lowskid too. */
static bool hit_decode(const struct lsk_probes *probes, const struct lsk_perf_sample_head *sample,
		       struct pending *pending)
{
	/* The raw record follows its size. */
	const char *raw = (const char *)sample->rest + sizeof(uint32_t) + probes->uprobes.offset;
	struct lsk_probe_hit *hit = &pending->hit;
	struct lsk_uprobe_record record = { 0 };
	const struct lsk_probe_site *site;

	memcpy(&record, raw,
	       offsetof(struct lsk_uprobe_record, values) +
		       probes->plan->nr_values * sizeof(uint64_t));
	if (record.site >= probes->plan->sites.count)
		return false;
	site = &probes->plan->sites.items[record.site];
	pending->site = record.site;
	hit->pid = sample->thread.pid;
	hit->tid = sample->thread.tid;
	hit->goroutine = record.goroutine;
	hit->depth = record.stack_top - record.sp;
	hit->caller = record.caller;
	hit->id = record.values[0] & site->values[0].mask;
	for (int i = 0; i < LSK_STAMP_MAX_TAGS; i++)
		hit->tags[i] = record.values[1 + i] & site->values[1 + i].mask;
	return true;
}

static void loss_add(struct lsk_probes *probes, struct ring *ring, uint64_t tsc, uint64_t count)
{
	ring->lost += count;
	lsk_vec_push(&probes->pending, (struct pending){ .hit.tsc = tsc,
							 .lost = count,
							 .since = ring->last_tsc,
							 .order = probes->order++ });
}

static void buffer_read(struct lsk_probes *probes, struct lsk_perf_buffer *buffer,
			struct ring *ring)
{
	const struct perf_event_header *record;

	lsk_perf_buffer_begin(buffer);
	while ((record = lsk_perf_buffer_next(buffer))) {
		uint64_t tsc =
			lsk_perf_clock_to_tsc(&probes->clock, lsk_perf_record_origin(record).time);
		struct pending pending = { .hit = { .tsc = LSK_MAX(tsc, ring->last_tsc),
						    .cpu = buffer->cpu },
					   .order = probes->order++ };

		if (record->type == PERF_RECORD_LOST)
			loss_add(probes, ring, pending.hit.tsc,
				 ((const uint64_t *)(record + 1))[1]);
		else if (record->type == PERF_RECORD_SAMPLE &&
			 hit_decode(probes, (const void *)record, &pending))
			lsk_vec_push(&probes->pending, pending);
		ring->last_tsc = pending.hit.tsc;
	}
}

/* The kernel tells of a full buffer before the CPU's next record, which may never have come. */
static void last_loss_add(struct lsk_probes *probes, int cpu, struct ring *ring, uint64_t tsc)
{
	uint64_t lost = 0;

	lsk_vec_for_each(fd, &probes->list.fds)
		lost += fd->cpu == cpu ? lsk_perf_fd_read(fd).lost : 0;
	if (lost > ring->lost)
		loss_add(probes, ring, tsc, lost - ring->lost);
}

static int pending_compare(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return LSK_COMPARE(a->hit.tsc, b->hit.tsc) ?: LSK_COMPARE(a->order, b->order);
}

static void pending_stamp(struct lsk_probes *probes, struct pending *pending)
{
	const struct lsk_probe_site *site = &probes->plan->sites.items[pending->site];
	struct lsk_probe_hit *hit = &pending->hit;

	if (pending->lost) {
		lsk_hit_stamper_lose(&probes->stamper, pending->since, hit->tsc, pending->lost);
		return;
	}
	lsk_vec_for_each(action, &site->actions) {
		hit->action = *action;
		lsk_hit_stamper_add(&probes->stamper, hit);
	}
	hit->action.kind = LSK_PROBE_EXIT;
	if (site->is_exit)
		lsk_hit_stamper_add(&probes->stamper, hit);
}

/* A thread's hit was in its CPU's buffer before its next one came, so none before @until is missing. */
size_t lsk_probes_drain(struct lsk_probes *probes, uint64_t until)
{
	struct lsk_stamp_totals *totals = &probes->output->totals;
	size_t kept = 0, count;

	lsk_perf_clock_update(&probes->clock);
	for (size_t i = 0; i < probes->buffers.count; i++) {
		buffer_read(probes, &probes->buffers.items[i], &probes->rings[i]);
		if (probes->has_stopped)
			last_loss_add(probes, probes->buffers.items[i].cpu, &probes->rings[i],
				      until);
	}
	lsk_vec_sort(&probes->pending, pending_compare);
	lsk_vec_for_each(pending, &probes->pending) {
		if (pending->hit.tsc < until || probes->has_stopped)
			pending_stamp(probes, pending);
		else
			probes->pending.items[kept++] = *pending;
	}
	count = probes->pending.count - kept;
	probes->pending.count = kept;

	totals->stamps = probes->stamper.stamps;
	totals->messages = probes->stamper.messages;
	totals->dropped = probes->stamper.dropped;
	totals->rings = probes->stamper.nr_rings;
	return count;
}

void lsk_probes_list_threads(const struct lsk_probes *probes, lsk_thread_id_vec *threads)
{
	lsk_map_for_each(entry, &probes->stamper.rings)
		lsk_vec_push(threads,
			     (struct lsk_thread_id){ entry->key >> 32, (uint32_t)entry->key });
}
