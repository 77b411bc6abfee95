// SPDX-License-Identifier: GPL-2.0
#include "symbols/objects.h"

#include <inttypes.h>
#include <unistd.h>

#include "symbols/elf/inlines.h"
#include "symbols/names/naming.h"

#define UNKNOWN	       "[unknown]"
#define ANONYMOUS      "[anon]"
#define DELETED_SUFFIX " (deleted)"

/* Some linkers give a PLT no unwind tables. Up to here a stub has not moved the stack pointer. */
#define STUB_BYTES_BEFORE_PUSH 7

/* Frees @text. NULL becomes "". */
static const char *text_keep(struct lsk_objects *objects, char *text)
{
	const char *kept = lsk_intern_text(&objects->texts, text ?: "");

	free(text);
	return kept;
}

struct lsk_function *lsk_function_new(struct lsk_binary *binary, const struct lsk_extent *extent)
{
	struct lsk_objects *objects = binary->objects;
	struct lsk_function *function = lsk_arena_take(&objects->arena, sizeof(*function));
	const char *object = binary->object.name;
	char *label;

	if (!extent)
		label = lsk_format(object[0] == '[' ? "%s" : "[%s]", object);
	else if (!extent->name)
		label = lsk_format("%s+0x%" PRIx64, object, extent->start);
	else
		label = lsk_strdup(extent->name);

	function->binary = binary;
	function->extent = extent;
	function->label = text_keep(objects, label);
	function->symbol = (struct lsk_symbol){
		.id = objects->functions.count,
		.object = &binary->object,
		.name = extent ? function->label : UNKNOWN,
		.start = extent ? extent->start : 0,
		.known = extent && extent->name,
	};
	if (function->symbol.known && !binary->jit.text)
		lsk_function_name(function);
	lsk_vec_push(&objects->functions, function);
	return function;
}

/* Two builds at one path are two objects. Only without an id does @provenance tell them apart. */
static struct lsk_interned *identity_get(struct lsk_objects *objects, const char *path,
					 const struct lsk_build_id *id,
					 const struct lsk_provenance *provenance, bool kernel)
{
	struct {
		const char *path;
		uint8_t id[LSK_BUILD_ID_MAX];
		struct lsk_file_state state;
		uint64_t inode;
		uint32_t generation;
		bool was_gone;
		bool kernel;
	} key;
	struct lsk_interned *identity;
	struct lsk_binary *first;

	memset(&key, 0, sizeof(key));
	key.path = path;
	key.kernel = kernel;
	memcpy(key.id, id->bytes, id->size);
	if (id->size)
		return lsk_intern(&objects->by_identity, &key, sizeof(key));

	key.state = provenance->state;
	key.inode = provenance->inode.number;
	key.was_gone = provenance->was_gone;
	identity = lsk_intern(&objects->by_identity, &key, sizeof(key));
	first = identity->value;
	/* What perf found mapped already has no generation. */
	if (!first || !first->provenance.inode.generation || !provenance->inode.generation ||
	    first->provenance.inode.generation == provenance->inode.generation)
		return identity;
	key.generation = provenance->inode.generation;
	return lsk_intern(&objects->by_identity, &key, sizeof(key));
}

static struct lsk_binary *build_get(struct lsk_objects *objects, const char *given_path,
				    const struct lsk_build_id *id,
				    const struct lsk_provenance *provenance, bool kernel)
{
	const char *path = lsk_intern_text(&objects->texts, given_path);
	struct lsk_interned *identity = identity_get(objects, path, id, provenance, kernel);
	char hex[LSK_BUILD_ID_HEX];
	struct lsk_binary *binary;

	if (identity->value)
		return identity->value;

	identity->value = binary = lsk_alloc(sizeof(*binary));
	binary->object = (struct lsk_object){ .id = objects->binaries.count,
					      .path = path,
					      .name = basename(path),
					      .kernel = kernel };
	binary->object.build_id =
		lsk_intern_text(&objects->texts, id->is_hash ? "" : lsk_build_id_format(id, hex));
	binary->objects = objects;
	binary->build_id = *id;
	binary->provenance = *provenance;
	binary->anonymous = strcmp(path, ANONYMOUS) == 0;
	binary->rest = lsk_function_new(binary, NULL);
	lsk_vec_push(&objects->binaries, binary);
	return binary;
}

/* For what is no file. */
static struct lsk_binary *binary_get(struct lsk_objects *objects, const char *name, bool kernel)
{
	return build_get(objects, name, &(struct lsk_build_id){ 0 }, &(struct lsk_provenance){ 0 },
			 kernel);
}

static char *root_choose(const struct lsk_stream *stream, const char *symfs)
{
	char *beside;

	if (symfs)
		return lsk_strdup(symfs);
	beside = lsk_format("%s" LSK_SYMFS_SUFFIX, lsk_stream_name(stream));
	if (access(beside, F_OK))
		*beside = '\0';
	return beside;
}

void lsk_objects_init(struct lsk_objects *objects, struct lsk_stream *stream, const char *symfs)
{
	*objects = (struct lsk_objects){ .stream = stream, .root = root_choose(stream, symfs) };
	objects->unknown = binary_get(objects, UNKNOWN, false);
	objects->guest = binary_get(objects, "[guest]", false);
	objects->kernel = binary_get(objects, "[kernel]", true);
}

static void binary_free(struct lsk_binary *binary)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(binary->sites); i++)
		lsk_map_free(&binary->sites[i]);
	lsk_map_free(&binary->inlined);
	lsk_namesakes_free(&binary->namesakes);
	lsk_image_close(binary->image);
	lsk_jit_map_free(&binary->jit);
	free(binary);
}

void lsk_objects_free(struct lsk_objects *objects)
{
	lsk_vec_for_each(function, &objects->functions)
		lsk_flow_free(&(*function)->flow);
	lsk_vec_for_each(binary, &objects->binaries)
		binary_free(*binary);
	lsk_vec_free(&objects->functions);
	lsk_vec_free(&objects->binaries);
	lsk_vec_free(&objects->kernel_symtab.extents);
	lsk_intern_free(&objects->by_identity);
	lsk_file_hashes_free(&objects->hashes);
	lsk_intern_free(&objects->rows);
	lsk_map_free(&objects->jits);
	lsk_intern_free(&objects->texts);
	lsk_vec_free(&objects->modules);
	lsk_arena_free(&objects->arena);
	free(objects->kallsyms);
	free(objects->vdso);
	free(objects->root);
}

static struct lsk_binary *jit_get(struct lsk_objects *objects, uint32_t pid)
{
	struct lsk_map_entry *entry = lsk_map_find(&objects->jits, pid);
	struct lsk_binary *binary;
	size_t replaced;
	char *text, *name;

	if (entry)
		return entry->pointer;
	entry = lsk_map_insert(&objects->jits, pid);
	text = lsk_jit_text_find(objects->stream, objects->root, pid);
	if (!text)
		return NULL;

	name = lsk_format("[jit %u]", pid);
	entry->pointer = binary = binary_get(objects, name, false);
	binary->anonymous = true;
	replaced = lsk_jit_map_read(&binary->jit, text);
	if (replaced)
		lsk_warn(
			"process %u put other code in the place of %zu functions; their samples go to the last name there",
			pid, replaced);
	free(name);
	return binary;
}

/* Once the second file is gone too, or on another machine, only the capture itself tells. */
static void replacement_warn(struct lsk_binary *binary, const struct lsk_inode *inode)
{
	const struct lsk_inode *first = &binary->provenance.inode;

	if (binary->is_in_doubt || !first->number || !inode->number ||
	    first->device != inode->device || first->number == inode->number)
		return;
	binary->is_in_doubt = true;
	lsk_warn(
		"several files ran as %s, and perf kept the build id of one; the others' samples have its names, which may be wrong; 'perf record --buildid-mmap' keeps each id",
		binary->object.path);
}

struct lsk_binary *lsk_objects_mapped(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	struct lsk_build_id id = { .size = mmap->mmap.build_id_size };
	size_t length = strlen(mmap->mmap.path), suffix = strlen(DELETED_SUFFIX);
	struct lsk_provenance provenance = lsk_provenance_of(mmap);
	struct lsk_binary *binary;
	char *path;

	binary = lsk_jit_may_be_in(mmap->mmap.path) ? jit_get(objects, mmap->pid) : NULL;
	if (binary)
		return binary;
	if (!length || strcmp(mmap->mmap.path, "//anon") == 0)
		return binary_get(objects, ANONYMOUS, false);
	/* The capture's image is the 64-bit one, which is never mapped this low. */
	if (strcmp(mmap->mmap.path, "[vdso]") == 0)
		return binary_get(objects, mmap->mmap.start >> 32 ? "[vdso]" : "[vdso32]", false);

	memcpy(id.bytes, mmap->mmap.build_id, id.size);
	if (id.size && lsk_provenance_outdates_id(&provenance, objects->stream, mmap->mmap.path))
		id = (struct lsk_build_id){ 0 };
	if (!id.size && mmap->mmap.state)
		id = lsk_file_hashes_find(&objects->hashes, objects->stream, mmap->mmap.state);

	/* Only an id can tell whether the file that took its place is the same. */
	path = lsk_strdup(mmap->mmap.path);
	if (id.size && length > suffix && strcmp(path + length - suffix, DELETED_SUFFIX) == 0)
		path[length - suffix] = '\0';
	binary = build_get(objects, path, &id, &provenance, false);
	replacement_warn(binary, &provenance.inode);
	free(path);
	return binary;
}

/* As /proc/kallsyms names it: "[snd_pcm]" for ".../snd-pcm.ko.xz". */
void lsk_objects_add_module(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	const char *file = basename(mmap->mmap.path);
	char *name;

	if (!*file || strncmp(file, "[kernel", strlen("[kernel")) == 0)
		return;
	file += *file == '[';
	name = lsk_format("[%.*s]", (int)strcspn(file, ".]"), file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	lsk_vec_push(&objects->modules,
		     (struct lsk_mapping){ .start = mmap->mmap.start,
					   .end = mmap->mmap.start + mmap->mmap.size,
					   .binary = binary_get(objects, name, true) });
	free(name);
}

static struct lsk_image *file_open(const struct lsk_binary *binary)
{
	const char *root = binary->objects->root, *path = binary->object.path;
	struct lsk_build_id id = binary->build_id;
	char *file = lsk_format("%s%s", root, path);
	int err = id.size ? 0 :
			    lsk_provenance_check(&binary->provenance, binary->objects->stream, file,
						 *root);

	if (id.is_hash && lsk_provenance_is_unchanged(&binary->provenance, file))
		id = (struct lsk_build_id){ 0 };
	free(file);
	return err ? NULL : lsk_image_open(root, path, &id);
}

static void binary_load(struct lsk_binary *binary)
{
	struct lsk_objects *objects = binary->objects;
	const char *path = binary->object.path;
	size_t size;

	binary->loaded = true;
	if (strcmp(path, "[vdso]") == 0) {
		objects->vdso = lsk_stream_chunks_join(objects->stream, LSK_CHUNK_VDSO, &size);
		if (objects->vdso)
			binary->image = lsk_image_open_memory(objects->root, objects->vdso, size);
	} else if (path[0] == '/') {
		binary->image = file_open(binary);
		if (!binary->image)
			lsk_warn(
				"no symbols for %s%s: %s; name a directory that has the recorded file with --symfs",
				objects->root, path, lsk_error_message());
	}
}

struct lsk_image *lsk_binary_image(struct lsk_binary *binary)
{
	if (!binary->loaded)
		binary_load(binary);
	return binary->image;
}

static struct lsk_function *extent_function(struct lsk_binary *binary, struct lsk_extent *extent)
{
	if (!extent)
		return binary->rest;
	if (!extent->function)
		extent->function = lsk_function_new(binary, extent);
	return extent->function;
}

struct lsk_function *lsk_binary_function(struct lsk_binary *binary, uint64_t address)
{
	const struct lsk_symtab *symtab =
		binary->image ? &binary->image->symtab : &binary->jit.symtab;

	return extent_function(binary, lsk_symtab_find(symtab, address));
}

struct lsk_site *lsk_function_site(struct lsk_function *function, uint64_t address, bool inexact)
{
	struct lsk_map_entry *entry = lsk_map_insert(&function->binary->sites[inexact], address);
	struct lsk_site *site = entry->pointer;

	if (site)
		return site;
	entry->pointer = site = lsk_arena_take(&function->binary->objects->arena, sizeof(*site));
	site->function = function;
	site->frame = (struct lsk_frame){ .id = function->binary->objects->nr_sites++,
					  .symbol = &function->symbol,
					  .address = address,
					  .inexact = inexact };
	return site;
}

struct lsk_site *lsk_binary_site(struct lsk_binary *binary, uint64_t offset, bool inexact)
{
	const struct lsk_map_entry *known;
	uint64_t address = offset;

	if (lsk_binary_image(binary) &&
	    !lsk_image_offset_to_address(binary->image, offset, &address))
		return lsk_function_site(binary->objects->unknown->rest, offset, inexact);
	known = lsk_map_find(&binary->sites[inexact], address);
	if (known)
		return known->pointer;
	return lsk_function_site(lsk_binary_function(binary, address), address, inexact);
}

struct lsk_site *lsk_objects_kernel_site(struct lsk_objects *objects, uint64_t address,
					 bool inexact)
{
	struct lsk_binary *binary = objects->kernel;
	struct lsk_extent *extent;
	size_t size;

	if (!binary->loaded) {
		binary->loaded = true;
		objects->kallsyms = lsk_stream_chunks_join(objects->stream, LSK_CHUNK_KSYMS, &size);
		lsk_symtab_read_kallsyms(&objects->kernel_symtab, objects->kallsyms);
	}
	extent = lsk_symtab_find(&objects->kernel_symtab, address);
	if (extent && extent->module && !extent->function)
		binary = binary_get(objects, extent->module, true);
	for (size_t i = 0; !extent && i < objects->modules.count; i++) {
		const struct lsk_mapping *module = &objects->modules.items[i];

		if (address >= module->start && address < module->end)
			binary = module->binary;
	}
	return lsk_function_site(extent_function(binary, extent), address, inexact);
}

const struct lsk_flow *lsk_function_flow(struct lsk_function *function)
{
	if (!function->extent || !function->binary->image)
		return NULL;
	if (!function->flow_read) {
		function->flow_read = true;
		lsk_flow_read(&function->flow, function->binary->image, function->extent->start,
			      function->extent->end);
	}
	return &function->flow;
}

bool lsk_site_is_outermost(struct lsk_site *site)
{
	const struct lsk_image *image = site->function->binary->image;

	/* Unwind tables are slow to search. */
	if (image && !image->makes_threads)
		return lsk_image_is_entry(image, site->frame.address);
	return lsk_cfi_is_outermost(lsk_site_row(site));
}

bool lsk_site_is_return(struct lsk_site *site)
{
	const struct lsk_image *image = site->function->binary->image;

	if (site->is_return == LSK_UNASKED)
		site->is_return =
			image && lsk_code_is_return(image, site->frame.address) ? LSK_YES : LSK_NO;
	return site->is_return == LSK_YES;
}

static const struct lsk_cfi_row *row_find(struct lsk_site *site)
{
	const struct lsk_extent *extent = site->function->extent;
	struct lsk_binary *binary = site->function->binary;
	uint64_t address = site->frame.address;
	const struct lsk_cfi_row *row;

	/* Code made at run time has no tables, and most compilers of it keep frame pointers. */
	if (!binary->image)
		return binary->anonymous ? lsk_cfi_by_frame_pointer : NULL;
	if (lsk_image_is_entry(binary->image, address))
		return lsk_cfi_outermost;
	row = lsk_cfi_find(&binary->objects->rows, binary->image, address);
	if (row || site->frame.inexact)
		return row;
	if (extent && address - extent->start < (extent->stub ? STUB_BYTES_BEFORE_PUSH : 1))
		return lsk_cfi_at_entry;
	return lsk_site_is_return(site) ? lsk_cfi_at_entry : NULL;
}

const struct lsk_cfi_row *lsk_site_row(struct lsk_site *site)
{
	if (site->has_row == LSK_UNASKED) {
		site->row = row_find(site);
		site->has_row = site->row ? LSK_YES : LSK_NO;
	}
	return site->row;
}

/* A function that is known to be on the stack, but not where in it, stands at its start. */
static bool frame_is_placed(const struct lsk_frame *frame)
{
	return !frame->inexact || frame->address != lsk_frame_host(frame)->start;
}

const struct lsk_symbol *lsk_frame_host(const struct lsk_frame *frame)
{
	return &((const struct lsk_site *)frame)->function->symbol;
}

static const char *call_line(struct lsk_objects *objects, const struct lsk_inlined *call)
{
	if (!call->call_file || !call->call_line)
		return "";
	return text_keep(objects, lsk_format("%s:%u", basename(call->call_file), call->call_line));
}

void lsk_site_read_levels(struct lsk_site *site)
{
	struct lsk_binary *binary = site->function->binary;
	const struct lsk_inlined *call = NULL, *inner = NULL;

	if (!site->levels_read && binary->image && frame_is_placed(&site->frame))
		call = lsk_inlines_find(binary->image, site->frame.address);
	site->levels_read = true;
	if (!call)
		return;

	site->nr_levels = 1;
	for (const struct lsk_inlined *outer = call; outer; outer = outer->outer)
		site->nr_levels++;
	site->levels =
		lsk_arena_take(&binary->objects->arena, site->nr_levels * sizeof(*site->levels));
	for (struct lsk_site *level = site->levels;; level++) {
		level->frame = site->frame;
		level->frame.id = binary->objects->nr_sites++;
		level->function = site->function;
		level->levels_read = true;
		level->source_line = inner ? call_line(binary->objects, inner) : NULL;
		if (!call)
			break;
		level->frame.symbol = lsk_binary_inlined_symbol(binary, call);
		inner = call;
		call = call->outer;
	}
}

const char *lsk_frame_source_line(const struct lsk_frame *frame)
{
	struct lsk_site *site = (struct lsk_site *)frame;
	struct lsk_binary *binary = site->function->binary;

	if (!binary->image || !frame_is_placed(frame))
		return NULL;
	if (!site->source_line)
		site->source_line = text_keep(binary->objects,
					      lsk_image_source_line(binary->image, frame->address));
	return *site->source_line ? site->source_line : NULL;
}

const char *lsk_frame_instruction(const struct lsk_frame *frame)
{
	struct lsk_site *site = (struct lsk_site *)frame;
	struct lsk_binary *binary = site->function->binary;

	if (!binary->image || frame->inexact)
		return NULL;
	if (!site->instruction)
		site->instruction = text_keep(binary->objects,
					      lsk_code_disassemble(binary->image, frame->address));
	return *site->instruction ? site->instruction : NULL;
}

char *lsk_frame_format(const struct lsk_frame *frame)
{
	const struct lsk_symbol *symbol = lsk_frame_host(frame);

	if (!symbol->known)
		return lsk_format("%s+0x%" PRIx64, symbol->object->name, frame->address);
	if (!frame_is_placed(frame))
		return lsk_strdup(symbol->name);
	return lsk_format("%s+0x%" PRIx64, symbol->name, frame->address - symbol->start);
}

const char *lsk_symbol_label(const struct lsk_symbol *symbol)
{
	return ((const struct lsk_function *)symbol)->label;
}
