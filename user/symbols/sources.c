// SPDX-License-Identifier: GPL-2.0
#include "symbols/sources.h"

#include <sys/stat.h>

#include "base/files/file.h"
#include "symbols/origin.h"

#define FILE_BYTES_MAX (64U << 20)

struct source_file {
	char *text;
	LSK_VEC(const char *) lines;
};

static bool file_try(struct source_file *file, const char *path, const char *program)
{
	struct stat source, built;

	if (stat(path, &source) || !S_ISREG(source.st_mode))
		return false;
	file->text = lsk_file_read(path, FILE_BYTES_MAX, NULL);
	if (file->text && !stat(program, &built) && source.st_mtime > built.st_mtime)
		lsk_warn("%s is newer than %s, so its lines may have moved", path, program);
	return file->text;
}

static void file_read(struct lsk_sources *sources, struct source_file *file, const char *path,
		      const char *program)
{
	for (const char *tail = path; sources->directory && tail && !file->text;
	     tail = strchr(tail + 1, '/')) {
		g_autofree char *moved = lsk_format("%s/%s", sources->directory, tail);

		file_try(file, moved, program);
	}
	if (!file->text && !file_try(file, path, program) && !sources->missed)
		lsk_note("no source text for %s; name its directory with --source-dir", path);
	sources->missed |= !file->text;

	for (char *rest = file->text; rest;) {
		char *line = strsep(&rest, "\n");

		line[strcspn(line, "\r")] = '\0';
		g_strdelimit(line, "\t", ' ');
		lsk_vec_push(&file->lines, line + strspn(line, " "));
	}
}

struct lsk_source_line lsk_sources_find(struct lsk_sources *sources, const struct lsk_frame *frame)
{
	struct lsk_binary *binary = lsk_frame_site(frame)->function->binary;
	struct lsk_source_line line = { 0 };
	struct source_file *file;
	struct lsk_interned *entry;
	const struct lsk_frame *own = lsk_frame_own_level(frame);
	g_autofree char *path = lsk_site_source(lsk_frame_site(own), &line.number);

	if (!path)
		return line;
	entry = lsk_intern(&sources->files, path, strlen(path));
	if (!entry->value) {
		entry->value = lsk_alloc(sizeof(*file));
		file_read(sources, entry->value, path, binary->object.path);
	}

	file = entry->value;
	line.path = entry->bytes;
	line.srcline = lsk_frame_srcline(frame);
	if (line.number && line.number <= file->lines.count)
		line.text = file->lines.items[line.number - 1];
	return line;
}

static void file_free(void *pointer)
{
	struct source_file *file = pointer;

	lsk_vec_free(&file->lines);
	free(file->text);
	free(file);
}

void lsk_sources_free(struct lsk_sources *sources)
{
	lsk_intern_free_full(&sources->files, file_free);
}
