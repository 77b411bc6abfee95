// SPDX-License-Identifier: GPL-2.0
#include "symbols/objects.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/containers/search.h"
#include "symbols/names/mangling.h"

#define UNKNOWN		  "[unknown]"
#define ANONYMOUS	  "[anon]"
#define JIT_ANCESTORS_MAX 8
/* Above the bits of a user's address. */
#define GENERATION_SHIFT 47
#define DELETED_SUFFIX	 " (deleted)"

struct lsk_namesakes *lsk_binary_namesakes(struct lsk_binary *binary)
{
	struct lsk_objects *objects = binary->objects;
	bool kernel = binary->object.kernel;
	struct lsk_namesakes *namesakes = kernel ? &objects->kernel->namesakes : &binary->namesakes;

	namesakes->texts = &objects->texts;
	namesakes->symtab =
		kernel ? lsk_kernel_symtab(&objects->kernel_files) : &binary->image->symtab;
	namesakes->image = binary->image;
	return namesakes;
}

void lsk_function_set_name(struct lsk_function *function, struct lsk_name name)
{
	struct lsk_objects *objects = function->binary->objects;

	if (!function->name)
		function->name = lsk_arena_take(&objects->arena, sizeof(name));
	*function->name = name;
	function->symbol.name = lsk_intern_take(&objects->texts, lsk_name_format(&name));
}

static bool function_has_name(const struct lsk_function *function)
{
	return function->symbol.known && !function->binary->jit &&
	       function->binary->objects->stream;
}

struct lsk_name *lsk_function_name(struct lsk_function *function)
{
	if (!function->name && function_has_name(function))
		lsk_function_set_name(function,
				      lsk_namesakes_name(lsk_binary_namesakes(function->binary),
							 function->extent));
	return function->name;
}

struct lsk_function_extras *lsk_function_extras(struct lsk_function *function)
{
	if (!function->extras)
		function->extras = lsk_arena_take(&function->binary->objects->arena,
						  sizeof(*function->extras));
	return function->extras;
}

static char *label_format(const struct lsk_binary *binary, const struct lsk_extent *extent)
{
	const char *object = binary->object.name;

	if (!extent)
		return lsk_format(object[0] == '[' ? "%s" : "[%s]", object);
	if (!extent->name)
		return lsk_format("%s+0x%" PRIx64, object, extent->start);
	return binary->jit ? lsk_mangled_jit_name(extent->name) : lsk_strdup(extent->name);
}

struct lsk_function *lsk_function_new(struct lsk_binary *binary, const struct lsk_extent *extent)
{
	struct lsk_objects *objects = binary->objects;
	struct lsk_function *function = lsk_arena_take(&objects->arena, sizeof(*function));

	function->binary = binary;
	function->extent = extent;
	function->symbol = (struct lsk_symbol){
		.id = objects->functions.count,
		.object = &binary->object,
		.start = extent ? extent->start : 0,
		.known = extent && extent->name,
	};
	if (!extent)
		function->symbol.name = UNKNOWN;
	else if (function_has_name(function))
		function->symbol.name =
			lsk_namesakes_sole_name(lsk_binary_namesakes(binary), extent);
	else
		function->symbol.name =
			lsk_intern_take(&objects->texts, label_format(binary, extent));
	if (!function->symbol.name)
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
	binary->rest_label = lsk_intern_take(&objects->texts, label_format(binary, NULL));
	lsk_vec_push(&objects->binaries, binary);
	return binary;
}

/* For code that is not in a file, such as the kernel. */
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

static void fixed_binaries_add(struct lsk_objects *objects)
{
	objects->unknown = binary_get(objects, UNKNOWN, false);
	objects->guest = binary_get(objects, "[guest]", false);
	objects->kernel = binary_get(objects, LSK_KERNEL_NAME, true);
}

void lsk_objects_init(struct lsk_objects *objects, struct lsk_stream *stream, const char *symfs)
{
	*objects = (struct lsk_objects){ .stream = stream, .root = root_choose(stream, symfs) };
	objects->kernel_files = (struct lsk_kernel){ stream, .root = objects->root };
	fixed_binaries_add(objects);
}

void lsk_objects_init_recording(struct lsk_objects *objects, lsk_image_opener *open, void *context)
{
	*objects = (struct lsk_objects){ .open = open, .context = context };
	fixed_binaries_add(objects);
}

static void binary_free(struct lsk_binary *binary)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(binary->sites); i++)
		lsk_map_free(&binary->sites[i]);
	lsk_map_free(&binary->inlined);
	lsk_namesakes_free(&binary->namesakes);
	lsk_source_paths_free(&binary->sources);
	lsk_image_close(binary->image);
	if (binary->jit)
		lsk_jit_free(binary->jit);
	free(binary->jit);
	free(binary);
}

void lsk_objects_free(struct lsk_objects *objects)
{
	lsk_missing_finish(&objects->missing);
	lsk_vec_for_each(function, &objects->functions) {
		struct lsk_function_extras *extras = (*function)->extras;

		if (!extras)
			continue;
		lsk_flow_free(&extras->flow);
		lsk_image_close(extras->code);
	}
	lsk_vec_for_each(binary, &objects->binaries)
		binary_free(*binary);
	lsk_vec_free(&objects->functions);
	lsk_vec_free(&objects->binaries);
	lsk_vec_free(&objects->reuses);
	lsk_kernel_free(&objects->kernel_files);
	lsk_source_paths_free(&objects->named_sources);
	lsk_intern_free(&objects->by_identity);
	lsk_intern_free(&objects->by_mapping);
	lsk_file_hashes_free(&objects->hashes);
	lsk_intern_free(&objects->rows);
	lsk_map_free(&objects->jits);
	lsk_map_free(&objects->source_lines);
	lsk_map_free(&objects->instructions);
	lsk_intern_free(&objects->texts);
	lsk_vec_free(&objects->modules);
	lsk_arena_free(&objects->arena);
	free(objects->vdso);
	free(objects->root);
}

static int time_compare(const void *left, const void *right)
{
	return LSK_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void lsk_objects_set_time(struct lsk_objects *objects, uint64_t time)
{
	objects->now = time;
	objects->epoch =
		lsk_count_before(i, objects->reuses.count, objects->reuses.items[i] <= time);
}

static void reuses_add(struct lsk_objects *objects, const struct lsk_jit_table *table)
{
	lsk_vec_for_each(time, &table->reuses)
		lsk_vec_push(&objects->reuses, *time);
	if (table->reuses.count)
		lsk_vec_sort(&objects->reuses, time_compare);
}

/* Takes what @jit has. */
static struct lsk_binary *jit_add(struct lsk_objects *objects, uint32_t pid, struct lsk_jit *jit)
{
	g_autofree char *name = lsk_format("[jit %u]", pid);
	struct lsk_binary *binary = binary_get(objects, name, false);

	binary->anonymous = true;
	binary->jit = g_memdup2(jit, sizeof(*jit));
	reuses_add(objects, &jit->dump);
	reuses_add(objects, &jit->map);
	return lsk_map_insert(&objects->jits, pid)->pointer = binary;
}

static struct lsk_binary *jit_get(struct lsk_objects *objects, uint32_t pid)
{
	const struct lsk_map_entry *entry = lsk_map_find(&objects->jits, pid);
	struct lsk_jit jit = { 0 };

	if (entry || !objects->stream)
		return entry ? entry->pointer : NULL;
	lsk_map_insert(&objects->jits, pid);
	return lsk_jit_load(&jit, objects->stream, objects->root, pid) ?
		       jit_add(objects, pid, &jit) :
		       NULL;
}

struct lsk_binary *lsk_objects_forked(struct lsk_objects *objects, uint32_t pid,
				      struct lsk_binary *inherited)
{
	struct lsk_binary *own = jit_get(objects, pid);

	if (own && own != inherited) {
		own->jit_parent = inherited->jit ? inherited : NULL;
		own->fork_time = objects->now;
	}
	return own ?: inherited;
}

struct lsk_binary *lsk_objects_dumped(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	struct lsk_binary *binary = jit_get(objects, mmap->pid);
	struct lsk_jit first = { 0 }, *jit = binary ? binary->jit : &first;

	if (!objects->stream)
		return NULL;
	if (lsk_jit_load_dump(jit, objects->stream, objects->root, mmap->pid, mmap->mmap.path)) {
		if (!binary)
			return jit_add(objects, mmap->pid, jit);
		reuses_add(objects, &jit->dump);
	}
	lsk_jit_free(&first);
	return binary;
}

/* On another machine, or once both files are gone, only the inodes in the capture show this. */
static void replacement_warn(struct lsk_binary *binary, const struct lsk_inode *inode)
{
	const struct lsk_inode *first = &binary->provenance.inode;

	if (binary->was_replaced || !first->number || !inode->number ||
	    first->device != inode->device || first->number == inode->number)
		return;
	binary->was_replaced = true;
	lsk_warn(
		"several files ran as %s, and perf kept the build id of one; the others' samples have its names, which may be wrong; 'perf record --buildid-mmap' keeps each id",
		binary->object.path);
}

static struct lsk_binary *file_get(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	struct lsk_build_id id = { .size = mmap->mmap.build_id_size };
	struct lsk_provenance provenance = lsk_provenance_of(mmap);
	g_autofree char *path = lsk_strdup(mmap->mmap.path);
	struct lsk_binary *binary;

	memcpy(id.bytes, mmap->mmap.build_id, id.size);
	if (id.size && lsk_provenance_outdates_id(&provenance, objects->stream, path))
		id = (struct lsk_build_id){ 0 };
	if (!id.size && mmap->mmap.state && objects->stream)
		id = lsk_file_hashes_find(&objects->hashes, objects->stream, mmap->mmap.state);

	/* Only an id can tell whether the file that took its place is the same. */
	if (id.size && g_str_has_suffix(path + 1, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	binary = build_get(objects, path, &id, &provenance, false);
	replacement_warn(binary, &provenance.inode);
	return binary;
}

struct mapping_key {
	const char *path; /* Interned. */
	uint8_t id[LSK_BUILD_ID_MAX];
	struct lsk_file_state state;
	uint64_t inode[3];
	uint64_t was_gone;
};

/* Its padding is zeroed too, as keys are compared by their bytes. */
static void mapping_key_make(struct mapping_key *key, const char *path,
			     const struct lsk_event *mmap)
{
	memset(key, 0, sizeof(*key));
	key->path = path;
	memcpy(key->id, mmap->mmap.build_id, mmap->mmap.build_id_size);
	if (mmap->mmap.state)
		key->state = *mmap->mmap.state;
	key->inode[0] = mmap->mmap.inode.device;
	key->inode[1] = mmap->mmap.inode.number;
	key->inode[2] = mmap->mmap.inode.generation;
	key->was_gone = mmap->mmap.was_gone;
}

/* Each look at a file takes system calls, and one file may be mapped thousands of times. */
static struct lsk_binary *file_recall(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	struct lsk_interned *known;
	struct mapping_key key;

	mapping_key_make(&key, lsk_intern_text(&objects->texts, mmap->mmap.path), mmap);
	known = lsk_intern(&objects->by_mapping, &key, sizeof(key));
	if (!known->value)
		known->value = file_get(objects, mmap);
	objects->last_mapping = lsk_jit_may_be_in(key.path) ? NULL : known;
	return known->value;
}

struct lsk_binary *lsk_objects_mapped_again(const struct lsk_objects *objects,
					    const struct lsk_event *mmap)
{
	const struct lsk_interned *last = objects->last_mapping;
	const struct mapping_key *before = last ? (const void *)last->bytes : NULL;
	struct mapping_key key;

	if (!before || strcmp(before->path, mmap->mmap.path) != 0)
		return NULL;
	mapping_key_make(&key, before->path, mmap);
	return memcmp(before, &key, sizeof(key)) == 0 ? last->value : NULL;
}

struct lsk_binary *lsk_objects_mapped(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	const char *path = mmap->mmap.path;
	/* A program that runs from a memfd has a build id. */
	struct lsk_binary *jit = !mmap->mmap.build_id_size && lsk_jit_may_be_in(path) ?
					 jit_get(objects, mmap->pid) :
					 NULL;

	if (jit)
		return jit;
	if (!*path || strcmp(path, "//anon") == 0)
		return binary_get(objects, ANONYMOUS, false);
	/* The capture's image is the 64-bit one, which is never mapped this low. */
	if (strcmp(path, "[vdso]") == 0)
		return binary_get(objects, mmap->mmap.start >> 32 ? "[vdso]" : "[vdso32]", false);
	return file_recall(objects, mmap);
}

/* As /proc/kallsyms names it: "[snd_pcm]" for ".../snd-pcm.ko.xz". */
void lsk_objects_add_module(struct lsk_objects *objects, const struct lsk_event *mmap)
{
	const char *file = basename(mmap->mmap.path);
	struct lsk_build_id id = { .size = mmap->mmap.build_id_size };
	g_autofree char *name = NULL;

	if (!*file || g_str_has_prefix(file, "[kernel"))
		return;
	file += *file == '[';
	name = lsk_format("[%.*s]", (int)strcspn(file, ".]"), file);
	g_strdelimit(name, "-", '_');
	memcpy(id.bytes, mmap->mmap.build_id, id.size);
	lsk_kernel_set_build_id(&objects->kernel_files, name, &id);
	lsk_vec_push(&objects->modules,
		     (struct lsk_mapping){ .start = mmap->mmap.start,
					   .end = mmap->mmap.start + mmap->mmap.size,
					   .binary = binary_get(objects, name, true) });
}

static struct lsk_image *file_open(const struct lsk_binary *binary)
{
	const char *root = binary->objects->root, *path = binary->object.path;
	g_autofree char *file = lsk_format("%s%s", root, path);
	struct lsk_build_id id = binary->build_id;

	if (!id.size &&
	    lsk_provenance_check(&binary->provenance, binary->objects->stream, file, *root))
		return NULL;
	if (id.is_hash && lsk_provenance_is_unchanged(&binary->provenance, file))
		id = (struct lsk_build_id){ 0 };
	return lsk_image_open(root, path, &id);
}

static void binary_load(struct lsk_binary *binary)
{
	struct lsk_objects *objects = binary->objects;
	const char *path = binary->object.path;
	size_t size;

	binary->loaded = true;
	if (objects->open) {
		binary->image = objects->open(objects->context, binary);
	} else if (strcmp(path, "[vdso]") == 0) {
		objects->vdso = lsk_stream_chunks_join(objects->stream, LSK_CHUNK_VDSO, &size);
		if (objects->vdso)
			binary->image = lsk_image_open_memory(objects->root, objects->vdso, size);
	} else if (path[0] == '/') {
		binary->image = file_open(binary);
		if (!binary->image)
			lsk_missing_add_unreadable(&objects->missing, objects->root, path,
						   lsk_error_message());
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

/* A child has the code that was made before its fork, until it makes its own there. */
static struct lsk_function *jit_function(struct lsk_binary *binary, uint64_t address)
{
	struct lsk_function *later = NULL;
	struct lsk_binary *owner = binary;
	uint64_t time = binary->objects->now;

	for (size_t i = 0; owner && i < JIT_ANCESTORS_MAX; i++) {
		struct lsk_jit_function *found = lsk_jit_find(owner->jit, address, time);

		if (found && (found->time <= time || !later))
			later = extent_function(owner, &found->extent);
		if (found && found->time <= time)
			break;
		time = owner->fork_time;
		owner = owner->jit_parent;
	}
	return later ?: binary->rest;
}

static struct lsk_function *kernel_function(struct lsk_objects *objects, uint64_t address)
{
	struct lsk_extent *extent =
		lsk_symtab_find(lsk_kernel_symtab(&objects->kernel_files), address);
	struct lsk_binary *binary = objects->kernel;

	if (extent && extent->origin && !extent->function)
		binary = binary_get(objects, extent->origin, true);
	for (size_t i = 0; !extent && i < objects->modules.count; i++) {
		const struct lsk_mapping *module = &objects->modules.items[i];

		if (address >= module->start && address < module->end)
			binary = module->binary;
	}
	return extent_function(binary, extent);
}

struct lsk_function *lsk_binary_function(struct lsk_binary *binary, uint64_t address)
{
	if (binary->jit)
		return jit_function(binary, address);
	if (binary->object.kernel)
		return kernel_function(binary->objects, address);
	return extent_function(
		binary, binary->image ? lsk_symtab_find(&binary->image->symtab, address) : NULL);
}

/* Each function that a JIT has had at one address has sites of its own. */
static uint64_t site_key(const struct lsk_function *function, uint64_t address)
{
	const struct lsk_jit_function *made = lsk_function_jit(function);

	return made ? address ^ (uint64_t)(2 * made->generation + !made->code) << GENERATION_SHIFT :
		      address;
}

struct lsk_site *lsk_function_site(struct lsk_function *function, uint64_t address, bool inexact)
{
	struct lsk_site **place = &function->first_site, *site = *place;

	if (site && (site->frame.address != address || site->frame.inexact != inexact)) {
		place = (struct lsk_site **)&lsk_map_insert(&function->binary->sites[inexact],
							    site_key(function, address))
				->pointer;
		site = *place;
	}
	if (site)
		return site;
	*place = site = lsk_arena_take(&function->binary->objects->arena, sizeof(*site));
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
	known = binary->jit ? NULL : lsk_map_find(&binary->sites[inexact], address);
	if (known)
		return known->pointer;
	return lsk_function_site(lsk_binary_function(binary, address), address, inexact);
}

struct lsk_site *lsk_objects_kernel_site(struct lsk_objects *objects, uint64_t address,
					 bool inexact)
{
	return lsk_function_site(kernel_function(objects, address), address, inexact);
}

const struct lsk_flow *lsk_function_flow(struct lsk_function *function)
{
	struct lsk_function_extras *extras;

	if (!function->extent || !function->binary->image)
		return NULL;
	extras = lsk_function_extras(function);
	if (!extras->flow_read)
		extras->flow_read = lsk_flow_read(&extras->flow, function->binary->image,
						  function->extent->start, function->extent->end);
	return extras->flow_read ? &extras->flow : NULL;
}
