// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/jit.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files/file.h"

bool lsk_jit_may_be_in(const char *path)
{
	static const char *const starts[] = { "//anon",	 "[anon",     "[heap]",
					      "/memfd:", "/dev/zero", "/anon_hugepage" };

	for (size_t i = 0; *path && i < LSK_ARRAY_SIZE(starts); i++) {
		if (path[1] == starts[i][1] && g_str_has_prefix(path, starts[i]))
			return true;
	}
	return !*path || g_str_has_prefix(basename(path), "libhugetlbfs.tmp.");
}

/* Both are newly allocated and followed by a NUL, or NULL. */
static char *chunks_join(struct lsk_stream *stream, enum lsk_chunk_kind kind, uint32_t pid,
			 size_t *size)
{
	LSK_VEC(char) bytes = { 0 };

	lsk_stream_for_each_chunk(chunk, stream, kind) {
		if (chunk->stream != pid || bytes.count + chunk->size > LSK_JIT_BYTES_MAX)
			continue;
		lsk_vec_reserve(&bytes, bytes.count + chunk->size + 1);
		if (lsk_stream_chunk_read(stream, chunk, bytes.items + bytes.count))
			break;
		bytes.count += chunk->size;
	}
	if (bytes.items)
		bytes.items[bytes.count] = '\0';
	*size = bytes.count;
	return bytes.items;
}

static char *file_read(const char *root, const char *path, size_t *size)
{
	g_autofree char *whole = lsk_format("%s%s", root, path);
	struct stat file;
	char *bytes;

	if (stat(whole, &file) || !S_ISREG(file.st_mode))
		return NULL;
	bytes = lsk_file_read(whole, LSK_JIT_BYTES_MAX, size);
	if (!bytes)
		lsk_warn("%s", lsk_error_message());
	return bytes;
}

static void dump_read(struct lsk_jit *jit, char *bytes, size_t size, enum lsk_jitdump_clock clock,
		      uint32_t pid)
{
	bool has_times;

	if (lsk_jitdump_read(&jit->dump, bytes, size, clock, &has_times))
		lsk_warn("the jitdump of process %u cannot be read: %s", pid, lsk_error_message());
	else if (!has_times && jit->dump.reuses.count)
		lsk_warn(
			"process %u reused the addresses of %zu JIT functions, and its jitdump has another clock than the samples, so they go to the last name at each address; record with 'perf record -k mono'",
			pid, jit->dump.reuses.count);
}

static void map_read(struct lsk_jit *jit, char *text, uint32_t pid)
{
	bool has_times = *text == '#';

	lsk_perf_map_read(&jit->map, text);
	if (jit->map.reuses.count && !jit->dump.functions.count)
		lsk_warn(
			"process %u reused the addresses of %zu JIT functions; %s", pid,
			jit->map.reuses.count,
			has_times ?
				"their samples go by when its map grew, so some just before a reuse may have the later name" :
				"their samples go to the last name at each address");
}

bool lsk_jit_load(struct lsk_jit *jit, struct lsk_stream *stream, const char *root, uint32_t pid)
{
	char *dump = NULL, *text;
	size_t size;

	if (lsk_stream_description(stream)->from_perf) {
		g_autofree char *path = lsk_format("/tmp/" LSK_PERF_MAP_NAME, pid);

		text = file_read(root, path, &size);
		jit->map_path = text ? g_steal_pointer(&path) : NULL;
	} else {
		dump = chunks_join(stream, LSK_CHUNK_JITDUMP, pid, &size);
		if (dump)
			dump_read(jit, dump, size, LSK_JITDUMP_TSC, pid);
		text = chunks_join(stream, LSK_CHUNK_JIT, pid, &size);
	}
	if (text)
		map_read(jit, text, pid);
	return dump || text;
}

bool lsk_jit_load_dump(struct lsk_jit *jit, struct lsk_stream *stream, const char *root,
		       uint32_t pid, const char *path)
{
	const struct lsk_description *description = lsk_stream_description(stream);
	char *bytes;
	size_t size;

	if (!description->from_perf || jit->dump_path)
		return false;
	jit->dump_path = lsk_strdup(path);
	bytes = file_read(root, path, &size);
	if (bytes)
		dump_read(jit, bytes, size,
			  description->is_monotonic ? LSK_JITDUMP_MONOTONIC : LSK_JITDUMP_NO_CLOCK,
			  pid);
	else
		lsk_warn("the jitdump of process %u is missing: %s%s", pid, root, path);
	return bytes;
}

void lsk_jit_free(struct lsk_jit *jit)
{
	lsk_jit_table_free(&jit->dump);
	lsk_jit_table_free(&jit->map);
	free(jit->dump_path);
	free(jit->map_path);
}

struct lsk_jit_function *lsk_jit_find(const struct lsk_jit *jit, uint64_t address, uint64_t time)
{
	return lsk_jit_table_find(&jit->dump, address, time) ?:
		       lsk_jit_table_find(&jit->map, address, time);
}
