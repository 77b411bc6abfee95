// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps/ring.h"

#include <assert.h>

#include "base/cpuset.h"
#include "base/json.h"

/* How far another CPU's TSC may be from ours before a stamp counts as invalid: about a minute. */
#define TSC_SLACK (1ULL << 37)
/* How far apart two unfenced readings of one TSC may be, in the wrong order. */
#define REORDER_SLACK 4096
/* More than a writer can drop, at one a tick, and small enough that totals cannot wrap. */
#define DROPS_MAX (1ULL << 40)

#define SHARED(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static_assert(sizeof(struct lsk_stamp_ring) == 4096 && sizeof(struct lsk_stamp_slot) == 32 &&
		      offsetof(struct lsk_stamp_ring, state) == 128 &&
		      offsetof(struct lsk_stamp_ring, head) == 256 &&
		      offsetof(struct lsk_stamp_ring, tail) == 384 &&
		      offsetof(struct lsk_stamp_ring, tags) == 1024,
	      "applications that are already built have this layout");

int lsk_stamp_source_init(struct lsk_stamp_source *source, void *memory, size_t size)
{
	struct lsk_stamp_ring *ring = memory;
	uint32_t version, offset, nr_slots;

	if (size < sizeof(*ring) ||
	    __atomic_load_n(&ring->magic, __ATOMIC_ACQUIRE) != LSK_STAMP_MAGIC)
		return lsk_fail(LSK_ERR_DATA, "its header is not written");
	version = SHARED(ring->version);
	offset = SHARED(ring->slots_offset);
	nr_slots = SHARED(ring->nr_slots);
	if (version != LSK_STAMP_VERSION)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "it has version %u; use a later lowskid",
				version);
	if (offset < sizeof(*ring) || offset % sizeof(*source->slots) || offset > size ||
	    !nr_slots || (nr_slots & (nr_slots - 1)) || nr_slots > LSK_STAMP_MAX_SLOTS ||
	    nr_slots > (size - offset) / sizeof(*source->slots))
		return lsk_fail(LSK_ERR_UNSUPPORTED, "the program has overwritten its header");

	*source = (struct lsk_stamp_source){
		.ring = ring,
		.slots = (const void *)((const char *)memory + offset),
		.nr_slots = nr_slots,
		.cpu = -1,
	};
	return 0;
}

static char *text_copy(const char *shared, size_t room)
{
	char *text = lsk_alloc(room + 1);

	for (size_t i = 0; i < room; i++)
		text[i] = SHARED(shared[i]);
	return text;
}

/* Returns how many names the list has. */
static uint32_t list_describe(json_t *description, const char *key, const char *shared, size_t room,
			      size_t most)
{
	g_autofree char *text = text_copy(shared, room);
	json_t *names = json_array();
	char *rest = *text ? text : NULL;

	while (rest && json_array_size(names) < most) {
		char *name = strsep(&rest, ",");
		size_t length;

		name += strspn(name, " ");
		for (length = strlen(name); length && name[length - 1] == ' '; length--)
			name[length - 1] = '\0';
		json_array_append_new(names, lsk_json_text(name));
	}
	json_object_set_new(description, key, names);
	return json_array_size(json_object_get(description, key));
}

static void entry_add(struct lsk_stamp_source *source, const struct lsk_stamp_entry *entry)
{
	lsk_stamp_encoder_add(&source->output->encoder, source->number, entry);
}

static void gap_add(struct lsk_stamp_source *source, uint64_t until, uint64_t count)
{
	const uint64_t values[] = { LSK_MAX(source->last_tsc, source->settled_tsc), count };

	entry_add(source,
		  &(struct lsk_stamp_entry){
			  .kind = LSK_ENTRY_GAP, .tsc = until, .nr_values = 2, .values = values });
	source->output->totals.dropped += count;
	source->after_damage = false;
}

static void state_assert(struct lsk_stamp_source *source)
{
	uint32_t wanted = LSK_STAMP_RECORDING;

	if (source->output->nr_counters)
		wanted |= LSK_STAMP_COUNTING;
	/* Look first, as a write would take the line from the writer's cache. */
	if ((SHARED(source->ring->state) & wanted) != wanted)
		__atomic_fetch_or(&source->ring->state, wanted, __ATOMIC_RELEASE);
}

void lsk_stamp_source_start(struct lsk_stamp_source *source, struct lsk_stamp_output *output,
			    uint32_t number, json_t *description)
{
	struct lsk_stamp_ring *ring = source->ring;
	g_autofree char *thread = text_copy(ring->thread_name, sizeof(ring->thread_name));
	uint64_t opened = SHARED(ring->opened_tsc);
	bool from_start = opened >= output->start_tsc && !SHARED(ring->tail) &&
			  (SHARED(ring->state) & LSK_STAMP_RECORDING);

	source->output = output;
	source->number = number;
	source->found_late = opened >= output->start_tsc && !from_start &&
			     (SHARED(ring->state) & LSK_STAMP_ENABLED);
	source->last_tsc = LSK_MIN(LSK_MAX(opened, output->start_tsc), lsk_stamp_now());

	json_object_set_new(description, "thread", lsk_json_text(thread));
	source->nr_stages = list_describe(description, "stages", ring->stages, sizeof(ring->stages),
					  LSK_STAMP_MAX_STAGES);
	source->nr_tags = list_describe(description, "tags", ring->tags, sizeof(ring->tags),
					LSK_STAMP_MAX_TAGS);
	lsk_stamp_encoder_add_ring(&output->encoder, number, description);

	/* A recorder that was killed leaves its counters and its unread stamps behind. */
	__atomic_fetch_and(&ring->state, ~LSK_STAMP_COUNTING, __ATOMIC_RELAXED);
	for (uint32_t i = 0; i < output->nr_counters; i++)
		__atomic_store_n(&ring->counters[i], output->counters[i], __ATOMIC_RELAXED);
	__atomic_store_n(&ring->nr_counters, output->nr_counters, __ATOMIC_RELAXED);
	if (!from_start) {
		source->tail = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
		__atomic_store_n(&ring->tail, source->tail, __ATOMIC_RELEASE);
		source->dropped = SHARED(ring->dropped);
		source->inherits_gap = true;
	}
	state_assert(source);
	if (!from_start)
		gap_add(source, lsk_stamp_now_fenced(), 0);
}

static void gap_take(struct lsk_stamp_source *source, const struct lsk_stamp_slot *slot)
{
	/* A gap in the first slot that we see counts drops from before this recording. */
	uint64_t count = source->inherits_gap ? 0 : slot->value;

	gap_add(source, slot->tsc, count);
	source->dropped += count;
}

static void reading_take(struct lsk_stamp_source *source, const struct lsk_stamp_slot *slot,
			 unsigned int part)
{
	if (part * 3 != source->reading_words || part * 3 >= LSK_ARRAY_SIZE(source->reading)) {
		source->reading_words = 0;
		return;
	}
	source->reading[source->reading_words++] = slot->id;
	source->reading[source->reading_words++] = slot->tsc;
	source->reading[source->reading_words++] = slot->value;
}

static void reading_add(struct lsk_stamp_source *source, const struct lsk_stamp_entry *stamp)
{
	uint32_t count = source->output->nr_counters;
	uint64_t values[LSK_STAMP_MAX_COUNTERS + 1];

	if (!count || source->reading_words != (count / 3 + 1) * 3)
		return;
	values[0] = source->reading[count] - stamp->tsc;
	memcpy(values + 1, source->reading, count * sizeof(*values));
	entry_add(source, &(struct lsk_stamp_entry){ .kind = LSK_ENTRY_COUNTERS,
						     .tsc = stamp->tsc,
						     .id = stamp->id,
						     .nr_values = count + 1,
						     .values = values });
}

static void cpu_add(struct lsk_stamp_source *source, const struct lsk_stamp_entry *stamp,
		    int32_t cpu)
{
	uint64_t value = cpu;

	if (cpu < 0 || cpu >= LSK_MAX_CPUS)
		cpu = -1;
	if (cpu == source->cpu)
		return;
	source->cpu = cpu;
	entry_add(source, &(struct lsk_stamp_entry){ .kind = LSK_ENTRY_CPU,
						     .tsc = stamp->tsc,
						     .id = stamp->id,
						     .nr_values = cpu >= 0,
						     .values = &value });
}

/* False if the slot is invalid. */
static bool stamp_take(struct lsk_stamp_source *source, const struct lsk_stamp_slot *slot)
{
	uint64_t value = slot->value;
	struct lsk_stamp_entry entry = {
		.index = slot->what >> 8, .tsc = slot->tsc, .id = slot->id, .values = &value
	};
	uint8_t kind = slot->what;

	switch (kind) {
	case LSK_STAMP_BEGIN:
		entry.kind = LSK_ENTRY_BEGIN;
		break;
	case LSK_STAMP_CANCEL:
		entry.kind = LSK_ENTRY_CANCEL;
		break;
	case LSK_STAMP_STAGE:
	case LSK_STAMP_END:
		if (entry.index >= source->nr_stages)
			return false;
		entry.kind = kind == LSK_STAMP_END ? LSK_ENTRY_END : LSK_ENTRY_STAGE;
		break;
	case LSK_STAMP_TAG:
		if (entry.index >= source->nr_tags)
			return false;
		entry.kind = LSK_ENTRY_TAG;
		entry.nr_values = 1;
		break;
	case LSK_STAMP_ARRIVAL:
		if (!lsk_stamp_clocks_convert(&source->output->clocks, entry.index, slot->value,
					      &value))
			return false;
		entry.kind = LSK_ENTRY_ARRIVAL;
		entry.index = 0;
		entry.nr_values = 1;
		break;
	case LSK_STAMP_GAP:
		if (slot->value > DROPS_MAX)
			return false;
		gap_take(source, slot);
		return true;
	default:
		/*
		 * A kind from a later version of the header, unless it is the zero of a slot that
		 * was never written.
		 */
		return kind != 0;
	}

	if (source->after_damage)
		gap_add(source, slot->tsc, 0);
	cpu_add(source, &entry, slot->what >> 32);
	reading_add(source, &entry);
	entry_add(source, &entry);
	source->last_tsc = slot->tsc;
	source->output->totals.stamps++;
	source->output->totals.messages += kind == LSK_STAMP_END;
	return true;
}

/*
 * One CPU's clock never steps back. Accepting such a slot would repeat an old stamp, and start the
 * next gap so early that complete messages were discarded.
 */
static bool slot_is_stale(const struct lsk_stamp_source *source, const struct lsk_stamp_slot *slot)
{
	return source->cpu >= 0 && (int32_t)(slot->what >> 32) == source->cpu &&
	       slot->tsc + REORDER_SLACK < source->last_tsc;
}

static void damage_note(struct lsk_stamp_source *source)
{
	source->output->totals.invalid++;
	source->after_damage = true;
}

size_t lsk_stamp_source_drain(struct lsk_stamp_source *source, size_t most)
{
	/* Acquire: the slots before the head are whole. */
	uint64_t head = __atomic_load_n(&source->ring->head, __ATOMIC_ACQUIRE);
	uint64_t start = source->output->start_tsc;
	uint64_t earliest = start - LSK_MIN(start, TSC_SLACK);
	uint64_t now = lsk_stamp_now_fenced();
	uint64_t latest = now + TSC_SLACK;
	size_t count;

	if (!source->stopped)
		state_assert(source);
	if (head - source->tail > source->nr_slots) {
		damage_note(source);
		source->tail = head;
	}

	count = LSK_MIN(head - source->tail, most);
	for (size_t i = 0; i < count; i++) {
		struct lsk_stamp_slot slot = source->slots[source->tail++ & (source->nr_slots - 1)];

		/* From here on the compiler must use the copy. */
		__asm__("" : "+m"(slot));
		if ((uint8_t)slot.what == LSK_STAMP_COUNTERS) {
			reading_take(source, &slot, (uint8_t)(slot.what >> 8));
		} else {
			if (slot.tsc < earliest || slot.tsc > latest ||
			    slot_is_stale(source, &slot) || !stamp_take(source, &slot))
				damage_note(source);
			source->reading_words = 0;
		}
		source->inherits_gap = false;
	}
	if (source->last_tsc <= now)
		source->settled_tsc = LSK_MAX(source->settled_tsc, source->last_tsc);
	/* Release: the writer may reuse these slots. */
	if (SHARED(source->ring->tail) != source->tail)
		__atomic_store_n(&source->ring->tail, source->tail, __ATOMIC_RELEASE);
	return count;
}

void lsk_stamp_source_stop(struct lsk_stamp_source *source)
{
	source->stopped = true;
	__atomic_fetch_and(&source->ring->state, ~(LSK_STAMP_RECORDING | LSK_STAMP_COUNTING),
			   __ATOMIC_RELAXED);
}

void lsk_stamp_source_finish(struct lsk_stamp_source *source)
{
	uint64_t unreported = SHARED(source->ring->dropped) - source->dropped;

	if (unreported > DROPS_MAX)
		unreported = 0;
	if (unreported || source->after_damage)
		gap_add(source, lsk_stamp_now(), unreported);
}

uint32_t lsk_stamp_source_state(const struct lsk_stamp_source *source)
{
	return __atomic_load_n(&source->ring->state, __ATOMIC_ACQUIRE);
}
