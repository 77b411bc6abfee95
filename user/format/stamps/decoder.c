// SPDX-License-Identifier: GPL-2.0
/* Each ring's blocks wait, still encoded, until a mark says that no earlier stamp can come. */
#include "format/stamps/decoder.h"

#include <inttypes.h>
#include <string.h>

#include <lowskid/stamp.h>

#include "base/containers/heap.h"
#include "base/cpuset.h"
#include "format/cursor.h"

/* Past this we stop waiting for a mark. A recorder writes one every few milliseconds. */
#define BACKLOG_MAX	(128U << 20)
#define DESCRIPTION_MAX (1U << 16)

struct ring {
	struct lsk_stamp_event next; /* Decoded if @queued. */
	struct lsk_stamp_thread thread;
	bool queued;
	/* Blocks, each under its 32-bit size. */
	LSK_VEC(uint8_t) backlog;
	size_t at;
	size_t block_end;
};

struct lsk_stamp_decoder {
	struct lsk_cursor chunk;
	LSK_VEC(struct ring *) rings;
	struct lsk_heap heap; /* Of the rings that have a stamp, by its time. */
	size_t backlog;
	GStringChunk *names;

	bool flushing;
	uint64_t flush_until;
	struct ring *taken; /* The first in the heap, if the last stamp was from it. */
	struct lsk_stamp_event announcement;
};

static int malformed(void)
{
	return lsk_fail(LSK_ERR_DATA, "the capture's stamps are malformed");
}

static inline bool number_take(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
	uint64_t value = 0;

	if (*at < end && **at < 0x80) {
		*number = *(*at)++;
		return true;
	}
	for (unsigned int shift = 0; shift < 64 && *at < end; shift += 7) {
		uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			*number = value;
			return true;
		}
	}
	return false;
}

static inline bool difference_take(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
	uint64_t zigzag;

	if (!number_take(at, end, &zigzag))
		return false;
	*value += zigzag >> 1 ^ -(zigzag & 1);
	return true;
}

/* Keeps the first @room values, and returns how many that is, or -1. */
static int values_take(const uint8_t **at, const uint8_t *end, uint64_t *values, unsigned int room)
{
	unsigned int count;

	if (*at == end)
		return -1;
	count = *(*at)++;
	for (unsigned int i = 0; i < count; i++) {
		uint64_t value;

		if (!number_take(at, end, &value))
			return -1;
		if (i < room)
			values[i] = value;
	}
	return LSK_MIN(count, room);
}

/* Decodes one record into the ring's next stamp. Returns whether that is now whole, or an error. */
static inline __attribute__((always_inline)) int record_take(struct ring *ring)
{
	const uint8_t *at = ring->backlog.items + ring->at;
	const uint8_t *end = ring->backlog.items + ring->block_end;
	struct lsk_stamp_event *stamp = &ring->next;
	uint8_t kind;
	int count = 0;

	if (end - at < 2)
		return malformed();
	kind = *at++;
	stamp->kind = kind & ~LSK_ENTRY_VALUES;
	stamp->index = *at++;
	stamp->values[0] = stamp->values[1] = 0;
	if (!difference_take(&at, end, &stamp->tsc) || !difference_take(&at, end, &stamp->id))
		return malformed();
	if (kind == (LSK_ENTRY_COUNTERS | LSK_ENTRY_VALUES))
		count = values_take(&at, end, stamp->reading, LSK_ARRAY_SIZE(stamp->reading));
	else if (kind & LSK_ENTRY_VALUES)
		count = values_take(&at, end, stamp->values, LSK_ARRAY_SIZE(stamp->values));
	if (count < 0)
		return malformed();
	ring->at = at - ring->backlog.items;

	if (stamp->kind == LSK_ENTRY_COUNTERS)
		stamp->nr_reading = count;
	else if (stamp->kind == LSK_ENTRY_CPU)
		stamp->cpu = count && stamp->values[0] < LSK_MAX_CPUS ? (int)stamp->values[0] : -1;
	return stamp->kind >= LSK_ENTRY_BEGIN && stamp->kind <= LSK_ENTRY_GAP;
}

/* Returns whether the ring has another stamp, or an error. */
static inline __attribute__((always_inline)) int ring_advance(struct lsk_stamp_decoder *decoder,
							      struct ring *ring)
{
	for (;;) {
		uint32_t size;
		int whole;

		if (ring->at < ring->block_end) {
			whole = record_take(ring);
			if (whole)
				return whole;
			continue;
		}
		if (ring->at == ring->backlog.count)
			return 0;
		memcpy(&size, ring->backlog.items + ring->at, sizeof(size));
		ring->at += sizeof(size);
		ring->block_end = ring->at + size;
		ring->next.tsc = ring->next.id = 0;
		decoder->backlog -= sizeof(size) + size;
	}
}

static struct lsk_heap_entry ring_entry(struct ring *ring)
{
	return (struct lsk_heap_entry){ ring->next.tsc, ring->thread.ring, .pointer = ring };
}

static inline int top_advance(struct lsk_stamp_decoder *decoder, struct ring *ring)
{
	int status;

	ring->next.nr_reading = 0;
	status = ring_advance(decoder, ring);
	if (status > 0) {
		lsk_heap_replace_first(&decoder->heap, ring_entry(ring));
		return 0;
	}
	ring->queued = false;
	ring->at = ring->block_end = 0;
	lsk_vec_free(&ring->backlog);
	lsk_heap_pop(&decoder->heap);
	return status;
}

static int records_take(struct lsk_stamp_decoder *decoder, uint32_t number, const uint8_t *bytes,
			uint32_t size)
{
	struct ring *ring;
	int whole;

	if (number >= decoder->rings.count)
		return malformed();
	ring = decoder->rings.items[number];
	if (ring->at > ring->backlog.count / 2) {
		ring->backlog.count -= ring->at;
		memmove(ring->backlog.items, ring->backlog.items + ring->at, ring->backlog.count);
		ring->block_end -= ring->at;
		ring->at = 0;
	}
	lsk_vec_reserve(&ring->backlog, ring->backlog.count + sizeof(size) + size);
	memcpy(ring->backlog.items + ring->backlog.count, &size, sizeof(size));
	memcpy(ring->backlog.items + ring->backlog.count + sizeof(size), bytes, size);
	ring->backlog.count += sizeof(size) + size;
	decoder->backlog += sizeof(size) + size;

	whole = ring->queued ? 0 : ring_advance(decoder, ring);
	if (whole < 0)
		return whole;
	if (whole)
		lsk_heap_push(&decoder->heap, ring_entry(ring));
	ring->queued |= whole;
	if (decoder->backlog > BACKLOG_MAX)
		lsk_stamp_decoder_flush(decoder, UINT64_MAX);
	return 0;
}

static const char *name_keep(struct lsk_stamp_decoder *decoder, const json_t *string)
{
	return g_string_chunk_insert_const(decoder->names, json_string_value(string) ?: "");
}

static const char **names_keep(struct lsk_stamp_decoder *decoder, const json_t *array, size_t count)
{
	const char **names = g_new(const char *, count);

	for (size_t i = 0; i < count; i++)
		names[i] = name_keep(decoder, json_array_get(array, i));
	return names;
}

static struct lsk_stamp_tag tag_parse(struct lsk_stamp_decoder *decoder, const json_t *string)
{
	const char *declaration = name_keep(decoder, string);
	bool is_text = g_str_has_suffix(declaration, ":text");
	g_autofree char *name =
		g_strndup(declaration, strlen(declaration) - (is_text ? strlen(":text") : 0));

	return (struct lsk_stamp_tag){ declaration,
				       g_string_chunk_insert_const(decoder->names, name), is_text };
}

static void thread_describe(struct lsk_stamp_decoder *decoder, struct lsk_stamp_thread *thread,
			    const json_t *description)
{
	json_int_t width = json_integer_value(json_object_get(description, "counter_width"));
	const json_t *counters = json_object_get(description, "counters");
	const json_t *stages = json_object_get(description, "stages");
	const json_t *name = json_object_get(description, "thread");
	const json_t *tags = json_object_get(description, "tags");

	thread->pid = json_integer_value(json_object_get(description, "pid"));
	thread->tid = json_integer_value(json_object_get(description, "tid"));
	thread->name = json_is_string(name) ? name_keep(decoder, name) : NULL;
	thread->nr_stages = LSK_MIN(json_array_size(stages), LSK_STAMP_MAX_STAGES);
	thread->stages = names_keep(decoder, stages, thread->nr_stages);
	thread->nr_tags = LSK_MIN(json_array_size(tags), LSK_STAMP_MAX_TAGS);
	thread->tags = g_new(struct lsk_stamp_tag, thread->nr_tags);
	for (size_t i = 0; i < thread->nr_tags; i++)
		thread->tags[i] = tag_parse(decoder, json_array_get(tags, i));

	if (width < 1 || width > 64 || json_array_size(counters) > LSK_COUNTERS_MAX)
		return;
	thread->nr_counters = json_array_size(counters);
	thread->counters = names_keep(decoder, counters, thread->nr_counters);
	thread->counter_mask = UINT64_MAX >> (64 - width);
}

static int ring_take(struct lsk_stamp_decoder *decoder, uint32_t number, const char *text,
		     uint32_t size)
{
	struct lsk_stamp_event *announcement = &decoder->announcement;
	struct ring *ring;

	if (number != decoder->rings.count || size > DESCRIPTION_MAX)
		return malformed();
	if (number == LSK_STAMP_RINGS_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"the capture has over %u stamp rings; record for a shorter time",
				LSK_STAMP_RINGS_MAX);
	json_decref((json_t *)announcement->description);
	announcement->description = json_loadb(text, size, 0, NULL);
	if (!json_is_object(announcement->description))
		return malformed();

	ring = lsk_alloc(sizeof(*ring));
	ring->thread.ring = number;
	thread_describe(decoder, &ring->thread, announcement->description);
	ring->next.thread = announcement->thread = &ring->thread;
	ring->next.cpu = announcement->cpu = -1;
	lsk_vec_push(&decoder->rings, ring);
	return 1;
}

/* 1 if the block describes a ring, else 0, or an error. */
static __attribute__((noinline)) int block_take(struct lsk_stamp_decoder *decoder)
{
	uint32_t type = lsk_cursor_u32(&decoder->chunk);
	uint32_t ring = lsk_cursor_u32(&decoder->chunk);
	uint32_t size = lsk_cursor_u32(&decoder->chunk);
	const void *bytes = lsk_cursor_take(&decoder->chunk, size, 1);
	uint64_t mark;

	if (decoder->chunk.overrun)
		return malformed();
	if (type == LSK_BLOCK_RING)
		return ring_take(decoder, ring, bytes, size);
	if (type == LSK_BLOCK_RECORDS)
		return records_take(decoder, ring, bytes, size);
	if (type == LSK_BLOCK_MARK && size >= sizeof(mark)) {
		memcpy(&mark, bytes, sizeof(mark));
		lsk_stamp_decoder_flush(decoder, mark);
	}
	return 0;
}

int lsk_stamp_decoder_next(struct lsk_stamp_decoder *decoder, const struct lsk_stamp_event **stamp)
{
	int status = decoder->taken ? top_advance(decoder, decoder->taken) : 0;

	decoder->taken = NULL;
	while (!status) {
		if (decoder->flushing && decoder->heap.count &&
		    lsk_heap_first(&decoder->heap)->key <= decoder->flush_until) {
			decoder->taken = lsk_heap_first(&decoder->heap)->pointer;
			*stamp = &decoder->taken->next;
			return 1;
		}
		decoder->flushing = false;
		if (!decoder->chunk.left)
			return 0;
		status = block_take(decoder);
	}
	*stamp = &decoder->announcement;
	return status;
}

void lsk_stamp_decoder_feed(struct lsk_stamp_decoder *decoder, const void *chunk, size_t size)
{
	decoder->chunk = (struct lsk_cursor){ .at = chunk, .left = size };
}

void lsk_stamp_decoder_flush(struct lsk_stamp_decoder *decoder, uint64_t tsc)
{
	decoder->flushing = true;
	decoder->flush_until = tsc;
}

struct lsk_stamp_decoder *lsk_stamp_decoder_new(void)
{
	struct lsk_stamp_decoder *decoder = lsk_alloc(sizeof(*decoder));

	decoder->names = g_string_chunk_new(256);
	return decoder;
}

void lsk_stamp_decoder_free(struct lsk_stamp_decoder *decoder)
{
	if (!decoder)
		return;
	lsk_vec_for_each(ring, &decoder->rings) {
		g_free((*ring)->thread.stages);
		g_free((*ring)->thread.counters);
		g_free((*ring)->thread.tags);
		lsk_vec_free(&(*ring)->backlog);
		free(*ring);
	}
	lsk_vec_free(&decoder->rings);
	lsk_heap_free(&decoder->heap);
	g_string_chunk_free(decoder->names);
	json_decref((json_t *)decoder->announcement.description);
	free(decoder);
}

char *lsk_stamp_tag_format(bool is_text, uint64_t value)
{
	if (is_text)
		return lsk_format("%.*s", (int)sizeof(value), (const char *)&value);
	return lsk_format("%" PRIu64, value);
}
