// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/files.h"

#include <unistd.h>

#include "base/files/sudo.h"

#define LOADER "/lib64/ld-linux-x86-64.so.2"

static uint32_t target_task(const struct lsk_target *target)
{
	const lsk_id_vec *ids = target->pids.count ? &target->pids : &target->tids;

	return ids->count ? ids->items[0] : 0;
}

/* Takes both. */
static struct lsk_probed_file *file_add(struct lsk_probed_files *files, char *path, char *reachable)
{
	struct lsk_probed_file *file;

	lsk_vec_for_each(known, &files->list) {
		if (strcmp((*known)->path, path) == 0) {
			free(path);
			free(reachable);
			return *known;
		}
	}
	file = lsk_alloc(sizeof(*file));
	*file = (struct lsk_probed_file){ path, .reachable = reachable };
	return *lsk_vec_push(&files->list, file);
}

static struct lsk_probed_file *own_file_add(struct lsk_probed_files *files, const char *path)
{
	char *real = realpath(path, NULL) ?: lsk_strdup(path);

	return file_add(files, real, lsk_strdup(real));
}

static void program_add(struct lsk_probed_files *files)
{
	uint32_t task = target_task(files->target);
	char *link;

	if (!task) {
		g_autofree char *found = g_find_program_in_path(files->target->command[0]);

		own_file_add(files, found ?: files->target->command[0]);
		return;
	}
	link = lsk_format("/proc/%u/exe", task);
	file_add(files, g_file_read_link(link, NULL) ?: lsk_strdup(link), link);
}

static void mapped_add(struct lsk_probed_files *files, uint32_t task)
{
	g_autofree char *maps = lsk_process_read_maps(task);
	struct lsk_maps_entry mapping;

	for (char *rest = maps; lsk_maps_next_code(&rest, &mapping);) {
		if (*mapping.path == '/')
			file_add(files, lsk_strdup(mapping.path),
				 lsk_format("/proc/%u/root%s", task, mapping.path));
	}
}

/* The loader may run code that the program names, so it gets no more rights than that will. */
static void rights_drop(void *user)
{
	if (user && lsk_sudo_become(user))
		_exit(1);
}

/* Its lines read "libc.so.6 => /lib/libc.so.6 (0x7f00)". */
static void needed_add(struct lsk_probed_files *files)
{
	char *words[] = { LOADER, "--list", files->list.items[0]->path, NULL };
	g_autofree char *output = NULL;

	if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_STDERR_TO_DEV_NULL, rights_drop,
			  (void *)lsk_sudo_user(), &output, NULL, NULL, NULL))
		return;
	for (char *rest = output; rest;) {
		char *line = strsep(&rest, "\n");
		char *path = strstr(line, "=> "), *end = g_strrstr(line, " (0x");

		if (!path || end < path + strlen("=> "))
			continue;
		*end = '\0';
		own_file_add(files, path + strlen("=> "));
	}
}

static void files_list(struct lsk_probed_files *files, bool with_libraries)
{
	if (!files->list.count)
		program_add(files);
	if (!with_libraries || files->has_libraries)
		return;
	files->has_libraries = true;
	if (target_task(files->target))
		mapped_add(files, target_task(files->target));
	else
		needed_add(files);
}

struct lsk_probed_file *lsk_probed_files_at(struct lsk_probed_files *files, size_t index)
{
	files_list(files, index > 0);
	return index < files->list.count ? files->list.items[index] : NULL;
}

static bool file_is_called(const struct lsk_probed_file *file, const char *name)
{
	const char *own = basename(file->path);

	return strcmp(file->path, name) == 0 ||
	       (g_str_has_prefix(own, name) && strchr(".-", own[strlen(name)]));
}

struct lsk_probed_file *lsk_probed_files_find(struct lsk_probed_files *files, const char *name)
{
	files_list(files, true);
	lsk_vec_for_each(file, &files->list) {
		if (file_is_called(*file, name))
			return *file;
	}
	if (!access(name, R_OK))
		return own_file_add(files, name);
	lsk_error_set("%s has no library '%s'; give its path", files->list.items[0]->path, name);
	return NULL;
}

struct lsk_image *lsk_probed_file_image(struct lsk_probed_file *file)
{
	if (file->was_opened)
		return file->image;
	file->was_opened = true;
	file->image = lsk_image_open("", file->reachable, &(struct lsk_build_id){ 0 });
	if (file->image && gelf_getclass(file->image->elf) != ELFCLASS64)
		lsk_image_close(g_steal_pointer(&file->image));
	return file->image;
}

void lsk_probed_files_free(struct lsk_probed_files *files)
{
	lsk_vec_for_each(file, &files->list) {
		if ((*file)->image)
			lsk_image_close((*file)->image);
		free((*file)->path);
		free((*file)->reachable);
		free(*file);
	}
	lsk_vec_free(&files->list);
}
