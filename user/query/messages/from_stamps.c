// SPDX-License-Identifier: GPL-2.0
#include "query/messages/from_stamps.h"

#include <string.h>

#include <lowskid/stamp.h>

#include "format/stamps/match.h"

#define STRAYS 1024
/* Two stamps of one id that lie closer than this, in the wrong order, are of one message. */
#define DISORDER_NS 1e6
/* In place of the path of a message that has not ended. */
#define NO_PATH	  UINT32_MAX
#define CANCELLED (NO_PATH - 1)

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
	struct lsk_match match;
	size_t index; /* Of its place in the list. */
	uint64_t last_tsc;
	int last_cpu;
	bool has_reading;
	uint64_t reading[LSK_COUNTERS_MAX];
	struct lsk_draft draft;
};

/* A recent stamp that ended its message, or found none. */
struct stray {
	uint64_t id;
	uint64_t tsc;
	uint32_t ring;
	bool ended;
};

struct assembly {
	struct lsk_messages *messages;
	const uint32_t *pids;
	size_t nr_pids;
	uint64_t from;
	uint64_t until;
	LSK_VEC(struct ring) rings;
	struct lsk_matcher flights;
	int arrival_stage;
	struct stray strays[STRAYS];
};

static const char *text_of(const json_t *string)
{
	return json_string_value(string) ?: "";
}

char *lsk_tag_declaration_parse(const char *declaration, enum lsk_tag_type *type)
{
	char *name = lsk_strdup(declaration);
	char *suffix = strrchr(name, ':');

	*type = LSK_TAG_NUMBER;
	if (suffix && strcmp(suffix, ":text") == 0) {
		*type = LSK_TAG_PACKED;
		*suffix = '\0';
	}
	return name;
}

static int ring_tags_take(struct lsk_messages *messages, struct ring *ring, const json_t *names)
{
	for (; ring->nr_tags < LSK_MIN(json_array_size(names), LSK_STAMP_MAX_TAGS);
	     ring->nr_tags++) {
		enum lsk_tag_type type;
		char *name = lsk_tag_declaration_parse(
			text_of(json_array_get(names, ring->nr_tags)), &type);
		int tag = lsk_messages_add_tag(messages, name, type);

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
	lsk_matcher_add_ring(&assembly->flights, description);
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

static bool range_overlaps(const struct assembly *assembly, uint64_t from, uint64_t until)
{
	return from <= assembly->until && until >= assembly->from;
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

	flight->match.last_ring = stamp->ring;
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

	flight = (struct flight *)lsk_matcher_begin(&assembly->flights, stamp);
	flight->draft.tags = 0;
	flight->draft.steps.count = flight->draft.values.count = 0;
	flight->index = messages->list.count;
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
		lsk_matcher_end(&assembly->flights, &flight->match);
		return 0;
	}
	step_add(assembly, flight, stamp, ring->stages[stamp->index],
		 stamp->ring != flight->match.last_ring);
	if (stamp->kind != LSK_ENTRY_END)
		return 0;

	message->ticks = flight->last_tsc - message->begin;
	err = lsk_messages_fill(assembly->messages, message, &flight->draft);
	stray_note(assembly, stamp, true);
	lsk_matcher_end(&assembly->flights, &flight->match);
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
		if (range_overlaps(assembly, LSK_MIN(stamp->values[0], stamp->tsc), stamp->tsc))
			assembly->messages->dropped += stamp->values[1];
		return 0;
	}

	flight = (struct flight *)lsk_matcher_find(&assembly->flights, stamp);
	if (!flight) {
		stray_check(assembly, stamp, true);
		stray_note(assembly, stamp, false);
		assembly->messages->incomplete += stamp->kind == LSK_ENTRY_END &&
						  range_overlaps(assembly, stamp->tsc, stamp->tsc);
	} else if (stamp->kind == LSK_ENTRY_CANCEL) {
		assembly->messages->list.items[flight->index].path = CANCELLED;
		lsk_matcher_end(&assembly->flights, &flight->match);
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
		if (message->path == CANCELLED ||
		    !range_overlaps(assembly, message->begin, message->begin))
			continue;
		if (message->path != NO_PATH &&
		    (!gapped || message_is_whole(assembly, message, stage_gaps, gapped)))
			messages->list.items[kept++] = *message;
		else
			messages->incomplete++;
	}
	messages->list.count = kept;
	for (unsigned int stage = 0; stage < LSK_STAGES_MAX; stage++)
		lsk_vec_free(&stage_gaps[stage]);
}

static void flight_release(struct lsk_match *match)
{
	lsk_draft_free(&((struct flight *)match)->draft);
}

static void assembly_free(struct assembly *assembly)
{
	lsk_matcher_free(&assembly->flights, flight_release);
	lsk_vec_for_each(ring, &assembly->rings)
		lsk_vec_free(&ring->gaps);
	lsk_vec_free(&assembly->rings);
	free(assembly);
}

static uint64_t total_of(const struct lsk_description *description, const char *name)
{
	const json_t *totals = json_object_get(description->json, "stamps");

	return LSK_MAX(json_integer_value(json_object_get(totals, name)), 0);
}

static void losses_take(struct lsk_messages *messages, const struct lsk_stream *stream)
{
	const struct lsk_description *description = lsk_stream_description(stream);

	messages->cut_short = !description->ended || lsk_stream_damage(stream);
	messages->unreached = total_of(description, "unreached");
	messages->invalid = total_of(description, "invalid");
	/* Once it has reached its bound, a flight recording does not keep even the gaps. */
	if (description->flight_over_ns)
		messages->dropped = LSK_MAX(messages->dropped, total_of(description, "dropped"));
}

int lsk_messages_read_stamps_within(struct lsk_messages *messages, struct lsk_stream *stream,
				    const uint32_t *pids, size_t nr_pids, uint64_t from,
				    uint64_t until)
{
	static const struct lsk_stamp_handlers handlers = { ring_take, stamp_take };
	struct assembly *assembly = lsk_alloc(sizeof(*assembly));
	int err;

	assembly->messages = messages;
	assembly->pids = pids;
	assembly->nr_pids = nr_pids;
	assembly->from = from;
	assembly->until = until;
	assembly->arrival_stage = -1;
	lsk_matcher_init(&assembly->flights, sizeof(struct flight), NULL, NULL);
	messages->ns_per_tick = lsk_stream_ns_per_tick(stream);
	messages->timed = true;

	err = lsk_stream_read_stamps(stream, &handlers, assembly);
	losses_take(messages, stream);
	messages->ambiguous = assembly->flights.ambiguous;
	messages_prune(assembly);
	assembly_free(assembly);
	return err;
}

int lsk_messages_read_stamps(struct lsk_messages *messages, struct lsk_stream *stream,
			     const uint32_t *pids, size_t nr_pids)
{
	return lsk_messages_read_stamps_within(messages, stream, pids, nr_pids, 0, UINT64_MAX);
}
