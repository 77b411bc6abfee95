// SPDX-License-Identifier: GPL-2.0
#include "commands/bundle/directory.h"

#include <elfutils/libdwelf.h>

#include "base/files/copy.h"
#include "symbols/files/locate.h"
#include "symbols/tasks.h"

/* Frees @path. */
static int bytes_add(struct lsk_bundle *bundle, const void *bytes, size_t size, char *path)
{
	int err = lsk_copy_bytes(bytes, size, path);

	bundle->files++;
	bundle->bytes += size;
	free(path);
	return err;
}

static int elf_add(struct lsk_bundle *bundle, Elf *elf, char *path)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes_add(bundle, bytes ?: "", size, path);
}

/* Without a build id, a debug file is found only by its link, from the binary's own directory. */
static int linked_debug_add(struct lsk_bundle *bundle, const struct lsk_image *image,
			    const char *path, const char *directory)
{
	const char *name = dwelf_elf_gnu_debuglink(image->elf, &(GElf_Word){ 0 });

	if (!name || strchr(name, '/') || strstr(path, "/../"))
		return 0;
	return elf_add(
		bundle, image->debug,
		lsk_format("%s%.*s.debug/%s", directory, (int)(basename(path) - path), path, name));
}

static int binary_add(struct lsk_bundle *bundle, struct lsk_binary *binary, const char *directory)
{
	const struct lsk_image *image = lsk_binary_image(binary);
	const char *path = binary->object.path;
	struct lsk_build_id id;
	char *debug_directory;
	int err;

	/* The path comes from the capture, and must not lead out of the bundle. */
	if (!image || (!binary->build_id.size && strstr(path, "/../"))) {
		bundle->missing++;
		return 0;
	}
	err = elf_add(bundle, image->elf,
		      binary->build_id.size ? lsk_build_id_path(directory, &binary->build_id, "") :
					      lsk_format("%s%s", directory, path));
	id = lsk_build_id_read(image->elf);
	if (err || !image->debug)
		return err;
	if (!id.size)
		return linked_debug_add(bundle, image, path, directory);
	debug_directory = lsk_format("%s" LSK_DEBUG_DIRECTORY, directory);
	err = elf_add(bundle, image->debug, lsk_build_id_path(debug_directory, &id, ".debug"));
	free(debug_directory);
	return err;
}

int lsk_bundle_write(struct lsk_bundle *bundle, struct lsk_stream *stream, const char *symfs,
		     const char *directory)
{
	bool from_perf = lsk_stream_description(stream)->from_perf;
	struct lsk_tasks tasks = { 0 };
	const struct lsk_event *event;
	struct lsk_objects objects;
	int err = 0;

	*bundle = (struct lsk_bundle){ 0 };
	lsk_objects_init(&objects, stream, symfs);
	lsk_stream_select(stream, LSK_EVENTS_SIDEBAND);
	while ((event = lsk_stream_next(stream)))
		lsk_tasks_feed(&tasks, &objects, event);

	lsk_vec_for_each(binary, &objects.binaries) {
		if (!err && (*binary)->object.path[0] == '/' &&
		    !lsk_jit_may_be_in((*binary)->object.path))
			err = binary_add(bundle, *binary, directory);
	}
	/* A capture of ours holds these itself. */
	lsk_map_for_each(jit, &objects.jits) {
		char *text = from_perf ? lsk_jit_text_find(stream, objects.root, jit->key) : NULL;

		if (!err && text)
			err = bytes_add(bundle, text, strlen(text),
					lsk_format("%s/tmp/" LSK_JIT_MAP_NAME, directory,
						   (uint32_t)jit->key));
		free(text);
	}
	lsk_tasks_clear(&tasks);
	lsk_objects_free(&objects);
	return err;
}
