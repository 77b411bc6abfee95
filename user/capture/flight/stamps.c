// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/stamps.h"

#include "format/stamps/assembler.h"

/* Powers of two. They take 48 and 32 MiB once they have wrapped. */
#define HELD_STAMPS   (1U << 20)
#define HELD_READINGS (1U << 22)
/* The sample of ordinary messages stays between this size and half of it. */
#define SAMPLE_MAX 2048
/* Ticks. The application says how long it took to read its counters, and is not trusted. */
#define READ_DELAY_MAX (1ULL << 30)

enum action {
	ACTION_DROP,
	ACTION_KEEP,
	/* Only a message's first stamp has these. The others follow what happens to it. */
	ACTION_IN_FLIGHT,
	ACTION_ENDED, /* Kept if it lies in a window. */
	ACTION_SLOW,
};

struct held {
	uint64_t tsc;
	uint64_t id;
	uint64_t value;
	uint64_t extra; /* A gap's count, or when the message that it begins ended. */
	uint32_t ring;
	uint32_t next; /* How far on its message's next stamp is, or 0. */
	int16_t cpu;
	uint8_t kind;
	uint8_t index;
	uint8_t nr_reading;
	uint8_t action;
};

/* In a message's @user: the numbers of its first and its latest stamp. */
enum {
	FIRST,
	LAST
};

struct lsk_flight_stamps {
	struct lsk_flight_windows *windows;
	struct lsk_flight_summary *summary;
	struct lsk_stamp_encoder *out;
	uint64_t margin;
	struct lsk_stamp_decoder *decoder;
	struct lsk_assembler assembler;
	LSK_VEC(int) cpus; /* Of each ring, as last written to the output. */
	uint64_t written_tsc;

	/* Two queues, whose items are numbered from the start of the run. */
	uint64_t oldest;
	uint64_t added;
	uint64_t oldest_reading;
	uint64_t added_readings;
	struct held held[HELD_STAMPS];
	uint64_t readings[HELD_READINGS];
};

/* NULL once it has left the queue. */
static struct held *held_find(struct lsk_flight_stamps *stamps, uint64_t number)
{
	return number >= stamps->oldest ? &stamps->held[number % HELD_STAMPS] : NULL;
}

static uint64_t held_begin(const struct held *held)
{
	return held->kind == LSK_ENTRY_ARRIVAL ? LSK_MIN(held->value, held->tsc) : held->tsc;
}

static void held_write(struct lsk_flight_stamps *stamps, const struct held *held)
{
	uint64_t values[LSK_ENTRY_MAX_VALUES] = { held->cpu };
	struct lsk_stamp_entry entry = { .tsc = held->tsc, .id = held->id, .values = values };

	if (stamps->cpus.items[held->ring] != held->cpu) {
		stamps->cpus.items[held->ring] = held->cpu;
		entry.kind = LSK_ENTRY_CPU;
		entry.nr_values = held->cpu >= 0;
		lsk_stamp_encoder_add(stamps->out, held->ring, &entry);
	}
	if (held->nr_reading) {
		for (size_t i = 0; i < held->nr_reading; i++)
			values[i] = stamps->readings[(stamps->oldest_reading + i) % HELD_READINGS];
		entry.kind = LSK_ENTRY_COUNTERS;
		entry.nr_values = held->nr_reading;
		lsk_stamp_encoder_add(stamps->out, held->ring, &entry);
	}

	values[0] = held->value;
	values[1] = held->extra;
	entry.kind = held->kind;
	entry.index = held->index;
	entry.nr_values = held->kind == LSK_ENTRY_GAP ? 2 : held->value != 0;
	lsk_stamp_encoder_add(stamps->out, held->ring, &entry);
	stamps->written_tsc = held->tsc;
}

static void oldest_release(struct lsk_flight_stamps *stamps)
{
	const struct held *held = held_find(stamps, stamps->oldest);
	bool keep = held->action == ACTION_KEEP || held->action == ACTION_SLOW ||
		    (held->action == ACTION_ENDED &&
		     lsk_flight_windows_hold(stamps->windows, held_begin(held), held->extra));

	if (keep && !stamps->summary->full) {
		held_write(stamps, held);
		stamps->summary->slow_kept += held->action == ACTION_SLOW;
		if (held->next)
			held_find(stamps, stamps->oldest + held->next)->action = ACTION_KEEP;
	}
	stamps->oldest_reading += held->nr_reading;
	stamps->oldest++;
}

/* Returns its number. */
static uint64_t stamp_hold(struct lsk_flight_stamps *stamps, const struct lsk_stamp_event *stamp,
			   enum action action)
{
	while (stamps->added - stamps->oldest == HELD_STAMPS ||
	       stamps->added_readings - stamps->oldest_reading > HELD_READINGS - stamp->nr_reading)
		oldest_release(stamps);

	stamps->held[stamps->added % HELD_STAMPS] = (struct held){ .tsc = stamp->tsc,
								   .id = stamp->id,
								   .value = stamp->values[0],
								   .extra = stamp->values[1],
								   .ring = stamp->thread->ring,
								   .cpu = stamp->cpu,
								   .kind = stamp->kind,
								   .index = stamp->index,
								   .nr_reading = stamp->nr_reading,
								   .action = action };
	for (size_t i = 0; i < stamp->nr_reading; i++)
		stamps->readings[stamps->added_readings++ % HELD_READINGS] = stamp->reading[i];
	return stamps->added++;
}

static void message_drop(void *context, const struct lsk_stamped_message *message)
{
	struct held *first = held_find(context, message->user[FIRST]);

	if (first)
		first->action = ACTION_DROP;
}

static void message_end(struct lsk_flight_stamps *stamps, const struct lsk_stamped_message *message,
			const struct lsk_stamp_event *stamp)
{
	struct held *first = held_find(stamps, message->user[FIRST]);
	struct lsk_flight_summary *summary = stamps->summary;
	uint64_t begin = message->begin, end = message->end;
	/* The last stage's counters count only if the events reach to their reading. */
	uint64_t delay = stamp->nr_reading ? LSK_MIN(stamp->reading[0], READ_DELAY_MAX) : 0;

	lsk_flight_summary_add(summary, end - begin);
	if (!summary->full && summary->messages > (summary->sample_mask + 1) * SAMPLE_MAX)
		summary->sample_mask = summary->sample_mask << 1 | 1;
	if (!first)
		return;

	first->extra = end;
	if (summary->full) {
		first->action = ACTION_DROP;
	} else if (end - begin > summary->over) {
		first->action = ACTION_SLOW;
		lsk_flight_windows_add(stamps->windows, begin - LSK_MIN(begin, stamps->margin),
				       end + 1 + LSK_MAX(delay, stamps->margin));
	} else if (lsk_flight_is_sampled(summary, message->id, begin)) {
		first->action = ACTION_KEEP;
		lsk_flight_windows_add(stamps->windows, begin, end + 1 + delay);
	} else {
		first->action = ACTION_ENDED;
	}
}

static void message_advance(struct lsk_flight_stamps *stamps, struct lsk_stamped_message *message,
			    const struct lsk_stamp_event *stamp)
{
	uint64_t number = stamp_hold(stamps, stamp, ACTION_DROP);
	struct held *last = held_find(stamps, message->user[LAST]);

	if (last)
		last->next = number - message->user[LAST];
	message->user[LAST] = number;
	if (message->state == LSK_MESSAGE_ENDED || message->state == LSK_MESSAGE_CANCELLED)
		stamps->summary->unfinished--;
	if (message->state == LSK_MESSAGE_ENDED)
		message_end(stamps, message, stamp);
	else if (message->state != LSK_MESSAGE_IN_FLIGHT)
		message_drop(stamps, message);
}

static void stamp_take(struct lsk_flight_stamps *stamps, const struct lsk_stamp_event *stamp)
{
	struct lsk_stamped_message *message = lsk_assembler_add(&stamps->assembler, stamp);

	if (stamp->kind == LSK_ENTRY_RING) {
		lsk_vec_push(&stamps->cpus, -1);
		lsk_stamp_encoder_add_ring(stamps->out, stamp->thread->ring, stamp->description);
	} else if (stamp->kind == LSK_ENTRY_GAP) {
		stamp_hold(stamps, stamp, ACTION_KEEP);
	} else if (lsk_stamp_begins_message(stamp)) {
		message->user[FIRST] = stamp_hold(stamps, stamp, ACTION_IN_FLIGHT);
		message->user[LAST] = message->user[FIRST];
		stamps->summary->unfinished++;
	} else if (message) {
		message_advance(stamps, message, stamp);
	} else if (stamp->kind == LSK_ENTRY_END) {
		stamps->summary->unfinished++;
	}
}

static int stamps_take(struct lsk_flight_stamps *stamps)
{
	const struct lsk_stamp_event *stamp;
	int status;

	while ((status = lsk_stamp_decoder_next(stamps->decoder, &stamp)) > 0)
		stamp_take(stamps, stamp);
	return status;
}

struct lsk_flight_stamps *lsk_flight_stamps_new(struct lsk_flight_windows *windows,
						struct lsk_flight_summary *summary,
						struct lsk_stamp_encoder *out, uint64_t margin)
{
	struct lsk_flight_stamps *stamps = lsk_alloc(sizeof(*stamps));

	stamps->windows = windows;
	stamps->summary = summary;
	stamps->out = out;
	stamps->margin = margin;
	stamps->decoder = lsk_stamp_decoder_new();
	lsk_assembler_init(&stamps->assembler);
	stamps->assembler.times_only = true;
	stamps->assembler.evict = message_drop;
	stamps->assembler.context = stamps;
	return stamps;
}

void lsk_flight_stamps_free(struct lsk_flight_stamps *stamps)
{
	lsk_stamp_decoder_free(stamps->decoder);
	lsk_assembler_free(&stamps->assembler);
	lsk_vec_free(&stamps->cpus);
	free(stamps);
}

int lsk_flight_stamps_add(struct lsk_flight_stamps *stamps, const void *chunk, size_t size)
{
	lsk_stamp_decoder_feed(stamps->decoder, chunk, size);
	return stamps_take(stamps);
}

int lsk_flight_stamps_complete(struct lsk_flight_stamps *stamps, uint64_t time)
{
	lsk_stamp_decoder_flush(stamps->decoder, time);
	return stamps_take(stamps);
}

bool lsk_flight_stamps_advance(struct lsk_flight_stamps *stamps, uint64_t time,
			       uint64_t give_up_before, size_t most)
{
	while (stamps->oldest < stamps->added) {
		const struct held *held = held_find(stamps, stamps->oldest);

		if (held->tsc >= (held->action == ACTION_IN_FLIGHT ? give_up_before : time))
			break;
		if (stamps->out->bytes.count >= most)
			return true;
		oldest_release(stamps);
	}
	return false;
}

uint64_t lsk_flight_stamps_oldest(const struct lsk_flight_stamps *stamps)
{
	if (stamps->oldest == stamps->added)
		return UINT64_MAX;
	return held_begin(&stamps->held[stamps->oldest % HELD_STAMPS]);
}

void lsk_flight_stamps_mark(struct lsk_flight_stamps *stamps)
{
	if (stamps->written_tsc)
		lsk_stamp_encoder_add_mark(stamps->out, stamps->written_tsc - 1);
}
