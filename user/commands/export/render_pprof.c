// SPDX-License-Identifier: GPL-2.0
#include "commands/export/render_pprof.h"

#include <unistd.h>

#include <zlib.h>

#include "base/containers/intern.h"
#include "base/text.h"
#include "commands/export/protobuf.h"
#include "render/trust.h"

/* The numbers of the fields, message by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,

	TYPE_NAME = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

/* Fields may come in any order, so each thing is added to the message when it is first met. */
struct writer {
	const struct lsk_profile *profile;
	lsk_protobuf message;
	struct lsk_intern texts;
	struct lsk_map strings;
	struct lsk_map functions;
	struct lsk_map mappings;
	struct lsk_map locations;
};

/* Sets @id, which counts from 1. Returns whether @key is new. */
static bool id_assign(struct lsk_map *ids, uint64_t key, uint64_t *id)
{
	struct lsk_map_entry *entry = lsk_map_insert(ids, key);
	bool new = !entry->number;

	if (new)
		entry->number = ids->count;
	*id = entry->number;
	return new;
}

static uint64_t string_get(struct writer *writer, const char *text)
{
	uint64_t id;

	if (id_assign(&writer->strings, (uintptr_t)lsk_intern_text(&writer->texts, text), &id)) {
		g_autofree char *clean = lsk_text_clean(text);

		lsk_protobuf_put_bytes(&writer->message, PROFILE_STRING, clean, strlen(clean));
	}
	return id - 1;
}

static void line_put(struct writer *writer, lsk_protobuf *location, const char *name,
		     const char *source_line)
{
	const char *colon = source_line ? strrchr(source_line, ':') : NULL;
	g_autofree char *file =
		lsk_format("%.*s", colon ? (int)(colon - source_line) : 0, source_line ?: "");
	uint64_t name_index = string_get(writer, name), file_index = string_get(writer, file), id;
	lsk_protobuf function = { 0 }, line = { 0 };

	if (id_assign(&writer->functions, name_index << 32 | file_index, &id)) {
		lsk_protobuf_put_number(&function, FUNCTION_ID, id);
		lsk_protobuf_put_number(&function, FUNCTION_NAME, name_index);
		lsk_protobuf_put_number(&function, FUNCTION_FILE, file_index);
		lsk_protobuf_put_inner(&writer->message, PROFILE_FUNCTION, &function);
	}
	lsk_protobuf_put_number(&line, LINE_FUNCTION, id);
	lsk_protobuf_put_number(&line, LINE_NUMBER, colon ? strtoul(colon + 1, NULL, 10) : 0);
	lsk_protobuf_put_inner(location, LOCATION_LINE, &line);
}

/* Addresses are the file's own, so each file lies at 0. */
static uint64_t mapping_get(struct writer *writer, const struct lsk_object *object)
{
	lsk_protobuf mapping = { 0 };
	uint64_t id;

	if (!id_assign(&writer->mappings, object->id, &id))
		return id;
	lsk_protobuf_put_number(&mapping, MAPPING_ID, id);
	lsk_protobuf_put_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	lsk_protobuf_put_number(&mapping, MAPPING_FILE, string_get(writer, object->path));
	lsk_protobuf_put_number(&mapping, MAPPING_BUILD_ID, string_get(writer, object->build_id));
	for (unsigned int has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINES; has++)
		lsk_protobuf_put_number(&mapping, has, true);
	lsk_protobuf_put_inner(&writer->message, PROFILE_MAPPING, &mapping);
	return id;
}

/* Of one instruction: the functions that are inlined there, then their host. */
static uint64_t location_get(struct writer *writer, const struct lsk_frame *const *frames,
			     size_t count)
{
	lsk_protobuf location = { 0 };
	uint64_t id;

	if (!id_assign(&writer->locations, (uintptr_t)frames[0], &id))
		return id;
	lsk_protobuf_put_number(&location, LOCATION_ID, id);
	lsk_protobuf_put_number(&location, LOCATION_MAPPING,
				mapping_get(writer, frames[0]->symbol->object));
	lsk_protobuf_put_number(&location, LOCATION_ADDRESS, frames[0]->address);
	for (size_t i = 0; i < count; i++)
		line_put(writer, &location, lsk_symbol_label(frames[i]->symbol),
			 lsk_frame_source_line(frames[i]));
	lsk_protobuf_put_inner(&writer->message, PROFILE_LOCATION, &location);
	return id;
}

static uint64_t marker_get(struct writer *writer, const char *marker)
{
	lsk_protobuf location = { 0 };
	uint64_t id;

	if (!id_assign(&writer->locations, (uintptr_t)marker, &id))
		return id;
	lsk_protobuf_put_number(&location, LOCATION_ID, id);
	line_put(writer, &location, marker, NULL);
	lsk_protobuf_put_inner(&writer->message, PROFILE_LOCATION, &location);
	return id;
}

static void stack_put(struct writer *writer, lsk_protobuf *sample, const struct lsk_stack *stack)
{
	lsk_protobuf ids = { 0 };

	for (size_t first = 0, count; first < stack->depth; first += count) {
		for (count = 1; stack->frames[first + count - 1]->symbol->inlined; count++)
			continue;
		lsk_protobuf_put_varint(&ids, location_get(writer, stack->frames + first, count));
	}
	if (lsk_stack_marker(stack))
		lsk_protobuf_put_varint(&ids, marker_get(writer, lsk_stack_marker(stack)));
	lsk_protobuf_put_inner(sample, SAMPLE_LOCATIONS, &ids);
}

static void label_put(struct writer *writer, lsk_protobuf *sample, const char *key,
		      unsigned int field, uint64_t value)
{
	lsk_protobuf label = { 0 };

	lsk_protobuf_put_number(&label, LABEL_KEY, string_get(writer, key));
	lsk_protobuf_put_number(&label, field, value);
	lsk_protobuf_put_inner(sample, SAMPLE_LABEL, &label);
}

static void sample_add(struct writer *writer, const struct lsk_profile_bucket *bucket)
{
	const struct lsk_profile *profile = writer->profile;
	lsk_protobuf sample = { 0 }, values = { 0 };

	stack_put(writer, &sample, lsk_symbols_stack_inlined(profile->symbols, bucket->stack));
	lsk_protobuf_put_varint(&values, bucket->tally.samples);
	for (size_t i = 0; i < profile->description->nr_events; i++) {
		if (profile->events[i].samples)
			lsk_protobuf_put_varint(&values,
						i == bucket->event ? bucket->tally.period : 0);
	}
	lsk_protobuf_put_inner(&sample, SAMPLE_VALUES, &values);
	label_put(writer, &sample, "comm", LABEL_TEXT, string_get(writer, bucket->comm));
	label_put(writer, &sample, "pid", LABEL_NUMBER, (int32_t)bucket->pid);
	label_put(writer, &sample, "tid", LABEL_NUMBER, (int32_t)bucket->tid);
	lsk_protobuf_put_inner(&writer->message, PROFILE_SAMPLE, &sample);
}

static void type_add(struct writer *writer, const char *name, const char *unit)
{
	lsk_protobuf type = { 0 };

	lsk_protobuf_put_number(&type, TYPE_NAME, string_get(writer, name));
	lsk_protobuf_put_number(&type, TYPE_UNIT, string_get(writer, unit));
	lsk_protobuf_put_inner(&writer->message, PROFILE_SAMPLE_TYPE, &type);
}

static void types_add(struct writer *writer)
{
	const struct lsk_description *description = writer->profile->description;
	const char *first = NULL;

	type_add(writer, "samples", "count");
	for (size_t i = 0; i < description->nr_events; i++) {
		const struct lsk_described_event *event = &description->events[i];

		if (!writer->profile->events[i].samples)
			continue;
		type_add(writer, event->name,
			 event->slot == LSK_SLOT_TIMER ? "nanoseconds" : "count");
		first = first ?: event->name;
	}
	lsk_protobuf_put_number(&writer->message, PROFILE_DEFAULT_TYPE,
				string_get(writer, first ?: ""));
}

static void comments_add(struct writer *writer)
{
	g_autofree char *trust = lsk_trust_format(writer->profile);

	for (char *rest = trust; rest && *rest;)
		lsk_protobuf_put_number(&writer->message, PROFILE_COMMENT,
					string_get(writer, strsep(&rest, "\n")));
}

static int message_compress(const lsk_protobuf *message, FILE *out)
{
	gzFile file = gzdopen(dup(fileno(out)), "wb");
	bool written = file && gzfwrite(message->items, 1, message->count, file) == message->count;

	if (gzclose(file) != Z_OK || !written)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write the profile: %m");
	return 0;
}

int lsk_pprof_print(const struct lsk_profile *profile, FILE *out)
{
	struct writer writer = { .profile = profile };
	int err;

	/* The format wants the empty string first. */
	string_get(&writer, "");
	types_add(&writer);
	comments_add(&writer);
	lsk_vec_for_each(bucket, &profile->buckets)
		sample_add(&writer, bucket);
	err = message_compress(&writer.message, out);

	lsk_vec_free(&writer.message);
	lsk_intern_free(&writer.texts);
	lsk_map_free(&writer.strings);
	lsk_map_free(&writer.functions);
	lsk_map_free(&writer.mappings);
	lsk_map_free(&writer.locations);
	return err;
}
