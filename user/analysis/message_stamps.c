// SPDX-License-Identifier: GPL-2.0
#include "analysis/message_stamps.h"

#include <string.h>
#include <sys/queue.h>

#include <lowskid/stamp.h>

#include "trace/stamp_reader.h"

/* Past this, the oldest message in flight is taken to have no end. */
#define FLIGHTS_MAX (1U << 18)
/* Of one id. More are threads that have come and gone. */
#define NAMESAKES_MAX 256
#define STRAYS	      1024
/* Two stamps of one id that lie closer than this, in the wrong order, are of one message. */
#define DISORDER_NS 1e6
#define NO_PATH	    UINT32_MAX

typedef unsigned __int128 stage_set;

struct gap {
	uint64_t from;
	uint64_t until;
};

typedef LSK_VEC(struct gap) gap_vec;

struct ring {
	bool wanted;
	uint8_t nr_stages;
	uint8_t nr_tags;
	uint8_t stages[LSK_STAMP_MAX_STAGES];
	uint8_t tags[LSK_STAMP_MAX_TAGS];
	uint64_t counter_mask; /* 0 without counters. */
	stage_set stamped;
	gap_vec gaps;
};

/* A message that has begun and not ended. */
struct flight {
	uint64_t id;
	size_t index; /* Of its place in the list. */
	uint64_t last_tsc;
	uint32_t first_ring;
	uint32_t last_ring;
	int last_cpu;
	bool has_reading;
	uint64_t reading[LSK_COUNTERS_MAX];
	struct lsk_draft draft;
	struct flight *namesake; /* The next younger one of this id. */
	TAILQ_ENTRY(flight) link;
};

/* A recent stamp that ended its message, or found none. */
struct stray {
	uint64_t id;
	uint64_t tsc;
	uint32_t ring;
	bool ended;
};

TAILQ_HEAD(flight_list, flight);

struct assembly {
	struct lsk_messages *messages;
	const uint32_t *pids;
	size_t nr_pids;
	LSK_VEC(struct ring) rings;
	struct lsk_map flights; /* The oldest of each id. */
	struct flight_list by_age;
	struct flight_list spare;
	size_t nr_flights;
	int arrival_stage;
	struct stray strays[STRAYS];
};

static const char *text_of(const json_t *string)
{
	return json_string_value(string) ?: "";
}

static int ring_tags_take(struct lsk_messages *messages, struct ring *ring, const json_t *names)
{
	for (; ring->nr_tags < LSK_MIN(json_array_size(names), LSK_STAMP_MAX_TAGS);
	     ring->nr_tags++) {
		char *name = lsk_strdup(text_of(json_array_get(names, ring->nr_tags)));
		char *type = strrchr(name, ':');
		bool packed = type && strcmp(type, ":text") == 0;
		int tag;

		if (packed)
			*type = '\0';
		tag = lsk_messages_add_tag(messages, name,
					   packed ? LSK_TAG_PACKED : LSK_TAG_NUMBER);
		free(name);
		if (tag < 0)
			return tag;
		ring->tags[ring->nr_tags] = tag;
	}
	return 0;
}

/* A recording has one set of counters, which the first ring's description fixes. */
static void ring_counters_take(struct lsk_messages *messages, struct ring *ring,
			       const json_t *description)
{
	json_int_t width = json_integer_value(json_object_get(description, "counter_width"));
	const json_t *names = json_object_get(description, "counters");
	size_t count = json_array_size(names);

	if (width < 1 || width > 64 || count > LSK_COUNTERS_MAX)
		return;
	for (size_t i = 0; i < count && messages->threads.count == 1; i++)
		lsk_names_add(&messages->counters, text_of(json_array_get(names, i)));
	if (count && count == messages->counters.list.count)
		ring->counter_mask = UINT64_MAX >> (64 - width);
}

static int ring_take(void *context, uint32_t number, json_t *description)
{
	struct assembly *assembly = context;
	struct lsk_messages *messages = assembly->messages;
	const json_t *stages = json_object_get(description, "stages");
	struct ring *ring = lsk_vec_push(&assembly->rings, (struct ring){ 0 });
	struct lsk_message_thread thread = {
		.pid = json_integer_value(json_object_get(description, "pid")),
		.tid = json_integer_value(json_object_get(description, "tid")),
		.name = lsk_strdup(text_of(json_object_get(description, "thread"))),
	};

	(void)number;
	lsk_vec_push(&messages->threads, thread);
	ring_counters_take(messages, ring, description);
	ring->wanted = !assembly->nr_pids;
	for (size_t i = 0; i < assembly->nr_pids; i++)
		ring->wanted |= assembly->pids[i] == thread.pid;
	if (!ring->wanted)
		return 0;

	for (; ring->nr_stages < LSK_MIN(json_array_size(stages), LSK_STAMP_MAX_STAGES);
	     ring->nr_stages++) {
		int stage = lsk_messages_add_stage(
			messages, text_of(json_array_get(stages, ring->nr_stages)));

		if (stage < 0)
			return stage;
		ring->stages[ring->nr_stages] = stage;
	}
	return ring_tags_take(messages, ring, json_object_get(description, "tags"));
}

static void flight_end(struct assembly *assembly, struct flight *flight)
{
	struct lsk_map_entry *entry = lsk_map_find(&assembly->flights, flight->id);
	struct flight *older = entry->pointer;

	if (older != flight) {
		while (older->namesake != flight)
			older = older->namesake;
		older->namesake = flight->namesake;
	} else if (flight->namesake) {
		entry->pointer = flight->namesake;
	} else {
		lsk_map_remove(&assembly->flights, flight->id);
	}
	TAILQ_REMOVE(&assembly->by_age, flight, link);
	TAILQ_INSERT_HEAD(&assembly->spare, flight, link);
	assembly->nr_flights--;
}

static void flight_abandon(struct assembly *assembly, struct flight *flight)
{
	assembly->messages->incomplete++;
	flight_end(assembly, flight);
}

/* Workers that each count from 0 share ids, so the nearest of a stamp's namesakes is meant. */
static struct flight *flight_find(struct assembly *assembly, const struct lsk_stamp_event *stamp)
{
	const struct lsk_message_thread *threads = assembly->messages->threads.items;
	struct lsk_map_entry *entry = lsk_map_find(&assembly->flights, stamp->id);
	struct flight *oldest = entry ? entry->pointer : NULL;
	struct flight *near = NULL;
	unsigned int nr_near = 0;

	if (!oldest || !oldest->namesake)
		return oldest;
	for (struct flight *flight = oldest; flight; flight = flight->namesake) {
		if (flight->last_ring == stamp->ring)
			return flight;
		if (threads[flight->last_ring].pid == threads[stamp->ring].pid && !nr_near++)
			near = flight;
	}
	assembly->messages->ambiguous += nr_near != 1;
	return near ?: oldest;
}

/*
 * Stamps come in time order, so one that comes just after its message's end, or just before its
 * beginning, shows that two threads' times disagree.
 */
static void stray_check(struct assembly *assembly, const struct lsk_stamp_event *stamp, bool ended)
{
	struct stray *stray = &assembly->strays[stamp->id % STRAYS];

	if (stray->tsc && stray->id == stamp->id && stray->ring != stamp->ring &&
	    stray->ended == ended &&
	    (double)(stamp->tsc - stray->tsc) * assembly->messages->ns_per_tick < DISORDER_NS) {
		assembly->messages->disordered++;
		stray->tsc = 0;
	}
}

static void stray_note(struct assembly *assembly, const struct lsk_stamp_event *stamp, bool ended)
{
	assembly->strays[stamp->id % STRAYS] =
		(struct stray){ stamp->id, stamp->tsc, stamp->ring, ended };
}

static void reading_keep(const struct assembly *assembly, struct flight *flight,
			 const struct lsk_stamp_event *stamp)
{
	size_t count = assembly->messages->counters.list.count;

	flight->last_ring = stamp->ring;
	flight->last_cpu = stamp->cpu;
	flight->has_reading =
		stamp->nr_reading == count + 1 && assembly->rings.items[stamp->ring].counter_mask;
	if (flight->has_reading)
		memcpy(flight->reading, stamp->reading + 1, count * sizeof(*flight->reading));
}

/* Counters stand still for a thread that the module does not follow. */
static bool reading_has_moved(const struct flight *flight, const struct lsk_stamp_event *stamp)
{
	return memcmp(flight->reading, stamp->reading + 1,
		      (stamp->nr_reading - 1) * sizeof(*flight->reading)) != 0;
}

static void step_add(struct assembly *assembly, struct flight *flight,
		     const struct lsk_stamp_event *stamp, unsigned int stage, bool queued)
{
	struct ring *ring = &assembly->rings.items[stamp->ring];
	size_t nr_counters = assembly->messages->counters.list.count;
	struct lsk_step step = { .stage = stage, .cpu = stamp->cpu, .thread = stamp->ring };
	uint64_t end = LSK_MAX(stamp->tsc, flight->last_tsc);

	assembly->messages->disordered += end != stamp->tsc && flight->draft.steps.count;
	lsk_vec_push(&flight->draft.values, LSK_MIN(end - flight->last_tsc, LSK_STEP_TICKS_MAX));
	if (queued) {
		step.flags = LSK_STEP_QUEUED;
	} else if (flight->has_reading && stamp->nr_reading == nr_counters + 1 &&
		   stamp->cpu == flight->last_cpu && reading_has_moved(flight, stamp)) {
		step.flags = LSK_STEP_COUNTED;
		lsk_vec_push(&flight->draft.values, LSK_MIN(stamp->reading[0], LSK_STEP_TICKS_MAX));
		for (size_t i = 0; i < nr_counters; i++)
			lsk_vec_push(&flight->draft.values,
				     (stamp->reading[i + 1] - flight->reading[i]) &
					     ring->counter_mask);
	}
	lsk_vec_push(&flight->draft.steps, step);
	ring->stamped |= (stage_set)1 << stage;
	flight->last_tsc = end;
	reading_keep(assembly, flight, stamp);
}

/* A thread that begins an id again has given up the earlier message. */
static void namesakes_prune(struct assembly *assembly, const struct lsk_stamp_event *stamp)
{
	struct lsk_map_entry *entry = lsk_map_find(&assembly->flights, stamp->id);
	unsigned int count = 0;

	for (struct flight *flight = entry ? entry->pointer : NULL; flight;
	     flight = flight->namesake) {
		if (flight->first_ring == stamp->ring || ++count == NAMESAKES_MAX) {
			flight_abandon(assembly, flight);
			break;
		}
	}
	if (assembly->nr_flights == FLIGHTS_MAX)
		flight_abandon(assembly, TAILQ_FIRST(&assembly->by_age));
}

static struct flight *flight_new(struct assembly *assembly, uint64_t id)
{
	struct lsk_map_entry *entry = lsk_map_insert(&assembly->flights, id);
	struct flight *flight = TAILQ_FIRST(&assembly->spare);
	struct flight *older = entry->pointer;

	if (flight)
		TAILQ_REMOVE(&assembly->spare, flight, link);
	else
		flight = lsk_alloc(sizeof(*flight));
	TAILQ_INSERT_TAIL(&assembly->by_age, flight, link);
	assembly->nr_flights++;

	flight->id = id;
	flight->namesake = NULL;
	flight->draft.tags = 0;
	flight->draft.steps.count = flight->draft.values.count = 0;
	while (older && older->namesake)
		older = older->namesake;
	if (older)
		older->namesake = flight;
	else
		entry->pointer = flight;
	return flight;
}

static int begin_take(struct assembly *assembly, const struct lsk_stamp_event *stamp)
{
	struct lsk_messages *messages = assembly->messages;
	bool earlier = stamp->kind == LSK_ENTRY_ARRIVAL;
	struct flight *flight;

	if (earlier && assembly->arrival_stage < 0) {
		assembly->arrival_stage = lsk_messages_add_stage(messages, LSK_STAGE_ARRIVAL);
		if (assembly->arrival_stage < 0)
			return assembly->arrival_stage;
	}
	if (messages->list.count == UINT32_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"there are over 4 billion messages; analyse a shorter recording");
	stray_check(assembly, stamp, false);
	namesakes_prune(assembly, stamp);

	flight = flight_new(assembly, stamp->id);
	flight->index = messages->list.count;
	flight->first_ring = stamp->ring;
	flight->last_tsc = earlier ? LSK_MIN(stamp->values[0], stamp->tsc) : stamp->tsc;
	messages->early += earlier && stamp->values[0] > stamp->tsc;
	lsk_vec_push(&messages->list, (struct lsk_message){ .id = stamp->id,
							    .begin = flight->last_tsc,
							    .path = NO_PATH });
	if (earlier)
		step_add(assembly, flight, stamp, assembly->arrival_stage, true);
	else
		reading_keep(assembly, flight, stamp);
	return 0;
}

static int stage_take(struct assembly *assembly, struct flight *flight,
		      const struct lsk_stamp_event *stamp)
{
	const struct ring *ring = &assembly->rings.items[stamp->ring];
	struct lsk_message *message = &assembly->messages->list.items[flight->index];
	int err;

	if (stamp->index >= ring->nr_stages || flight->draft.steps.count == LSK_STEPS_MAX ||
	    LSK_MAX(stamp->tsc, flight->last_tsc) - message->begin > LSK_STEP_TICKS_MAX) {
		flight_abandon(assembly, flight);
		return 0;
	}
	step_add(assembly, flight, stamp, ring->stages[stamp->index],
		 stamp->ring != flight->last_ring);
	if (stamp->kind != LSK_ENTRY_END)
		return 0;

	message->ticks = flight->last_tsc - message->begin;
	err = lsk_messages_fill(assembly->messages, message, &flight->draft);
	stray_note(assembly, stamp, true);
	flight_end(assembly, flight);
	return err;
}

static int stamp_take(void *context, const struct lsk_stamp_event *stamp)
{
	struct assembly *assembly = context;
	struct ring *ring = &assembly->rings.items[stamp->ring];
	struct flight *flight;

	if (!ring->wanted)
		return 0;
	if (stamp->kind == LSK_ENTRY_BEGIN || stamp->kind == LSK_ENTRY_ARRIVAL)
		return begin_take(assembly, stamp);
	if (stamp->kind == LSK_ENTRY_GAP) {
		lsk_vec_push(&ring->gaps, (struct gap){ stamp->values[0], stamp->tsc });
		assembly->messages->dropped += stamp->values[1];
		return 0;
	}

	flight = flight_find(assembly, stamp);
	if (!flight) {
		stray_check(assembly, stamp, true);
		stray_note(assembly, stamp, false);
		assembly->messages->incomplete += stamp->kind == LSK_ENTRY_END;
	} else if (stamp->kind == LSK_ENTRY_CANCEL) {
		flight_end(assembly, flight);
	} else if (stamp->kind != LSK_ENTRY_TAG) {
		return stage_take(assembly, flight, stamp);
	} else if (stamp->index < ring->nr_tags) {
		flight->draft.tags |= 1U << ring->tags[stamp->index];
		flight->draft.tag_values[ring->tags[stamp->index]] = stamp->values[0];
	}
	return 0;
}

static int gap_compare(const void *a, const void *b)
{
	return LSK_COMPARE(((const struct gap *)a)->from, ((const struct gap *)b)->from);
}

static void gaps_merge(gap_vec *gaps)
{
	size_t kept = 0;

	lsk_vec_sort(gaps, gap_compare);
	lsk_vec_for_each(gap, gaps) {
		struct gap *last = kept ? &gaps->items[kept - 1] : NULL;

		if (last && gap->from <= last->until)
			last->until = LSK_MAX(last->until, gap->until);
		else if (gap->from <= gap->until)
			gaps->items[kept++] = *gap;
	}
	gaps->count = kept;
}

static bool gaps_overlap(const gap_vec *gaps, const struct lsk_message *message)
{
	size_t low = 0, high = gaps->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (gaps->items[middle].until <= message->begin)
			low = middle + 1;
		else
			high = middle;
	}
	return low < gaps->count && gaps->items[low].from < message->begin + message->ticks;
}

/*
 * A message that lost a stamp would show two stages as one. It may have, if it was in flight during
 * a gap in one of its own rings, or in a ring that stamps a stage that it lacks.
 */
static bool message_is_whole(const struct assembly *assembly, const struct lsk_message *message,
			     const gap_vec *stage_gaps, stage_set lacking)
{
	const struct lsk_path *path = lsk_message_path(assembly->messages, message);

	for (uint32_t i = 0; i < path->nr_steps; i++) {
		if (gaps_overlap(&assembly->rings.items[path->steps[i].thread].gaps, message))
			return false;
		lacking &= ~((stage_set)1 << path->steps[i].stage);
	}
	for (unsigned int stage = 0; lacking; stage++, lacking >>= 1) {
		if ((lacking & 1) && gaps_overlap(&stage_gaps[stage], message))
			return false;
	}
	return true;
}

static void messages_prune(struct assembly *assembly)
{
	struct lsk_messages *messages = assembly->messages;
	gap_vec stage_gaps[LSK_STAGES_MAX] = { 0 };
	stage_set gapped = 0;
	size_t kept = 0;

	lsk_vec_for_each(ring, &assembly->rings) {
		gaps_merge(&ring->gaps);
		gapped |= ring->gaps.count ? ring->stamped : 0;
		for (unsigned int stage = 0; stage < LSK_STAGES_MAX; stage++) {
			for (size_t i = 0; (ring->stamped >> stage & 1) && i < ring->gaps.count;
			     i++)
				lsk_vec_push(&stage_gaps[stage], ring->gaps.items[i]);
		}
	}
	for (unsigned int stage = 0; stage < LSK_STAGES_MAX; stage++)
		gaps_merge(&stage_gaps[stage]);

	lsk_vec_for_each(message, &messages->list) {
		if (message->path == NO_PATH)
			continue;
		if (!gapped || message_is_whole(assembly, message, stage_gaps, gapped))
			messages->list.items[kept++] = *message;
		else
			messages->incomplete++;
	}
	messages->list.count = kept;
	for (unsigned int stage = 0; stage < LSK_STAGES_MAX; stage++)
		lsk_vec_free(&stage_gaps[stage]);
}

static void assembly_free(struct assembly *assembly)
{
	struct flight *next;

	TAILQ_CONCAT(&assembly->spare, &assembly->by_age, link);
	for (struct flight *flight = TAILQ_FIRST(&assembly->spare); flight; flight = next) {
		next = TAILQ_NEXT(flight, link);
		lsk_draft_free(&flight->draft);
		free(flight);
	}
	lsk_vec_for_each(ring, &assembly->rings)
		lsk_vec_free(&ring->gaps);
	lsk_vec_free(&assembly->rings);
	lsk_map_free(&assembly->flights);
	free(assembly);
}

int lsk_messages_read_stamps(struct lsk_messages *messages, struct lsk_stream *stream,
			     const uint32_t *pids, size_t nr_pids)
{
	static const struct lsk_stamp_handlers handlers = { ring_take, stamp_take };
	struct assembly *assembly = lsk_alloc(sizeof(*assembly));
	struct lsk_stamp_reader *reader = lsk_stamp_reader_new(&handlers, assembly);
	LSK_VEC(char) buffer = { 0 };
	int err = 0;

	assembly->messages = messages;
	assembly->pids = pids;
	assembly->nr_pids = nr_pids;
	assembly->arrival_stage = -1;
	TAILQ_INIT(&assembly->by_age);
	TAILQ_INIT(&assembly->spare);
	messages->ns_per_tick = lsk_stream_ns_per_tick(stream);
	messages->timed = true;

	lsk_stream_for_each_chunk(chunk, stream, LSK_CHUNK_STAMPS) {
		lsk_vec_reserve(&buffer, chunk->size);
		/* Damage has been warned of. Messages that reach past it would lack stamps. */
		if (lsk_stream_chunk_read(stream, chunk, buffer.items))
			break;
		err = lsk_stamp_reader_feed(reader, buffer.items, chunk->size);
		if (err)
			break;
	}
	if (!err)
		err = lsk_stamp_reader_finish(reader);
	messages->incomplete += assembly->nr_flights;
	messages_prune(assembly);

	lsk_vec_free(&buffer);
	lsk_stamp_reader_free(reader);
	assembly_free(assembly);
	return err;
}
