// SPDX-License-Identifier: GPL-2.0
#include "commands/bundle/bundle.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#include "base/files/copy.h"
#include "base/files/create.h"
#include "base/files/file.h"
#include "format/perf/layout.h"
#include "format/redact/copy.h"
#include "query/redact.h"
#include "symbols/elf/split.h"
#include "symbols/files/locate.h"
#include "symbols/origin.h"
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

/* Several binaries share one. */
static int alt_add(struct lsk_bundle *bundle, Elf *alt, char *path)
{
	if (access(path, F_OK))
		return elf_add(bundle, alt, path);
	free(path);
	return 0;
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

struct split_copy {
	struct lsk_bundle *bundle;
	const char *directory;
};

static int split_unit_add(void *context, uint64_t id, int fd)
{
	const struct split_copy *copy = context;
	g_autofree char *path =
		lsk_format("%s" LSK_SPLIT_TREE "/%016" PRIx64 ".dwo", copy->directory, id);
	struct stat file;

	if (!access(path, F_OK))
		return 0;
	copy->bundle->files++;
	copy->bundle->bytes += fstat(fd, &file) ? 0 : file.st_size;
	return lsk_copy_file(fd, path);
}

static int binary_add(struct lsk_bundle *bundle, struct lsk_binary *binary, const char *directory)
{
	const struct lsk_image *image = lsk_binary_image(binary);
	const char *path = binary->object.path;
	struct lsk_build_id id;
	g_autofree char *debug_directory = lsk_format("%s" LSK_DEBUG_DIRECTORY, directory);
	int err;

	/* The path comes from the capture, and must not lead out of the bundle. */
	if (!image || (!binary->build_id.size && strstr(path, "/../"))) {
		bundle->missing++;
		return 0;
	}
	err = elf_add(bundle, image->elf,
		      binary->build_id.size ? lsk_build_id_path(directory, &binary->build_id, "") :
					      lsk_format("%s%s", directory, path));
	id = lsk_build_id_read(image->alt);
	if (!err && id.size)
		err = alt_add(bundle, image->alt,
			      lsk_build_id_path(debug_directory, &id, ".debug"));
	if (!err)
		err = lsk_debug_info_list_split_files(image->debug_info, split_unit_add,
						      &(struct split_copy){ bundle, directory });
	id = lsk_build_id_read(image->elf);
	if (err || !image->debug)
		return err;
	if (!id.size)
		return linked_debug_add(bundle, image, path, directory);
	return elf_add(bundle, image->debug, lsk_build_id_path(debug_directory, &id, ".debug"));
}

struct mapped {
	struct lsk_tasks tasks;
	struct lsk_objects objects;
};

static void sideband_take(void *context, const struct lsk_event *event)
{
	struct mapped *mapped = context;

	lsk_tasks_feed(&mapped->tasks, &mapped->objects, event);
}

/* @path may be NULL. It comes from the capture, and must not lead out of the bundle. */
static int jit_file_add(struct lsk_bundle *bundle, const char *root, const char *path,
			const char *directory)
{
	g_autofree char *from = lsk_format("%s%s", root, path ?: "");
	size_t size;
	g_autofree char *bytes = path && !strstr(path, "/../") ?
					 lsk_file_read(from, LSK_JIT_BYTES_MAX, &size) :
					 NULL;

	return bytes ? bytes_add(bundle, bytes, size, lsk_format("%s%s", directory, path)) : 0;
}

/* It has its own objects, since the reader's may include those of redacted tasks. */
static int binaries_add(struct lsk_bundle *bundle, struct lsk_reader *reader)
{
	g_autofree char *directory = lsk_format("%s" LSK_SYMFS_SUFFIX, bundle->capture);
	struct mapped mapped = { 0 };
	struct lsk_objects *objects = &mapped.objects;
	const struct lsk_tool tool = { &mapped, LSK_EVENTS_SIDEBAND, sideband_take,
				       .without_symbols = true };
	int err;

	lsk_objects_init(objects, reader->stream, bundle->symfs);
	err = lsk_reader_run(reader, &tool);
	lsk_vec_for_each(binary, &objects->binaries) {
		const struct lsk_jit *jit = (*binary)->jit;
		const char *path = (*binary)->object.path;

		if (!err && *path == '/' && ((*binary)->build_id.size || !lsk_jit_may_be_in(path)))
			err = binary_add(bundle, *binary, directory);
		/* A capture of ours holds these itself. */
		if (!err && jit && jit->dump.functions.count)
			err = jit_file_add(bundle, objects->root, jit->dump_path, directory);
		if (!err && jit)
			err = jit_file_add(bundle, objects->root, jit->map_path, directory);
	}
	lsk_tasks_clear(&mapped.tasks);
	lsk_objects_free(objects);
	return err;
}

static void kernel_frame_meet(void *symbols, const struct lsk_event *event)
{
	if (lsk_address_is_kernel(event->sample.ip))
		lsk_symbols_frame(symbols, event->pid, event->sample.ip);
}

/* Only the code of the sampled functions: the kernel's debug files take hundreds of megabytes. */
static int kernel_add(struct lsk_bundle *bundle, struct lsk_reader *reader)
{
	struct lsk_objects *objects = lsk_symbols_objects(reader->symbols);
	g_autofree char *name = NULL, *core = NULL;
	LSK_VEC(struct lsk_kcore_piece) pieces = { 0 };
	size_t size = 0;

	lsk_reader_visit(reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), kernel_frame_meet,
			 reader->symbols);
	lsk_vec_for_each(function, &objects->functions) {
		const struct lsk_image *code =
			(*function)->binary->object.kernel ? lsk_function_code(*function) : NULL;

		if (code)
			lsk_vec_push(&pieces, (struct lsk_kcore_piece){
						      (*function)->symbol.start, code->bytes,
						      code->segments.items[0].p_filesz });
	}
	if (pieces.count)
		core = lsk_kcore_make(pieces.items, pieces.count, &size);
	lsk_vec_free(&pieces);
	if (!core)
		return 0;
	name = lsk_kernel_kept_code_path(&objects->kernel_files);
	return bytes_add(bundle, core, size,
			 lsk_format("%s" LSK_SYMFS_SUFFIX "%s", bundle->capture, name));
}

struct unwinding {
	struct lsk_symbols *symbols;
	struct lsk_redaction *redaction;
};

static void stack_take(void *context, const struct lsk_event *event)
{
	const struct unwinding *unwinding = context;
	struct lsk_sample sample = event->sample;

	if (!sample.snapshot)
		return;
	lsk_symbols_unwind(unwinding->symbols, event->pid, &sample);
	lsk_redaction_add_stack(unwinding->redaction, event->tid, &sample);
}

static int data_copy(struct lsk_bundle *bundle, struct lsk_reader *reader, const char *path)
{
	struct lsk_input *input = lsk_stream_input(reader->stream);
	struct unwinding unwinding = { reader->symbols, &bundle->redaction };
	struct lsk_redaction *redaction = &bundle->redaction;

	redaction->keeps_tasks = bundle->keep_private;
	redaction->has_snapshots = reader->description->call_graph == LSK_CALL_GRAPH_DWARF;
	if (redaction->keeps_tasks && !redaction->has_snapshots)
		return lsk_copy_file(input->fd, path);
	if (redaction->has_snapshots)
		lsk_reader_visit(reader,
				 LSK_EVENT_BIT(LSK_EVENT_SAMPLE) | LSK_EVENT_BIT(LSK_EVENT_BLOCK),
				 stack_take, &unwinding);
	if (!redaction->keeps_tasks)
		lsk_reader_redact(reader, redaction, LSK_RELEVANT_TO_ALL);
	if (reader->description->from_perf)
		return lsk_perf_copy_redacted(input, &bundle->redaction, path);
	return lsk_capture_copy_redacted(input, &bundle->redaction, path);
}

/* The directory that perf record --kcore writes. Its kcore has only the kernel's code. */
static int kcore_directory_copy(struct lsk_bundle *bundle, struct lsk_reader *reader)
{
	static const char *const names[] = { "kallsyms", "kcore", "modules" };
	g_autofree char *data = lsk_format("%s/" LSK_PERF_DIRECTORY_DATA, bundle->capture);
	int err = lsk_directory_create(bundle->capture);

	if (!err)
		err = data_copy(bundle, reader, data);
	for (size_t i = 0; !err && i < LSK_ARRAY_SIZE(names); i++) {
		g_autofree char *from = lsk_format("%s/" LSK_PERF_KCORE_DIRECTORY "/%s",
						   lsk_stream_name(reader->stream), names[i]);
		g_autofree char *to =
			lsk_format("%s/" LSK_PERF_KCORE_DIRECTORY "/%s", bundle->capture, names[i]);
		int fd = lsk_file_open_regular(from);

		if (fd >= 0) {
			err = lsk_copy_file(fd, to);
			close(fd);
		}
	}
	return err;
}

int lsk_bundle_write(struct lsk_bundle *bundle, struct lsk_reader *reader)
{
	int err;

	if (lsk_directory_create(bundle->directory))
		return lsk_fail(LSK_ERR_SYSTEM, "%s; name a new directory with -o",
				lsk_error_message());
	bundle->capture =
		lsk_format("%s/%s", bundle->directory,
			   reader->description->from_perf ? "perf.data" : LSK_FILE_DEFAULT);
	if (lsk_stream_input(reader->stream)->directory)
		err = kcore_directory_copy(bundle, reader);
	else
		err = data_copy(bundle, reader, bundle->capture);
	if (!err && !reader->description->from_perf)
		err = kernel_add(bundle, reader);
	return err ? err : binaries_add(bundle, reader);
}

void lsk_bundle_free(struct lsk_bundle *bundle)
{
	lsk_redaction_free(&bundle->redaction);
	free(bundle->capture);
}
