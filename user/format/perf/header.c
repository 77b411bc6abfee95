// SPDX-License-Identifier: GPL-2.0
#include "format/perf/header.h"

#include <lowskid/netlink.h>

#include "base/cpuset.h"

#define SECTION_MAX_BYTES (64U << 20)

char *lsk_perf_section_read(const struct lsk_input *input, struct lsk_perf_section section)
{
	char *bytes;

	if (section.size > SECTION_MAX_BYTES || section.offset > input->size ||
	    section.size > input->size - section.offset)
		return NULL;
	bytes = lsk_alloc(section.size + 1);
	if (lsk_input_read(input, section.offset, bytes, section.size))
		return bytes;
	free(bytes);
	return NULL;
}

/* Each release of Linux may lengthen the attribute. What is missing is 0. */
static void event_add(struct lsk_perf_header *header, const void *attr, size_t size,
		      struct lsk_cursor ids)
{
	struct lsk_perf_event event = { 0 };

	memcpy(&event.attr, attr, LSK_MIN(size, sizeof(event.attr)));
	while (ids.left >= sizeof(uint64_t))
		lsk_map_insert(&header->event_by_id, lsk_cursor_u64(&ids))->number =
			header->events.count;
	lsk_vec_push(&header->events, event);
}

static void event_name(struct lsk_perf_header *header, size_t index, const char *name)
{
	struct lsk_perf_event *event;

	if (index >= header->events.count || !*name)
		return;
	event = &header->events.items[index];
	event->name = lsk_intern_text(&header->texts, name);
	event->off_cpu = event->attr.type == PERF_TYPE_SOFTWARE &&
			 event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
			 (event->attr.sample_type & PERF_SAMPLE_RAW) &&
			 strcmp(name, LSK_PERF_OFF_CPU_EVENT) == 0;
}

static const char *string_take(struct lsk_cursor *cursor)
{
	return lsk_cursor_text(cursor, lsk_cursor_u32(cursor));
}

static void names_read(struct lsk_perf_header *header, struct lsk_cursor *cursor)
{
	uint32_t count = lsk_cursor_u32(cursor);
	uint32_t attr_size = lsk_cursor_u32(cursor);

	for (size_t i = 0; i < count && lsk_cursor_take(cursor, 1, attr_size); i++) {
		uint32_t nr_ids = lsk_cursor_u32(cursor);

		event_name(header, i, string_take(cursor));
		if (cursor->overrun || !lsk_cursor_take(cursor, nr_ids, sizeof(uint64_t)))
			break;
	}
}

static void build_id_set(struct lsk_perf_header *header, const char *path, const uint8_t *bytes,
			 size_t size)
{
	struct lsk_interned *entry = lsk_intern(&header->texts, path, strlen(path));
	struct lsk_perf_build_id *id = entry->value;

	if (!id)
		entry->value = id = lsk_alloc(sizeof(*id));
	id->size = LSK_MIN(size, LSK_BUILD_ID_MAX);
	memcpy(id->bytes, bytes, id->size);
}

void lsk_perf_header_add_build_id(struct lsk_perf_header *header,
				  const struct lsk_perf_record *record)
{
	struct lsk_cursor body = record->body;
	const uint8_t *bytes;
	const char *path;

	lsk_cursor_u32(&body);
	bytes = lsk_cursor_take(&body, 1, LSK_BUILD_ID_MAX + 4);
	path = lsk_cursor_text(&body, body.left);
	if (!body.overrun)
		build_id_set(header, path, bytes,
			     record->header.misc & LSK_PERF_MISC_BUILD_ID_SIZE ?
				     bytes[LSK_BUILD_ID_MAX] :
				     LSK_BUILD_ID_MAX);
}

const struct lsk_perf_build_id *lsk_perf_header_build_id(struct lsk_perf_header *header,
							 const char *path)
{
	/* One file may be mapped thousands of times in a row. */
	if (!header->last_path || strcmp(header->last_path->bytes, path) != 0)
		header->last_path = lsk_intern(&header->texts, path, strlen(path));
	return header->last_path->value;
}

bool lsk_perf_record_take(struct lsk_cursor *cursor, struct lsk_perf_record *record)
{
	const void *head = lsk_cursor_take(cursor, 1, sizeof(record->header));

	if (!head)
		return false;
	*record = (struct lsk_perf_record){ 0 };
	memcpy(&record->header, head, sizeof(record->header));
	record->body.left = record->header.size - sizeof(record->header);
	record->body.at = lsk_cursor_take(cursor, 1, record->body.left);
	return record->body.at;
}

static void build_ids_read(struct lsk_perf_header *header, struct lsk_cursor *cursor)
{
	struct lsk_perf_record record;

	while (lsk_perf_record_take(cursor, &record))
		lsk_perf_header_add_build_id(header, &record);
}

static void strings_skip(struct lsk_cursor *cursor)
{
	for (uint32_t count = lsk_cursor_u32(cursor); count && !cursor->overrun; count--)
		string_take(cursor);
}

/* Older releases end after the lists of siblings, or before the dies. */
static void cpu_topology_read(lsk_topology *topology, struct lsk_cursor *cursor)
{
	strings_skip(cursor);
	strings_skip(cursor);
	for (size_t cpu = 0; cpu < topology->count && cursor->left; cpu++) {
		topology->items[cpu].core = (int)lsk_cursor_u32(cursor);
		topology->items[cpu].socket = (int)lsk_cursor_u32(cursor);
	}
	strings_skip(cursor);
	for (size_t cpu = 0; cpu < topology->count && cursor->left; cpu++)
		topology->items[cpu].die = (int)lsk_cursor_u32(cursor);
}

static void numa_topology_read(lsk_topology *topology, struct lsk_cursor *cursor)
{
	for (uint32_t count = lsk_cursor_u32(cursor); count && !cursor->overrun; count--) {
		int node = (int)lsk_cursor_u32(cursor);
		struct lsk_cpuset cpus = { 0 };

		lsk_cursor_take(cursor, 2, sizeof(uint64_t));
		if (lsk_cpuset_parse(&cpus, string_take(cursor)))
			continue;
		lsk_cpuset_for_each(cpu, &cpus)
			lsk_topology_get(topology, cpu)->node = node;
	}
}

static void feature_read(struct lsk_perf_header *header, uint64_t feature,
			 struct lsk_cursor *cursor)
{
	uint32_t count;

	switch (feature) {
	case LSK_PERF_FEATURE_BUILD_ID:
		build_ids_read(header, cursor);
		break;
	case LSK_PERF_FEATURE_EVENT_DESC:
		names_read(header, cursor);
		break;
	case LSK_PERF_FEATURE_NRCPUS:
		count = lsk_cursor_u32(cursor);
		if (count && count <= LSK_MAX_CPUS)
			lsk_topology_get(&header->topology, count - 1);
		break;
	case LSK_PERF_FEATURE_CPU_TOPOLOGY:
		cpu_topology_read(&header->topology, cursor);
		break;
	case LSK_PERF_FEATURE_NUMA_TOPOLOGY:
		numa_topology_read(&header->topology, cursor);
		break;
	default:
		if (feature < LSK_ARRAY_SIZE(header->strings))
			header->strings[feature] =
				lsk_intern_text(&header->texts, string_take(cursor));
	}
}

static void features_read(struct lsk_perf_header *header, struct lsk_input *input,
			  const struct lsk_perf_file_header *file)
{
	uint64_t offset = file->data.offset + file->data.size;
	struct lsk_perf_section section;

	for (unsigned int feature = 0; feature < 8 * sizeof(file->features); feature++) {
		g_autofree char *bytes = NULL;

		if (!(file->features[feature / 64] >> feature % 64 & 1))
			continue;
		if (!lsk_input_read(input, offset, &section, sizeof(section)) ||
		    section.offset > input->size || section.size > input->size - section.offset) {
			lsk_input_damage(
				input,
				"is cut short after its samples, so names and build ids may be missing");
			header->cut = true;
			return;
		}
		offset += sizeof(section);
		if (feature < LSK_ARRAY_SIZE(header->features))
			header->features[feature] = section;
		if (feature >= LSK_PERF_FEATURE_BUILD_ID &&
		    feature <= LSK_PERF_FEATURE_NUMA_TOPOLOGY)
			bytes = lsk_perf_section_read(input, section);
		if (bytes)
			feature_read(header, feature,
				     &(struct lsk_cursor){ .at = bytes, .left = section.size });
	}
}

static bool attrs_read(struct lsk_perf_header *header, struct lsk_input *input,
		       const struct lsk_perf_file_header *file)
{
	g_autofree char *attrs = lsk_perf_section_read(input, file->attrs);
	struct lsk_cursor cursor = { .at = attrs, .left = file->attrs.size };
	struct lsk_perf_section section;

	if (!attrs || file->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(section))
		return false;
	while (cursor.left && header->events.count <= LSK_MAX_COUNTERS) {
		const char *attr = lsk_cursor_take(&cursor, 1, file->attr_size);
		size_t size = file->attr_size - sizeof(section);
		g_autofree char *ids = NULL;

		if (!attr)
			return false;
		memcpy(&section, attr + size, sizeof(section));
		ids = lsk_perf_section_read(input, section);
		if (!ids)
			return false;
		event_add(header, attr, size,
			  (struct lsk_cursor){ .at = ids, .left = section.size });
	}
	return true;
}

static int file_read(struct lsk_perf_header *header, struct lsk_perf_records *records,
		     struct lsk_input *input)
{
	struct lsk_perf_file_header file;
	uint64_t size;

	if (!lsk_input_read(input, 0, &file, sizeof(file)) || file.size < sizeof(file) ||
	    file.data.offset > input->size || !attrs_read(header, input, &file))
		return lsk_fail(LSK_ERR_DATA,
				"%s is cut short or damaged before its samples; record it again",
				input->name);
	if (file.features[0] >> LSK_PERF_FEATURE_DIR_FORMAT & 1)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has its samples in several files; record without perf's --threads",
			input->name);

	/* perf fills in the size as it ends. */
	size = input->size - file.data.offset;
	if (!file.data.size || file.data.size > size) {
		lsk_input_damage(input, "is cut short, or perf was killed or still runs");
		header->cut = true;
	} else {
		size = file.data.size;
		features_read(header, input, &file);
	}
	return lsk_perf_records_init(records, input, file.data.offset, file.data.offset + size);
}

static void attr_record_read(struct lsk_perf_header *header, struct lsk_cursor *body)
{
	struct lsk_cursor peek = *body;
	uint32_t size = lsk_cursor_u64(&peek) >> 32;
	const void *attr = lsk_cursor_take(body, 1, size);

	if (attr && size >= PERF_ATTR_SIZE_VER0)
		event_add(header, attr, size, *body);
}

static void update_read(struct lsk_perf_header *header, struct lsk_cursor *body)
{
	uint64_t type = lsk_cursor_u64(body);
	const struct lsk_map_entry *entry =
		lsk_map_find(&header->event_by_id, lsk_cursor_u64(body));

	if (entry && type == LSK_PERF_UPDATE_NAME)
		event_name(header, entry->number, lsk_cursor_text(body, body->left));
}

/* The kernel's mapping is named after a symbol, and has that symbol's address as its offset. */
static void anchor_read(struct lsk_perf_header *header, struct lsk_perf_record *record)
{
	struct lsk_cursor *body = &record->body;
	const uint8_t *identity = NULL;
	const char *path;
	uint64_t offset;

	lsk_cursor_take(body, 3, sizeof(uint64_t));
	offset = lsk_cursor_u64(body);
	if (record->header.type == PERF_RECORD_MMAP2)
		identity = lsk_cursor_take(body, 4, sizeof(uint64_t));
	path = lsk_cursor_text(body, body->left);
	if (strncmp(path, LSK_PERF_KERNEL, strlen(LSK_PERF_KERNEL)) != 0)
		return;
	header->anchor = lsk_intern_text(&header->texts, path + strlen(LSK_PERF_KERNEL));
	header->anchor_address = offset;
	if (identity && (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		build_id_set(header, LSK_PERF_KERNEL, identity + 4, identity[0]);
}

/* In pipe mode, the whole header is among the records before the first sample. */
static void preamble_read(struct lsk_perf_header *header, struct lsk_perf_records *records)
{
	struct lsk_perf_record record;

	while (lsk_perf_records_next(records, &record) &&
	       record.header.type != PERF_RECORD_SAMPLE) {
		switch (record.header.type) {
		case LSK_PERF_RECORD_ATTR:
			attr_record_read(header, &record.body);
			break;
		case LSK_PERF_RECORD_FEATURE:
			feature_read(header, lsk_cursor_u64(&record.body), &record.body);
			break;
		case LSK_PERF_RECORD_AUXTRACE_INFO:
			if ((uint32_t)lsk_cursor_u64(&record.body) == LSK_PERF_AUXTRACE_INTEL_PT)
				memcpy(&header->pt, record.body.at,
				       LSK_MIN(record.body.left, sizeof(header->pt)));
			break;
		case LSK_PERF_RECORD_EVENT_UPDATE:
			update_read(header, &record.body);
			break;
		case PERF_RECORD_MMAP:
		case PERF_RECORD_MMAP2:
			anchor_read(header, &record);
			break;
		}
	}
}

int lsk_perf_header_read(struct lsk_perf_header *header, struct lsk_perf_records *records,
			 struct lsk_input *input)
{
	struct lsk_perf_file_header file = { 0 };
	int err = 0;

	header->directory = input->directory ? input->name : NULL;
	lsk_input_read(input, 0, &file, LSK_PERF_PIPE_HEADER);
	if (memcmp(file.magic, LSK_PERF_MAGIC_SWAPPED, sizeof(file.magic)) == 0)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is from a big-endian machine; read it with perf", input->name);
	if (file.size == LSK_PERF_PIPE_HEADER && input->size >= file.size)
		err = lsk_perf_records_init(records, input, file.size, input->size);
	else
		err = file_read(header, records, input);
	if (err)
		return err;

	preamble_read(header, records);
	if (!header->events.count)
		return lsk_fail(LSK_ERR_DATA,
				"%s is cut short or damaged before its events; record it again",
				input->name);
	if (header->events.count > LSK_MAX_COUNTERS)
		return lsk_fail(LSK_ERR_DATA, "%s has more than %d events; record fewer",
				input->name, LSK_MAX_COUNTERS);
	return 0;
}

void lsk_perf_header_free(struct lsk_perf_header *header)
{
	lsk_vec_free(&header->events);
	lsk_vec_free(&header->topology);
	lsk_map_free(&header->event_by_id);
	lsk_intern_free_full(&header->texts, free);
}
