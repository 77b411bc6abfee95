// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/flight.h"

#include <string.h>

#include "base/json.h"
#include "capture/flight/ring.h"
#include "capture/flight/stamps.h"
#include "capture/flight/trace.h"

/* Stamps reach us a quarter of a second late, and an arrival time may lie further back. */
#define HOLD_MS 1000
/* A message that has no end after this long is not waited for. */
#define IN_FLIGHT_MAX_MS 60000
/* A ring is drained twice a second. One that has been silent this long has nothing. */
#define SILENCE_MS 10000
/* A recorder that is killed loses this much more than what it held. */
#define CHECKPOINT_MS 5000

#define HELD_MAX_BYTES	(256U << 20)
#define TRACE_MAX_BYTES (1ULL << 30)
#define BATCH_MAX_BYTES (1U << 20)
/* For the last summary and the END chunk. */
#define ENDING_BYTES (64U << 10)
/* More than a chunk's header and frame add to its content. */
#define FRAMING_BYTES 128

struct cpu_state {
	struct lsk_flight_ring ring;
	struct lsk_flight_trace trace;
	/* The ring's state as far as it has been written. */
	bool written_inside;
	uint64_t written_time;
};

struct lsk_flight {
	struct lsk_writer *writer;
	uint64_t max_bytes;
	size_t batch_bytes;
	uint64_t ticks_per_ms;
	uint64_t margin;
	/* Linux hands over a trace only at a switch or a watermark. The file's limit bounds the windows. */
	bool trace_comes_late;

	struct lsk_flight_windows windows;
	struct lsk_flight_stamps *stamps;
	struct lsk_stamp_encoder stamps_out;
	struct cpu_state *cpus;
	size_t nr_cpus;

	uint64_t now;
	uint64_t checkpoint_time;
	uint64_t written_messages; /* These two are as the file's last summary has them. */
	uint64_t written_slow_kept;
	struct lsk_flight_summary summary;
};

static void cpu_state_free(struct cpu_state *state)
{
	lsk_flight_queue_free(&state->ring.held);
	lsk_vec_free(&state->ring.out);
	lsk_flight_queue_free(&state->trace.held);
	lsk_vec_free(&state->trace.out);
}

static uint64_t time_ago(const struct lsk_flight *flight, uint64_t ms)
{
	return flight->now - LSK_MIN(flight->now, ms * flight->ticks_per_ms);
}

static size_t pending_bytes(const struct lsk_flight *flight)
{
	size_t bytes = flight->stamps_out.bytes.count;

	for (size_t i = 0; i < flight->nr_cpus; i++)
		bytes += flight->cpus[i].ring.out.count * sizeof(uint64_t) +
			 flight->cpus[i].trace.out.count;
	return bytes;
}

static bool file_has_room(const struct lsk_flight *flight, uint64_t bytes)
{
	return lsk_writer_size(flight->writer) + bytes + ENDING_BYTES <= flight->max_bytes;
}

static int summary_write(struct lsk_flight *flight)
{
	json_t *json = lsk_flight_summary_encode(&flight->summary);
	int err = lsk_writer_add_json(flight->writer, LSK_CHUNK_FLIGHT, json);

	flight->written_messages = flight->summary.messages;
	flight->written_slow_kept = flight->summary.slow_kept;
	json_decref(json);
	return err;
}

/* A window that is left open would seem to last until the capture's end. */
static int file_mark_full(struct lsk_flight *flight)
{
	int err = 0;

	flight->summary.full = true;
	flight->summary.slow_kept = flight->written_slow_kept;
	for (size_t i = 0; i < flight->nr_cpus; i++) {
		struct cpu_state *state = &flight->cpus[i];
		const struct lsk_record_timed gap = { { .type = LSK_FILE_GAP, .words = 2 },
						      state->written_time };

		if (state->written_inside && !err)
			err = lsk_writer_add(flight->writer, LSK_CHUNK_RING, state->ring.cpu, &gap,
					     sizeof(gap));
		cpu_state_free(state);
	}
	flight->nr_cpus = 0;
	return err;
}

static int pending_write(struct lsk_flight *flight)
{
	struct lsk_stamp_encoder *out = &flight->stamps_out;
	int err = 0;

	if (out->bytes.count) {
		lsk_flight_stamps_mark(flight->stamps);
		err = lsk_writer_add(flight->writer, LSK_CHUNK_STAMPS, 0, out->bytes.items,
				     out->bytes.count);
	}
	for (size_t i = 0; !err && i < flight->nr_cpus; i++) {
		struct cpu_state *state = &flight->cpus[i];
		struct lsk_flight_ring *ring = &state->ring;

		if (ring->out.count)
			err = lsk_writer_add(flight->writer, LSK_CHUNK_RING, ring->cpu,
					     ring->out.items, ring->out.count * sizeof(uint64_t));
		if (state->trace.out.count && !err)
			err = lsk_writer_add(flight->writer, LSK_CHUNK_TRACE, ring->cpu,
					     state->trace.out.items, state->trace.out.count);
		ring->out.count = 0;
		state->trace.out.count = 0;
		state->written_inside = ring->inside;
		state->written_time = ring->time;
	}
	return err;
}

/* A sixteenth of the file is left for the mappings and names that its last windows need. */
static int checkpoint(struct lsk_flight *flight)
{
	uint64_t bytes = pending_bytes(flight) + 3 * (flight->nr_cpus + 1) * FRAMING_BYTES;
	int err = 0;

	flight->checkpoint_time = flight->now;
	if (!flight->summary.full) {
		err = file_has_room(flight, bytes + flight->max_bytes / 16) ?
			      pending_write(flight) :
			      file_mark_full(flight);
		if (!err)
			err = summary_write(flight);
	}
	lsk_stamp_encoder_reset(&flight->stamps_out);
	return err;
}

static int trace_advance(struct lsk_flight *flight, struct cpu_state *state, size_t room)
{
	int err = 0;

	while (!err && flight->nr_cpus &&
	       lsk_flight_trace_advance(&state->trace, &flight->windows, room, flight->batch_bytes))
		err = checkpoint(flight);
	return err;
}

static int rings_advance(struct lsk_flight *flight, uint64_t horizon, uint64_t complete)
{
	uint64_t needed = UINT64_MAX;
	int err = 0;

	flight->windows.horizon = LSK_MAX(flight->windows.horizon, horizon);
	for (size_t i = 0; i < flight->nr_cpus; i++) {
		struct lsk_flight_ring *ring = &flight->cpus[i].ring;
		bool more = true;

		/* A checkpoint that finds the file full frees every CPU's state. */
		while (more && !err && flight->nr_cpus) {
			more = lsk_flight_ring_advance(ring, &flight->windows, complete,
						       flight->batch_bytes);
			if (pending_bytes(flight) >= flight->batch_bytes)
				err = checkpoint(flight);
		}
		if (!err)
			err = trace_advance(flight, &flight->cpus[i], SIZE_MAX);
		needed = LSK_MIN(needed, ring->window);
	}
	if (!flight->trace_comes_late)
		lsk_flight_windows_forget(&flight->windows, needed);
	return err;
}

static int stamps_advance(struct lsk_flight *flight, uint64_t time, uint64_t give_up)
{
	int err = lsk_flight_stamps_complete(flight->stamps, time);

	while (!err &&
	       lsk_flight_stamps_advance(flight->stamps, time, give_up, flight->batch_bytes))
		err = checkpoint(flight);
	return err;
}

static int time_advance(struct lsk_flight *flight, const struct lsk_clock_pair *now)
{
	uint64_t settled, horizon;
	int err;

	flight->now = now->tsc;
	settled = time_ago(flight, HOLD_MS);
	err = stamps_advance(flight, settled - LSK_MIN(settled, flight->margin),
			     time_ago(flight, IN_FLIGHT_MAX_MS));
	if (err)
		return err;

	horizon = LSK_MIN(settled, lsk_flight_stamps_oldest(flight->stamps));
	err = rings_advance(flight, horizon - LSK_MIN(horizon, flight->margin + 1),
			    time_ago(flight, SILENCE_MS));
	if (!err && pending_bytes(flight) &&
	    flight->checkpoint_time <= time_ago(flight, CHECKPOINT_MS))
		err = checkpoint(flight);
	return err;
}

static int ring_take(struct lsk_flight *flight, int cpu, const void *records, size_t size)
{
	const struct lsk_record_timed *first = records;
	uint64_t horizon = flight->windows.horizon;
	size_t held_bytes = 0;

	for (size_t i = 0; i < flight->nr_cpus; i++) {
		struct lsk_flight_ring *ring = &flight->cpus[i].ring;

		if (ring->cpu == cpu)
			lsk_flight_queue_add(&ring->held, records, size);
		held_bytes += ring->held.bytes;
	}
	if (held_bytes <= HELD_MAX_BYTES || size < sizeof(*first))
		return 0;

	/* Over the memory limit, drop the oldest records. A later window may then be cut short. */
	if (first->tsc > horizon)
		horizon += (first->tsc - horizon) / 8;
	return rings_advance(flight, horizon, 0);
}

/* Over the memory limit, the oldest trace is filtered by the windows that are known by then. */
static int trace_take(struct lsk_flight *flight, int cpu, const void *segments, size_t size)
{
	struct cpu_state *fullest = flight->cpus;
	size_t held_bytes = 0;

	for (struct cpu_state *state = flight->cpus; state < flight->cpus + flight->nr_cpus;
	     state++) {
		if (state->ring.cpu == cpu)
			lsk_flight_queue_add(&state->trace.held, segments, size);
		if (state->trace.held.bytes > fullest->trace.held.bytes)
			fullest = state;
		held_bytes += state->trace.held.bytes;
	}
	if (held_bytes <= TRACE_MAX_BYTES)
		return 0;
	return trace_advance(flight, fullest,
			     fullest->trace.held.bytes - LSK_MIN(size, fullest->trace.held.bytes));
}

static int stamps_take(struct lsk_flight *flight, const void *chunk, size_t size)
{
	int err = lsk_flight_stamps_add(flight->stamps, chunk, size);

	if (!err && flight->stamps_out.bytes.count >= flight->batch_bytes)
		err = checkpoint(flight);
	return err;
}

/* No window may reach past the end of the capture. */
static int flight_finish(struct lsk_flight *flight, const char *end, size_t size)
{
	json_t *json = json_loadb(end, size, 0, NULL);
	uint64_t stop = json_integer_value(json_object_get(json, "stop_tsc"));
	int err = stamps_advance(flight, UINT64_MAX, UINT64_MAX);

	json_decref(json);
	lsk_vec_for_each(window, &flight->windows.list) {
		if (window->start < stop)
			window->end = LSK_MIN(window->end, stop);
	}
	if (!err)
		err = rings_advance(flight, UINT64_MAX, UINT64_MAX);
	if (!err)
		err = checkpoint(flight);
	if (!err &&
	    (flight->written_messages != flight->summary.messages || flight->summary.unfinished))
		err = summary_write(flight);
	return err;
}

int lsk_flight_add(struct lsk_flight *flight, enum lsk_chunk_kind kind, uint32_t stream,
		   const void *bytes, size_t size)
{
	int err = 0;

	if (kind == LSK_CHUNK_RING)
		return ring_take(flight, (int)stream, bytes, size);
	if (kind == LSK_CHUNK_TRACE)
		return trace_take(flight, (int)stream, bytes, size);
	if (kind == LSK_CHUNK_STAMPS)
		return stamps_take(flight, bytes, size);
	if (kind == LSK_CHUNK_CLOCK && size >= sizeof(struct lsk_clock_pair))
		err = time_advance(flight, bytes);
	else if (kind == LSK_CHUNK_END)
		err = flight_finish(flight, bytes, size);
	if (err)
		return err;

	/* Clock pairs and sideband records are kept for as long as there can be new windows. */
	if ((kind == LSK_CHUNK_CLOCK || kind == LSK_CHUNK_SIDEBAND) &&
	    !file_has_room(flight, size + FRAMING_BYTES)) {
		if (flight->summary.full)
			return 0;
		err = file_mark_full(flight);
		return err ? err : summary_write(flight);
	}
	return lsk_writer_add(flight->writer, kind, stream, bytes, size);
}

static uint64_t ns_to_ticks(uint64_t ns, uint64_t khz)
{
	return LSK_MIN((__uint128_t)ns * khz / 1000000, INT64_MAX);
}

static bool is_module(const json_t *start)
{
	return json_is_true(json_object_get(json_object_get(start, "capture"), "module"));
}

static bool has_second_rings(const json_t *start)
{
	const json_t *event;
	size_t i;

	json_array_foreach(json_object_get(start, "events"), i, event) {
		if (json_integer_value(json_object_get(event, "slot")) >= LSK_SLOT_SOFTWARE)
			return is_module(start);
	}
	return false;
}

struct lsk_flight *lsk_flight_new(const struct lsk_flight_config *config, json_t *start,
				  struct lsk_writer *writer)
{
	uint64_t khz =
		json_integer_value(json_object_get(json_object_get(start, "host"), "tsc_khz"));
	const json_t *described = json_object_get(start, "cpus");
	struct lsk_flight *flight = lsk_alloc(sizeof(*flight));

	flight->writer = writer;
	flight->max_bytes = config->max_bytes;
	flight->batch_bytes = LSK_MIN(BATCH_MAX_BYTES, config->max_bytes / 32);
	flight->ticks_per_ms = khz;
	flight->trace_comes_late = json_object_get(start, "trace") && !is_module(start);
	flight->margin = ns_to_ticks(config->window_ns, khz);
	flight->summary.over = ns_to_ticks(config->over_ns, khz);
	flight->stamps = lsk_flight_stamps_new(&flight->windows, &flight->summary,
					       &flight->stamps_out, flight->margin);

	flight->nr_cpus = (has_second_rings(start) ? 2 : 1) * json_array_size(described);
	flight->cpus = lsk_alloc_array(flight->nr_cpus, sizeof(*flight->cpus));
	for (size_t i = 0; i < flight->nr_cpus; i++) {
		const json_t *cpu = json_array_get(described, i % json_array_size(described));

		flight->cpus[i].ring.cpu = (int)json_integer_value(json_object_get(cpu, "cpu")) +
					   (i < json_array_size(described) ? 0 : LSK_SECOND_RING);
		flight->cpus[i].ring.pebs_format =
			json_integer_value(json_object_get(cpu, "pebs_format"));
	}
	json_object_set_new(start, "flight",
			    json_pack("{so so so}", "over_ns", lsk_json_count(config->over_ns),
				      "window_ns", lsk_json_count(config->window_ns), "max_bytes",
				      lsk_json_count(config->max_bytes)));
	return flight;
}

void lsk_flight_free(struct lsk_flight *flight)
{
	for (size_t i = 0; i < flight->nr_cpus; i++)
		cpu_state_free(&flight->cpus[i]);
	lsk_flight_stamps_free(flight->stamps);
	lsk_stamp_encoder_free(&flight->stamps_out);
	lsk_vec_free(&flight->windows.list);
	free(flight->cpus);
	free(flight);
}

const struct lsk_flight_summary *lsk_flight_summary(const struct lsk_flight *flight)
{
	return &flight->summary;
}
