// SPDX-License-Identifier: GPL-2.0
#include "query/messages/from_stamps.h"

#include <lowskid/stamp.h>

#include "base/containers/search.h"
#include "query/messages/from_trace.h"

#define RECENT_STAMPS 1024
/* Two stamps of one id that lie closer than this, in the wrong order, are of one message. */
#define DISORDER_NS 1e6
/* In place of the path of a message that has not ended. */
#define NO_PATH	  UINT32_MAX
#define CANCELLED (NO_PATH - 1)

/* The number that the arrival stage has among a ring's. */
#define ARRIVAL LSK_STAMP_MAX_STAGES

typedef unsigned __int128 stage_set;

struct gap {
	uint64_t from;
	uint64_t until;
};

typedef LSK_VEC(struct gap) gap_vec;

struct ring {
	bool wanted;
	bool has_counters;
	/* From the ring's numbers to those that all messages share. */
	uint8_t stages[ARRIVAL + 1];
	uint8_t tags[LSK_STAMP_MAX_TAGS];
	uint64_t stamped; /* A bit for each of its stages that it stamped. */
	gap_vec gaps;
};

/* A stamp that ended its message, or found none. */
struct recent_stamp {
	uint64_t id;
	uint64_t tsc;
	const struct lsk_stamp_thread *thread;
	bool ended;
};

struct collector {
	struct lsk_messages *messages;
	struct lsk_reader *reader;
	const struct lsk_filter *selection;
	LSK_VEC(struct ring) rings;
	struct lsk_assembler assembler;
	struct lsk_draft draft;
	int arrival_stage;
	struct recent_stamp recent[RECENT_STAMPS];
};

/* The rarer cases are not inlined, so that the path of most stamps stays short. */
static __attribute__((noinline)) int ring_add(struct collector *collector,
					      const struct lsk_stamp_thread *thread)
{
	struct ring *ring = lsk_vec_push(&collector->rings, (struct ring){ 0 });
	struct lsk_messages *messages = collector->messages;

	lsk_vec_push(&messages->threads,
		     (struct lsk_message_thread){ thread->pid, thread->tid,
						  lsk_strdup(thread->name ?: "") });
	/* A recording has one set of counters: the first ring's. */
	for (size_t i = 0; i < thread->nr_counters && !thread->ring; i++)
		lsk_names_add(&messages->counters, thread->counters[i]);
	ring->has_counters = thread->nr_counters == messages->counters.list.count;
	ring->wanted = lsk_filter_has_process(collector->selection, thread->pid);
	if (!ring->wanted)
		return 0;

	for (size_t i = 0; i < thread->nr_stages; i++) {
		int stage = lsk_messages_add_stage(messages, thread->stages[i]);

		if (stage < 0)
			return stage;
		ring->stages[i] = stage;
	}
	for (size_t i = 0; i < thread->nr_tags; i++) {
		int tag = lsk_messages_add_tag(messages, thread->tags[i].name,
					       thread->tags[i].is_text ? LSK_TAG_PACKED :
									 LSK_TAG_NUMBER);

		if (tag < 0)
			return tag;
		ring->tags[i] = tag;
	}
	return 0;
}

static bool range_overlaps(const struct collector *collector, uint64_t from, uint64_t until)
{
	return lsk_filter_clip(collector->selection, &from, &until);
}

/*
 * Stamps come in time order, so one that comes just after its message's end, or just before its
 * beginning, shows that two threads' times disagree.
 */
static void order_check(struct collector *collector, const struct lsk_stamp_event *stamp,
			bool ended)
{
	struct recent_stamp *recent = &collector->recent[stamp->id % RECENT_STAMPS];

	if (recent->tsc && recent->id == stamp->id && recent->thread != stamp->thread &&
	    recent->ended == ended &&
	    (double)(stamp->tsc - recent->tsc) * collector->messages->ns_per_tick < DISORDER_NS) {
		collector->messages->disordered++;
		recent->tsc = 0;
	}
}

static void recent_add(struct collector *collector, const struct lsk_stamp_event *stamp, bool ended)
{
	collector->recent[stamp->id % RECENT_STAMPS] =
		(struct recent_stamp){ stamp->id, stamp->tsc, stamp->thread, ended };
}

/* Reserves its place, so that the list is in the order of the first stamps. */
static __attribute__((noinline)) int message_begin(struct collector *collector, struct ring *ring,
						   const struct lsk_stamped_message *begun,
						   const struct lsk_stamp_event *stamp)
{
	struct lsk_messages *messages = collector->messages;

	if (stamp->kind == LSK_ENTRY_ARRIVAL) {
		if (collector->arrival_stage < 0)
			collector->arrival_stage =
				lsk_messages_add_stage(messages, LSK_STAGE_ARRIVAL_NAME);
		if (collector->arrival_stage < 0)
			return collector->arrival_stage;
		ring->stages[ARRIVAL] = collector->arrival_stage;
		ring->stamped |= 1ULL << ARRIVAL;
		messages->early += stamp->values[0] > stamp->tsc;
	}
	if (messages->list.count == UINT32_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"there are over 4 billion messages; analyse a shorter recording");
	order_check(collector, stamp, false);
	lsk_vec_push(
		&messages->list,
		(struct lsk_message){ .id = begun->id, .begin = begun->begin, .path = NO_PATH });
	return 0;
}

static void draft_fill(struct collector *collector, const struct lsk_stamped_message *ended)
{
	struct lsk_draft *draft = &collector->draft;
	struct lsk_step *step = lsk_vec_reserve(&draft->steps, ended->steps.count);
	uint64_t *value = lsk_vec_reserve(&draft->values, ended->steps.count + ended->counts.count);
	uint64_t start = ended->begin;
	size_t counts_at = 0;

	lsk_vec_for_each(from, &ended->steps) {
		const struct ring *ring = &collector->rings.items[from->thread->ring];
		uint8_t stage = ring->stages[LSK_MIN(from->stage, ARRIVAL)];
		uint8_t flags = ring->has_counters ? from->flags : from->flags & ~LSK_STEP_COUNTED;

		*step++ = (struct lsk_step){ stage, flags, from->cpu, from->thread->ring };
		*value++ = from->end - start;
		start = from->end;
		if (!(from->flags & LSK_STEP_COUNTED))
			continue;
		for (size_t i = 0; ring->has_counters && i <= from->thread->nr_counters; i++)
			*value++ = ended->counts.items[counts_at + i];
		counts_at += from->thread->nr_counters + 1;
	}
	draft->steps.count = ended->steps.count;
	draft->values.count = value - draft->values.items;

	draft->tags = 0;
	lsk_vec_for_each(tag, &ended->tags) {
		unsigned int index = collector->rings.items[tag->thread->ring].tags[tag->index];

		draft->tags |= 1U << index;
		draft->tag_values[index] = tag->value;
	}
}

static __attribute__((noinline)) int message_end(struct collector *collector,
						 const struct lsk_stamped_message *ended,
						 const struct lsk_stamp_event *stamp)
{
	struct lsk_message *message = &collector->messages->list.items[ended->number];

	recent_add(collector, stamp, true);
	draft_fill(collector, ended);
	message->ticks = ended->end - ended->begin;
	return lsk_messages_fill(collector->messages, message, &collector->draft);
}

static int stamp_add(struct collector *collector, struct ring *ring,
		     const struct lsk_stamp_event *stamp)
{
	const struct lsk_stamped_message *stamped = lsk_assembler_add(&collector->assembler, stamp);
	struct lsk_messages *messages = collector->messages;

	if (!stamped) {
		order_check(collector, stamp, true);
		recent_add(collector, stamp, false);
		messages->incomplete += stamp->kind == LSK_ENTRY_END &&
					range_overlaps(collector, stamp->tsc, stamp->tsc);
		return 0;
	}
	if (lsk_stamp_begins_message(stamp))
		return message_begin(collector, ring, stamped, stamp);
	if (stamp->kind == LSK_ENTRY_TAG || stamped->state == LSK_MESSAGE_INVALID)
		return 0;
	if (stamped->state == LSK_MESSAGE_CANCELLED) {
		messages->list.items[stamped->number].path = CANCELLED;
		return 0;
	}
	ring->stamped |= 1ULL << stamp->index;
	return stamped->state == LSK_MESSAGE_ENDED ? message_end(collector, stamped, stamp) : 0;
}

static void gap_add(struct collector *collector, struct ring *ring,
		    const struct lsk_stamp_event *stamp)
{
	lsk_vec_push(&ring->gaps, (struct gap){ stamp->values[0], stamp->tsc });
	if (range_overlaps(collector, LSK_MIN(stamp->values[0], stamp->tsc), stamp->tsc))
		collector->messages->dropped += stamp->values[1];
}

static void event_take(void *context, const struct lsk_event *event)
{
	const struct lsk_stamp_event *stamp = event->stamp;
	struct collector *collector = context;
	int err = 0;

	if (stamp->kind == LSK_ENTRY_RING) {
		err = ring_add(collector, stamp->thread);
	} else {
		struct ring *ring = &collector->rings.items[stamp->thread->ring];

		if (ring->wanted && stamp->kind == LSK_ENTRY_GAP)
			gap_add(collector, ring, stamp);
		else if (ring->wanted)
			err = stamp_add(collector, ring, stamp);
	}
	if (err)
		lsk_reader_abort(collector->reader, err);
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
	size_t next = lsk_count_before(i, gaps->count, gaps->items[i].until <= message->begin);

	return next < gaps->count && gaps->items[next].from < message->begin + message->ticks;
}

/*
 * A message that lost a stamp would show two stages as one. It may have, if it was in flight during
 * a gap in one of its own rings, or in a ring that stamps a stage that it lacks.
 */
static bool message_is_whole(const struct collector *collector, const struct lsk_message *message,
			     const gap_vec *stage_gaps, stage_set lacking)
{
	const struct lsk_path *path = lsk_message_path(collector->messages, message);

	for (uint32_t i = 0; i < path->nr_steps; i++) {
		if (gaps_overlap(&collector->rings.items[path->steps[i].thread].gaps, message))
			return false;
		lacking &= ~((stage_set)1 << path->steps[i].stage);
	}
	for (unsigned int stage = 0; lacking; stage++, lacking >>= 1) {
		if ((lacking & 1) && gaps_overlap(&stage_gaps[stage], message))
			return false;
	}
	return true;
}

static void messages_prune(struct collector *collector)
{
	struct lsk_messages *messages = collector->messages;
	gap_vec stage_gaps[LSK_STAGES_MAX] = { 0 };
	stage_set gapped = 0;
	size_t kept = 0;

	lsk_vec_for_each(ring, &collector->rings) {
		gaps_merge(&ring->gaps);
		for (uint64_t rest = ring->stamped; rest && ring->gaps.count; rest &= rest - 1) {
			unsigned int stage = ring->stages[__builtin_ctzll(rest)];

			gapped |= (stage_set)1 << stage;
			lsk_vec_for_each(gap, &ring->gaps)
				lsk_vec_push(&stage_gaps[stage], *gap);
		}
	}
	for (unsigned int stage = 0; stage < LSK_STAGES_MAX; stage++)
		gaps_merge(&stage_gaps[stage]);

	lsk_vec_for_each(message, &messages->list) {
		if (message->path == CANCELLED ||
		    !range_overlaps(collector, message->begin, message->begin))
			continue;
		if (message->path != NO_PATH &&
		    (!gapped || message_is_whole(collector, message, stage_gaps, gapped)))
			messages->list.items[kept++] = *message;
		else
			messages->incomplete++;
	}
	messages->list.count = kept;
	for (unsigned int stage = 0; stage < LSK_STAGES_MAX; stage++)
		lsk_vec_free(&stage_gaps[stage]);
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
	messages->probe_ns = json_number_value(
		json_object_get(json_object_get(description->json, "messages"), "probe_ns"));
	/* Once it has reached its size limit, a flight recording does not keep even the gaps. */
	if (description->flight_over_ns)
		messages->dropped = LSK_MAX(messages->dropped, total_of(description, "dropped"));
}

int lsk_messages_read_stamps(struct lsk_messages *messages, struct lsk_reader *reader,
			     const struct lsk_filter *selection)
{
	struct collector collector = { messages, reader, selection, .arrival_stage = -1 };
	const struct lsk_tool tool = { &collector, LSK_EVENTS_STAMPS, event_take,
				       .without_symbols = true };
	int err;

	lsk_assembler_init(&collector.assembler);
	messages->ns_per_tick = lsk_stream_ns_per_tick(reader->stream);
	messages->timed = true;
	if (lsk_trace_has_messages(reader->description))
		err = lsk_trace_read_stamps(reader, &tool);
	else
		err = lsk_reader_run(reader, &tool);
	losses_take(messages, reader->stream);
	messages->ambiguous = collector.assembler.ambiguous;
	messages->disordered += collector.assembler.disordered;
	messages_prune(&collector);

	lsk_assembler_free(&collector.assembler);
	lsk_draft_free(&collector.draft);
	lsk_vec_for_each(ring, &collector.rings)
		lsk_vec_free(&ring->gaps);
	lsk_vec_free(&collector.rings);
	return err;
}
