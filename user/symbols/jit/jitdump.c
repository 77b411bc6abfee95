// SPDX-License-Identifier: GPL-2.0
/* The format is in Linux's tools/perf/Documentation/jitdump-specification.txt. */
#include "symbols/jit/jitdump.h"

#include <string.h>

#include "base/containers/map.h"
#include "format/cursor.h"

#define MAGIC	 0x4a695444
#define FLAG_TSC 1
/* V8 signs its header so, and adds to each line's address the size of the ELF header of perf inject. */
#define V8_PADDING     0xdeadbeef
#define V8_LINES_SHIFT 0x40
/* An address, a line and a column come before each line's file, and the last is padded. */
#define ENTRY_BYTES 16
#define PADDING_MAX 7
/* In place of a file's name: that of the line before. */
#define SAME_FILE "\xff"

struct header {
	uint32_t magic;
	uint32_t version;
	uint32_t size;
	uint32_t machine;
	uint32_t padding;
	uint32_t pid;
	uint64_t time;
	uint64_t flags;
};

struct record {
	enum {
		RECORD_LOAD,
		RECORD_MOVE,
		RECORD_LINES,
	} id;
	uint32_t size;
	uint64_t time;
};

struct reader {
	struct lsk_jit_table *table;
	uint64_t lines_shift;
	struct lsk_map lines;	 /* By address: the body of a record that waits for its code. */
	struct lsk_map by_index; /* A function's place in the table, counted from 1. */
};

bool lsk_jitdump_is_path(const char *path)
{
	const char *name = basename(path);

	return *path == '/' && g_str_has_prefix(name, "jit-") && strstr(name, ".dump");
}

static bool header_read(struct header *header, const char *bytes, size_t size)
{
	if (size < sizeof(*header))
		return false;
	memcpy(header, bytes, sizeof(*header));
	return header->magic == MAGIC && header->size >= sizeof(*header) && header->size <= size;
}

static bool record_read(struct record *record, const char *bytes, size_t size, size_t at)
{
	if (size - at < sizeof(*record))
		return false;
	memcpy(record, bytes + at, sizeof(*record));
	return record->size >= sizeof(*record) && record->size <= size - at;
}

size_t lsk_jitdump_convert_times(char *bytes, size_t size,
				 uint64_t (*convert)(void *context, uint64_t ns), void *context)
{
	struct header header;
	struct record record;
	size_t at;

	if (!header_read(&header, bytes, size))
		return 0;
	for (at = header.size; record_read(&record, bytes, size, at); at += record.size) {
		if (!(header.flags & FLAG_TSC))
			record.time = convert(context, record.time);
		memcpy(bytes + at, &record, sizeof(record));
	}
	header.flags |= FLAG_TSC;
	memcpy(bytes, &header, sizeof(header));
	return at;
}

static const char *text_take(struct lsk_cursor *cursor)
{
	return lsk_cursor_take(cursor, strnlen(cursor->at, cursor->left) + 1, 1);
}

static void lines_attach(struct reader *reader, struct lsk_jit_function *function)
{
	const char *body = lsk_map_pointer(&reader->lines, function->extent.start);
	const size_t before_entries = 2 * sizeof(uint64_t);
	struct record record;

	if (!body)
		return;
	memcpy(&record, body - sizeof(record), sizeof(record));
	memcpy(&function->nr_lines, body + sizeof(uint64_t), sizeof(function->nr_lines));
	function->lines = body + before_entries;
	function->lines_size = record.size - sizeof(record) - before_entries;
	function->lines_start = function->extent.start + reader->lines_shift;
	lsk_map_remove(&reader->lines, function->extent.start);
}

static void load_read(struct reader *reader, struct lsk_cursor *body, uint64_t time)
{
	struct lsk_jit_function function = { .time = time };
	uint64_t size, index;

	/* The process, the thread, and an address that perf does not use either. */
	lsk_cursor_take(body, 2, sizeof(uint64_t));
	function.extent.start = lsk_cursor_u64(body);
	size = lsk_cursor_u64(body);
	index = lsk_cursor_u64(body);
	function.extent.end = function.extent.start + size;
	function.extent.name = text_take(body);
	if (body->overrun || size > body->left || function.extent.end <= function.extent.start)
		return;
	/* The name may be padded. */
	function.code = (const uint8_t *)body->at + body->left - size;
	lines_attach(reader, &function);
	lsk_jit_table_add(reader->table, function);
	lsk_map_insert(&reader->by_index, index)->number = reader->table->functions.count;
}

static void move_read(struct reader *reader, struct lsk_cursor *body, uint64_t time)
{
	const struct lsk_map_entry *entry;
	struct lsk_jit_function function;
	uint64_t start;

	/* The process, the thread, and two addresses before the new one. */
	lsk_cursor_take(body, 3, sizeof(uint64_t));
	start = lsk_cursor_u64(body);
	lsk_cursor_u64(body);
	entry = lsk_map_find(&reader->by_index, lsk_cursor_u64(body));
	if (body->overrun || !entry)
		return;
	function = reader->table->functions.items[entry->number - 1];
	function.extent.end += start - function.extent.start;
	function.extent.start = start;
	function.time = time;
	lsk_jit_table_add(reader->table, function);
}

static void lines_read(struct reader *reader, struct lsk_cursor *body)
{
	const void *start = body->at;
	uint64_t address = lsk_cursor_u64(body);

	lsk_cursor_u64(body);
	if (!body->overrun)
		lsk_map_insert(&reader->lines, address)->pointer = (void *)start;
}

int lsk_jitdump_read(struct lsk_jit_table *table, char *bytes, size_t size,
		     enum lsk_jitdump_clock clock, bool *has_times)
{
	struct reader reader = { .table = table };
	struct header header;
	struct record record;

	*table = (struct lsk_jit_table){ .bytes = bytes };
	if (!header_read(&header, bytes, size))
		return lsk_fail(LSK_ERR_DATA, "it does not begin as a jitdump file does");
	*has_times = clock == (header.flags & FLAG_TSC ? LSK_JITDUMP_TSC : LSK_JITDUMP_MONOTONIC);
	reader.lines_shift = header.padding == V8_PADDING ? V8_LINES_SHIFT : 0;
	for (size_t at = header.size; record_read(&record, bytes, size, at); at += record.size) {
		struct lsk_cursor body = { bytes + at + sizeof(record),
					   .left = record.size - sizeof(record) };

		if (record.id == RECORD_LOAD)
			load_read(&reader, &body, *has_times ? record.time : 0);
		else if (record.id == RECORD_MOVE)
			move_read(&reader, &body, *has_times ? record.time : 0);
		else if (record.id == RECORD_LINES)
			lines_read(&reader, &body);
	}
	lsk_map_free(&reader.lines);
	lsk_map_free(&reader.by_index);
	lsk_jit_table_finish(table);
	return 0;
}

/*
 * V8 11 writes freed memory, with NULs in it, in the place of each line's file. The room is right, so
 * where that fits the script in the function's name, "NAME SCRIPT:LINE:COLUMN", it is that. Or NULL.
 */
static char *script_find(const struct lsk_jit_function *function)
{
	const char *start = strchr(function->extent.name, ' ');
	g_autofree char *script = g_strdup(start ? start + 1 : "");

	for (int i = 0; i < 2 && strrchr(script, ':'); i++)
		*strrchr(script, ':') = '\0';
	if (!*script || function->nr_lines > function->lines_size ||
	    function->lines_size - function->nr_lines * (ENTRY_BYTES + strlen(script) + 1) >
		    PADDING_MAX)
		return NULL;
	return g_steal_pointer(&script);
}

char *lsk_jitdump_source(const struct lsk_jit_function *function, uint64_t address,
			 unsigned int *number)
{
	struct lsk_cursor entries = { function->lines, .left = function->lines_size };
	g_autofree char *script = script_find(function);
	const char *found = NULL, *file = script;

	address += function->lines_start - function->extent.start;
	*number = 0;
	for (uint64_t i = 0; i < function->nr_lines && !entries.overrun; i++) {
		uint64_t start = lsk_cursor_u64(&entries);
		uint32_t line = lsk_cursor_u32(&entries);
		const char *name;

		lsk_cursor_u32(&entries);
		name = script ? lsk_cursor_take(&entries, strlen(script) + 1, 1) :
				text_take(&entries);
		if (name && !script && strcmp(name, SAME_FILE) != 0)
			file = name;
		/* The prologue, which has no entry, goes with the first. */
		if (!i || start <= address) {
			found = file;
			*number = line;
		}
	}
	if (entries.overrun || entries.left > PADDING_MAX || !found || !*found ||
	    !g_utf8_validate(found, -1, NULL))
		return NULL;
	return lsk_strdup(found);
}
