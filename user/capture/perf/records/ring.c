// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/ring.h"

#include <unistd.h>

#include "capture/perf/events/aux.h"
#include "format/segments.h"
#include "pmu/readout.h"

/* The kernel takes a record's time before it publishes it, and a virtual CPU may stall between. */
#define MARK_DELAY_MS 100

static void lost_write(struct lsk_perf_ring *ring, enum lsk_loss cause, uint64_t count)
{
	struct lsk_record_lost *record = lsk_perf_output_add(
		&ring->output, (struct lsk_record){ LSK_RECORD_LOST, .arg = cause },
		sizeof(*record));

	record->count = count;
	lsk_perf_readings_skip(&ring->samples.readings);
}

static void sample_lose(struct lsk_perf_ring *ring)
{
	ring->lost_samples++;
	lost_write(ring, LSK_LOSS_SAMPLES, 1);
}

/* The record does not say what was lost. Where it can be either, only the totals will. */
static void overflow_take(struct lsk_perf_ring *ring, uint64_t count)
{
	const struct lsk_config *config = ring->output.list->config;

	ring->lost_records += count;
	ring->has_lost = true;
	ring->kevents = (struct lsk_perf_kevents){ 0 };
	if (config->kevents)
		lost_write(ring, LSK_LOSS_EVENTS, lsk_config_samples(config) ? 0 : count);
	else
		lost_write(ring, LSK_LOSS_SAMPLES, count);
}

/* With no switch so far, @task has been running since the start. */
static void task_learn(struct lsk_perf_ring *ring, struct lsk_thread_id task)
{
	uint64_t since = LSK_MAX(ring->start_time, ring->marked);

	if (ring->kevents.knows_task || !(ring->output.list->config->kevents & LSK_KEVENT_SCHED))
		return;
	if (!since || since > ring->output.time || ring->has_lost)
		since = ring->output.time;
	lsk_perf_kevents_set_task(&ring->kevents, &ring->output, task, since);
}

static bool record_is_switch(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static void follower_take(struct lsk_perf_ring *ring, const struct perf_event_header *record,
			  struct lsk_thread_id task)
{
	bool is_switch = record_is_switch(record);
	bool leaves = is_switch && (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	bool is_exec =
		record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);

	if (ring->visit_task && !is_switch)
		ring->visit_task(ring->context, record);
	if (!is_switch && !is_exec)
		return;
	if (ring->buffer->aux && task.tid != LSK_ID_HIDDEN && !leaves && !is_exec)
		lsk_perf_trace_switch(&ring->trace, task, ring->output.time);
	ring->has_switched = true;
	ring->follows = leaves ? (struct lsk_thread_id){ 0 } : task;
}

/* The measured thread that runs, or NULL. @sampled, if any, is what a sample says. */
static const struct lsk_thread_id *thread_find(struct lsk_perf_ring *ring,
					       const struct lsk_perf_evsel *evsel,
					       const struct lsk_thread_id *sampled)
{
	bool sees_others = evsel->is_whole_cpu && lsk_config_has_tasks(ring->output.list->config);
	/* A task that has been reaped has no id left. */
	bool has_id = sampled && sampled->tid != LSK_ID_HIDDEN;

	if (!ring->has_switched)
		ring->follows = ring->first_task;
	if (!sees_others)
		return has_id ? sampled : &ring->follows;
	if (!ring->follows.tid || (has_id && sampled->tid != ring->follows.tid))
		return NULL;
	return &ring->follows;
}

static void group_take(struct lsk_perf_ring *ring, const struct lsk_perf_evsel *evsel,
		       const void *reading, const struct lsk_thread_id *thread)
{
	const lsk_counter_vec *counters = &ring->output.list->config->counters;
	const struct lsk_record_counts *record =
		lsk_perf_counts_write(&ring->counts, &ring->output, evsel, reading, thread);

	if (!record)
		return;
	if (!ring->totals)
		ring->totals = lsk_alloc_array(counters->count, sizeof(*ring->totals));
	lsk_values_add_record(ring->totals, counters, 0, record, ring->core_type);
}

static void counter_sample_take(struct lsk_perf_ring *ring, const struct lsk_perf_evsel *evsel,
				const struct lsk_perf_sample_head *sample)
{
	const struct lsk_config *config = ring->output.list->config;
	const struct lsk_counter *counter = &config->counters.items[evsel->counter];
	const struct lsk_thread_id *thread = thread_find(ring, evsel, &sample->thread);

	if ((evsel->attr.sample_type & PERF_SAMPLE_READ) && !(counter->flags & LSK_COUNT_READ))
		group_take(ring, evsel, sample->rest, thread);
	if (counter->slot < LSK_SLOT_TIMER)
		ring->kevents.nmi_is_own = true;
	if (counter->slot == LSK_SLOT_TIMER && (config->kevents & LSK_KEVENT_IRQ)) {
		ring->kevents.timer_is_own = true;
		lsk_perf_output_add_timed(&ring->output,
					  (struct lsk_record){ .type = LSK_RECORD_OWN_WORK });
	}
	if (evsel->attr.precise_ip)
		ring->flushed = LSK_MAX(ring->flushed, ring->output.time);
	if (thread && !lsk_perf_sample_write(&ring->samples, &ring->output, evsel, sample))
		sample_lose(ring);
}

/* Enabling or disabling an event interrupts its CPU, which the other events then see. */
static bool kevent_is_own(const struct lsk_perf_ring *ring, const struct lsk_perf_evsel *evsel)
{
	uint64_t start = ring->start_time, stop = ring->stop_time, time = ring->output.time;

	return lsk_perf_kevent_is_cross_call(evsel->kevent) &&
	       (!start || time < start || (stop && time > stop));
}

/* Unless a counter can have lost it, it is a fault or a wait's stack. The switches are still whole. */
static void unknown_take(struct lsk_perf_ring *ring)
{
	ring->unknown_samples++;
	lsk_vec_for_each(counter, &ring->output.list->config->counters) {
		if (counter->period && lsk_counter_is_software(counter) &&
		    counter->extra == PERF_TYPE_SOFTWARE) {
			sample_lose(ring);
			return;
		}
	}
	ring->lost_kevents++;
}

static void sample_take(struct lsk_perf_ring *ring, const struct lsk_perf_evsel *named,
			const struct lsk_perf_sample_head *sample)
{
	const struct lsk_perf_evsel *evsel = lsk_perf_sampler_find(&ring->samplers, named, sample);

	if (!evsel) {
		unknown_take(ring);
		return;
	}
	task_learn(ring, sample->thread);
	switch (evsel->role) {
	case LSK_PERF_COUNTER:
		counter_sample_take(ring, evsel, sample);
		break;
	case LSK_PERF_KEVENT:
		if (!kevent_is_own(ring, evsel))
			lsk_perf_kevents_write(&ring->kevents, &ring->output, evsel, sample);
		break;
	case LSK_PERF_BLOCK:
		lsk_perf_sample_write(&ring->samples, &ring->output, evsel, sample);
		break;
	case LSK_PERF_CUT:
	case LSK_PERF_EXEC_CUT:
		group_take(ring, evsel, sample->rest, thread_find(ring, evsel, &sample->thread));
		/* An exec is no switch. The kernel reads the sets first, as they were enabled last. */
		if (evsel->role == LSK_PERF_EXEC_CUT || evsel->is_timed_apart)
			break;
		/* A task that exits has no record of its last switch. */
		ring->has_switched = true;
		ring->follows = (struct lsk_thread_id){ 0 };
		break;
	default:
		break;
	}
}

static void switches_take(struct lsk_perf_ring *ring, const struct lsk_perf_evsel *evsel,
			  const struct perf_event_header *record, struct lsk_thread_id task)
{
	bool leaves = record_is_switch(record) && (record->misc & PERF_RECORD_MISC_SWITCH_OUT);

	if (leaves || record->type == PERF_RECORD_EXIT)
		task_learn(ring, task);
	if (record_is_switch(record))
		ring->flushed = LSK_MAX(ring->flushed, ring->output.time);
	lsk_perf_kevents_write_switch(&ring->kevents, &ring->output, evsel, record);
}

static void trace_take(struct lsk_perf_ring *ring, const struct perf_event_header *record,
		       struct lsk_thread_id task)
{
	/* The kernel says so when an event first traces, which may be with no switch. */
	if (record->type == PERF_RECORD_ITRACE_START)
		lsk_perf_trace_switch(&ring->trace, task, ring->output.time);
	else if (record->type == PERF_RECORD_AUX &&
		 lsk_perf_trace_take(&ring->trace, ring->buffer, record, ring->output.time))
		lsk_perf_aux_resume(ring->output.list, ring->buffer->cpu);
}

static void record_take(struct lsk_perf_ring *ring, const struct perf_event_header *record)
{
	struct lsk_perf_origin origin = lsk_perf_record_origin(record);
	const struct lsk_perf_evsel *evsel = lsk_map_pointer(&ring->samplers.evsels, origin.id);
	const uint64_t *body = (const uint64_t *)(record + 1);
	struct lsk_perf_output *output = &ring->output;
	uint64_t time = output->time;

	/* A sample with another program's id has the time of that program's clock too. */
	if (evsel || record->type != PERF_RECORD_SAMPLE)
		time = lsk_perf_clock_to_tsc(&ring->clock, origin.time);
	output->time = LSK_MAX(time, ring->marked);
	ring->newest = LSK_MAX(ring->newest, output->time);
	if (record->type == PERF_RECORD_LOST) {
		overflow_take(ring, body[1]);
	} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
		ring->lost_samples += body[0];
		lost_write(ring, LSK_LOSS_SAMPLES, body[0]);
	} else if (record->type == PERF_RECORD_THROTTLE) {
		ring->throttles++;
		lost_write(ring, LSK_LOSS_THROTTLES, 1);
		lsk_perf_output_add_timed(output,
					  (struct lsk_record){ LSK_RECORD_THROTTLE, .arg = 1 });
	} else if (record->type == PERF_RECORD_UNTHROTTLE) {
		lsk_perf_output_add_timed(output,
					  (struct lsk_record){ LSK_RECORD_THROTTLE, .arg = 0 });
	} else if (record->type == PERF_RECORD_SAMPLE) {
		sample_take(ring, evsel, (const void *)record);
	} else if (!evsel) {
		return;
	} else if (evsel->role == LSK_PERF_TRACE) {
		trace_take(ring, record, origin.thread);
	} else if (evsel->role == LSK_PERF_FOLLOWER) {
		follower_take(ring, record, origin.thread);
	} else if (evsel->role == LSK_PERF_SWITCHES) {
		switches_take(ring, evsel, record, origin.thread);
	}
}

/* Returns the time up to which it has read. */
static uint64_t pass_begin(struct lsk_perf_ring *ring)
{
	uint64_t now = lsk_perf_clock_update(&ring->clock);

	lsk_perf_buffer_begin(ring->buffer);
	return now;
}

void lsk_perf_ring_read(struct lsk_perf_ring *ring)
{
	const struct perf_event_header *record;

	pass_begin(ring);
	while ((record = lsk_perf_buffer_next(ring->buffer)))
		record_take(ring, record);
}

void lsk_perf_ring_read_group(struct lsk_perf_ring *ring, const struct lsk_perf_fd *reader)
{
	size_t size =
		offsetof(struct lsk_perf_group_reading, values[ring->output.list->evsels.count]);
	g_autofree struct lsk_perf_group_reading *reading = lsk_alloc(size);
	/* First, so that a switch in between makes this reading the older one, which is left out. */
	bool has_read = read(reader->fd, reading, size) > 0;

	lsk_perf_ring_read(ring);
	ring->output.time = lsk_perf_clock_update(&ring->clock);
	if (has_read)
		group_take(ring, reader->evsel, reading, thread_find(ring, reader->evsel, NULL));
}

/* A thread that polls without a sample leaves no record at all. */
static void first_task_write(struct lsk_perf_ring *ring)
{
	struct lsk_thread_id task = ring->first_task;

	ring->output.time = ring->start_time;
	if (task.tid && !ring->newest && !ring->marked)
		task_learn(ring, task);
}

static void mark_write(struct lsk_perf_ring *ring, uint64_t now)
{
	const struct lsk_config *config = ring->output.list->config;

	if (!ring->start_time || now < ring->next_mark_due)
		return;
	if (ring->next_mark_due)
		first_task_write(ring);
	if (ring->next_mark > ring->marked && ring->newest > ring->marked) {
		ring->output.time = ring->marked = ring->next_mark;
		lsk_perf_output_add_timed(&ring->output,
					  (struct lsk_record){ .type = LSK_RECORD_MARK });
	}
	/* Linux batches PEBS records too, until its buffer fills or the task leaves. */
	ring->next_mark = lsk_config_uses_pebs(config) ? LSK_MIN(ring->flushed, now) : now;
	ring->next_mark_due = now + (uint64_t)MARK_DELAY_MS * ring->output.tsc_khz;
}

/* The kernel tells of a full buffer before the CPU's next record, which may never have come. */
static void last_overflow_take(struct lsk_perf_ring *ring, uint64_t now)
{
	uint64_t lost = 0;

	lsk_vec_for_each(fd, &ring->output.list->fds) {
		if (fd->cpu == ring->buffer->cpu)
			lost += lsk_perf_fd_read(fd).lost;
	}
	if (lost <= ring->lost_records)
		return;
	ring->output.time = LSK_MAX(ring->stop_time ?: now, LSK_MAX(ring->newest, ring->marked));
	overflow_take(ring, lost - ring->lost_records);
}

static void output_spool(struct lsk_perf_ring *ring, struct lsk_spool *spool)
{
	lsk_spool_add(spool, LSK_CHUNK_RING, ring->stream, ring->output.words.items,
		      ring->output.words.count * sizeof(uint64_t));
	ring->output.words.count = 0;
}

static void trace_spool(struct lsk_perf_ring *ring, struct lsk_spool *spool,
			enum lsk_drain_pass pass)
{
	struct lsk_perf_trace *trace = &ring->trace;

	lsk_perf_trace_cut(trace, pass == LSK_DRAIN_LAST);
	/* One watermark may be many times a chunk. */
	for (size_t first = 0, end = 0; end < trace->out.count;) {
		end += lsk_segment_stride((const void *)(trace->out.items + end));
		if (end - first < LSK_DRAIN_CHUNK_BYTES && end < trace->out.count)
			continue;
		lsk_spool_add(spool, LSK_CHUNK_TRACE, ring->stream, trace->out.items + first,
			      end - first);
		first = end;
	}
	trace->out.count = 0;
}

void lsk_perf_ring_drain(void *data, struct lsk_spool *spool, enum lsk_drain_pass pass)
{
	struct lsk_perf_ring *ring = data;
	uint64_t now = pass_begin(ring);
	const struct perf_event_header *record;

	while ((record = lsk_perf_buffer_next(ring->buffer))) {
		record_take(ring, record);
		if (ring->output.words.count * sizeof(uint64_t) >= LSK_DRAIN_CHUNK_BYTES)
			output_spool(ring, spool);
		if (ring->trace.held.count >= LSK_DRAIN_CHUNK_BYTES)
			trace_spool(ring, spool, LSK_DRAIN_WOKEN);
	}
	if (pass != LSK_DRAIN_WOKEN)
		trace_spool(ring, spool, pass);
	if (pass == LSK_DRAIN_LAST) {
		first_task_write(ring);
		last_overflow_take(ring, now);
	} else {
		mark_write(ring, now);
	}
	if (pass != LSK_DRAIN_WOKEN)
		output_spool(ring, spool);
}

void lsk_perf_ring_free(struct lsk_perf_ring *ring)
{
	lsk_map_free(&ring->samplers.evsels);
	lsk_vec_free(&ring->output.words);
	lsk_perf_sample_free(&ring->samples.storage);
	lsk_perf_counts_free(&ring->counts);
	lsk_perf_trace_free(&ring->trace);
	free(ring->totals);
}
