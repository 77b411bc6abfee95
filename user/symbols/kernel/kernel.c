// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kernel.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/files/file.h"
#include "symbols/elf/sections.h"

#define KALLSYMS_BYTES_MAX (1U << 30)
#define NOTES_BYTES_MAX	   (1U << 16)
/* How far to look for a function that has its name to itself. */
#define NEIGHBOURS_MAX 64
#define INT3	       0xcc

struct object {
	struct lsk_build_id id;
	bool is_searched;
	struct lsk_kernel_file *file;
};

static struct object *object_get(struct lsk_kernel *kernel, const char *name)
{
	struct lsk_interned *entry = lsk_intern(&kernel->objects, name, strlen(name));
	const json_t *ids =
		json_object_get(lsk_stream_description(kernel->stream)->json, "kernel_build_ids");
	struct object *object = entry->value;

	if (!object) {
		entry->value = object = lsk_alloc(sizeof(*object));
		object->id =
			lsk_build_id_parse(json_string_value(json_object_get(ids, name)) ?: "");
	}
	return object;
}

static struct lsk_kernel_file *file_get(struct lsk_kernel *kernel, const char *name)
{
	struct object *object = object_get(kernel, name);
	const struct lsk_kernel_search search = { name,
						  lsk_stream_description(kernel->stream)->kernel,
						  kernel->root, kernel->vmlinux, object->id };

	if (!object->is_searched)
		object->file = lsk_kernel_file_find(&search);
	object->is_searched = true;
	return object->file;
}

int lsk_kernel_set_vmlinux(struct lsk_kernel *kernel, const char *path)
{
	struct object *object = object_get(kernel, LSK_KERNEL_NAME);

	object->file = lsk_kernel_file_open(path, &object->id);
	if (object->file && !lsk_kernel_file_address(object->file, "_stext"))
		lsk_error_set("it has no kernel's symbols");
	else if (object->file)
		kernel->vmlinux = lsk_strdup(path);
	if (!object->file || !kernel->vmlinux)
		return lsk_fail(
			LSK_ERR_DATA,
			"cannot use %s: %s; --vmlinux takes the uncompressed vmlinux of Linux %s, as its debug package has it",
			path, lsk_error_message(), lsk_stream_description(kernel->stream)->kernel);
	if (!lsk_elf_has_section(object->file->image->elf, ".debug_info"))
		lsk_warn("%s has no debug information, so the kernel gets no lines", path);
	object->is_searched = true;
	return 0;
}

void lsk_kernel_set_build_id(struct lsk_kernel *kernel, const char *name,
			     const struct lsk_build_id *id)
{
	if (kernel->stream && id->size)
		object_get(kernel, name)->id = *id;
}

static void object_free(void *pointer)
{
	struct object *object = pointer;

	lsk_kernel_file_close(object->file);
	free(object);
}

void lsk_kernel_free(struct lsk_kernel *kernel)
{
	lsk_intern_free_full(&kernel->objects, object_free);
	lsk_vec_free(&kernel->symtab.extents);
	lsk_vec_free(&kernel->running_symtab.extents);
	lsk_vec_for_each(piece, &kernel->recorded_code)
		free((uint64_t *)piece->bytes - 1);
	lsk_vec_free(&kernel->recorded_code);
	lsk_kcore_close(&kernel->kept_code);
	lsk_kcore_close(&kernel->running_code);
	free(kernel->running_kallsyms);
	free(kernel->kallsyms);
	free(kernel->vmlinux);
}

/* perf.data from another machine has no names, only where one symbol was. */
static char *kallsyms_make(struct lsk_kernel *kernel)
{
	const json_t *anchor =
		json_object_get(lsk_stream_description(kernel->stream)->json, "kernel_anchor");
	const char *name = json_string_value(json_object_get(anchor, "name"));
	const char *address = json_string_value(json_object_get(anchor, "address"));
	const struct lsk_kernel_file *file =
		name && address ? file_get(kernel, LSK_KERNEL_NAME) : NULL;
	uint64_t linked = file ? lsk_kernel_file_address(file, name) : 0;

	return linked ? lsk_kernel_file_format_symbols(file, strtoull(address, NULL, 16) - linked) :
			NULL;
}

const struct lsk_symtab *lsk_kernel_symtab(struct lsk_kernel *kernel)
{
	size_t size;

	if (kernel->symbols_read || !kernel->stream)
		return &kernel->symtab;
	kernel->symbols_read = true;
	kernel->kallsyms = lsk_stream_chunks_join(kernel->stream, LSK_CHUNK_KSYMS, &size) ?:
				   kallsyms_make(kernel);
	lsk_symtab_read_kallsyms(&kernel->symtab, kernel->kallsyms);
	return &kernel->symtab;
}

/* Each section of a module moves by itself, so a function that shares its name goes by a neighbour. */
struct lsk_kernel_file *lsk_kernel_describe(struct lsk_kernel *kernel,
					    const struct lsk_extent *function, uint64_t *address)
{
	struct lsk_kernel_file *file = file_get(kernel, function->origin ?: LSK_KERNEL_NAME);
	const struct lsk_extent *neighbour = function;

	if (!file || !g_hash_table_contains(file->symbols, function->name))
		return NULL;
	for (; function - neighbour < NEIGHBOURS_MAX; neighbour--) {
		uint64_t linked = lsk_kernel_file_address(file, neighbour->name);

		*address = linked + function->start - neighbour->start;
		if (linked)
			return file;
		if (neighbour == kernel->symtab.extents.items ||
		    neighbour[-1].end != neighbour->start)
			break;
	}
	return NULL;
}

struct lsk_build_id lsk_running_kernel_build_id(const char *name)
{
	g_autofree char *path = strcmp(name, LSK_KERNEL_NAME) == 0 ?
					lsk_strdup("/sys/kernel/notes") :
					lsk_format("/sys/module/%.*s/notes/.note.gnu.build-id",
						   (int)strcspn(name + 1, "]/"), name + 1);
	size_t size = 0;
	g_autofree char *notes = lsk_file_read(path, NOTES_BYTES_MAX, &size);

	return lsk_build_id_find_in_notes(notes, notes ? size : 0);
}

char *lsk_kernel_kept_code_path(struct lsk_kernel *kernel)
{
	uint64_t digest = 0;

	lsk_vec_for_each(function, &lsk_kernel_symtab(kernel)->extents)
		digest = lsk_hash_u64(digest + function->start);
	return lsk_format("/kcore-%016" PRIx64, digest);
}

static void recorded_code_read(struct lsk_kernel *kernel)
{
	lsk_stream_for_each_chunk(chunk, kernel->stream, LSK_CHUNK_CODE) {
		uint64_t *content = lsk_alloc(chunk->size + 1);

		if (chunk->size > sizeof(*content) &&
		    !lsk_stream_chunk_read(kernel->stream, chunk, content))
			lsk_vec_push(&kernel->recorded_code,
				     (struct lsk_kcore_piece){ content[0], content + 1,
							       chunk->size - sizeof(*content) });
		else
			free(content);
	}
}

static void code_open(struct lsk_kernel *kernel)
{
	g_autofree char *name = lsk_kernel_kept_code_path(kernel);
	g_autofree char *path = lsk_format("%s%s", kernel->root, name);
	struct utsname system;

	kernel->code_opened = true;
	recorded_code_read(kernel);
	if (*kernel->root)
		lsk_kcore_open(&kernel->kept_code, path);
	if (uname(&system) ||
	    strcmp(system.release, lsk_stream_description(kernel->stream)->kernel) != 0 ||
	    !lsk_kcore_open(&kernel->running_code, "/proc/kcore"))
		return;
	kernel->running_kallsyms = lsk_file_read("/proc/kallsyms", KALLSYMS_BYTES_MAX, NULL);
	lsk_symtab_read_kallsyms(&kernel->running_symtab, kernel->running_kallsyms);
}

/* After a reboot or a reload it is elsewhere, or else it is the same build at the same address. */
static bool function_is_running(struct lsk_kernel *kernel, const struct lsk_extent *function)
{
	const struct lsk_extent *now = lsk_symtab_find(&kernel->running_symtab, function->start);
	const char *name = function->origin ?: LSK_KERNEL_NAME;
	struct lsk_build_id recorded = object_get(kernel, name)->id, running;

	if (!now || now->start != function->start || strcmp(now->name, function->name) != 0)
		return false;
	running = lsk_running_kernel_build_id(name);
	return !recorded.size || memcmp(recorded.bytes, running.bytes, sizeof(running.bytes)) == 0;
}

static size_t patched_code_read(struct lsk_kernel *kernel, const struct lsk_extent *function,
				uint8_t *bytes, size_t size)
{
	size_t got;

	if (!kernel->code_opened)
		code_open(kernel);
	lsk_vec_for_each(piece, &kernel->recorded_code) {
		uint64_t within = function->start - piece->address;

		if (within >= piece->size)
			continue;
		got = LSK_MIN(size, piece->size - within);
		memcpy(bytes, (const uint8_t *)piece->bytes + within, got);
		return got;
	}
	got = lsk_kcore_read(&kernel->kept_code, function->start, bytes, size);
	if (got || !function_is_running(kernel, function))
		return got;
	return lsk_kcore_read(&kernel->running_code, function->start, bytes, size);
}

uint8_t *lsk_kernel_read_code(struct lsk_kernel *kernel, const struct lsk_extent *function)
{
	size_t size = function->end - function->start, available = 0;
	/* The last function of a section seems to reach to the end of its page. */
	g_autofree uint8_t *bytes = memset(lsk_alloc(size + 1), INT3, size);
	const struct lsk_kernel_file *file;
	const uint8_t *linked;
	uint64_t address;

	if (patched_code_read(kernel, function, bytes, size))
		return g_steal_pointer(&bytes);
	file = lsk_kernel_describe(kernel, function, &address);
	linked = file ? lsk_image_code(file->image, address, &available) : NULL;
	return linked ? memcpy(g_steal_pointer(&bytes), linked, LSK_MIN(size, available)) : NULL;
}
