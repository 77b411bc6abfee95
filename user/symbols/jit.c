// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files/file.h"

bool lsk_jit_may_be_in(const char *path)
{
	static const char *const starts[] = { "//anon",	 "[anon",     "[heap]",
					      "/memfd:", "/dev/zero", "/anon_hugepage" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(starts); i++) {
		if (g_str_has_prefix(path, starts[i]))
			return true;
	}
	return !*path;
}

static char *chunks_join(struct lsk_stream *stream, uint32_t pid)
{
	LSK_VEC(char) text = { 0 };

	lsk_stream_for_each_chunk(chunk, stream, LSK_CHUNK_JIT) {
		if (chunk->stream != pid || text.count + chunk->size > LSK_JIT_MAP_BYTES_MAX)
			continue;
		lsk_vec_reserve(&text, text.count + chunk->size + 1);
		if (lsk_stream_chunk_read(stream, chunk, text.items + text.count))
			break;
		text.count += chunk->size;
	}
	if (text.items)
		text.items[text.count] = '\0';
	return text.items;
}

char *lsk_jit_text_find(struct lsk_stream *stream, const char *root, uint32_t pid)
{
	g_autofree char *path = NULL;
	char *text;
	struct stat file;

	if (!lsk_stream_description(stream)->from_perf)
		return chunks_join(stream, pid);
	path = lsk_format("%s/tmp/" LSK_JIT_MAP_NAME, root, pid);
	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return NULL;
	text = lsk_file_read(path, LSK_JIT_MAP_BYTES_MAX, NULL);
	if (!text)
		lsk_warn("%s", lsk_error_message());
	return text;
}

static bool number_take(char **line, uint64_t *number)
{
	*line += strspn(*line, " \t");
	if (!isxdigit((unsigned char)**line))
		return false;
	*number = strtoull(*line, line, 16);
	return **line == ' ' || **line == '\t';
}

static void line_read(struct lsk_symtab *symtab, char *line)
{
	uint64_t start, size;

	line[strcspn(line, "\r")] = '\0';
	if (!number_take(&line, &start) || !number_take(&line, &size))
		return;
	line += strspn(line, " \t");
	if (*line && start + size > start)
		lsk_vec_push(&symtab->extents,
			     (struct lsk_extent){ start, start + size, line, .sized = true });
}

/* The names point into the file's text, so their addresses give its order. */
static int extent_compare(const void *left, const void *right)
{
	const struct lsk_extent *a = left, *b = right;

	return LSK_COMPARE(a->start, b->start) ?: LSK_COMPARE(a->name, b->name);
}

size_t lsk_jit_map_read(struct lsk_jit_map *map, char *text)
{
	struct lsk_extent *last = NULL;
	size_t kept = 0, replaced = 0;

	*map = (struct lsk_jit_map){ .text = text };
	while (text)
		line_read(&map->symtab, strsep(&text, "\n"));
	lsk_vec_sort(&map->symtab.extents, extent_compare);
	lsk_vec_for_each(extent, &map->symtab.extents) {
		bool overlaps = last && extent->start < last->end;

		if (!overlaps)
			last = &map->symtab.extents.items[kept++];
		replaced += overlaps && strcmp(extent->name, last->name) != 0;
		if (!overlaps || extent->name > last->name)
			*last = *extent;
	}
	map->symtab.extents.count = kept;
	return replaced;
}

void lsk_jit_map_free(struct lsk_jit_map *map)
{
	lsk_vec_free(&map->symtab.extents);
	free(map->text);
}
