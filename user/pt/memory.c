// SPDX-License-Identifier: GPL-2.0
/*
 * libipt begins with an empty image, and asks for each instruction that it lacks. That is slow, but
 * tells which of a process's many files it should get whole.
 */
#include "pt/memory.h"

#include <intel-pt.h>
#include <string.h>

#define SECTIONS_MAX_BYTES (2ULL << 30)
#define PAGE_BYTES	   4096

static const struct lsk_pt_section *section_find(struct lsk_pt_memory *memory,
						 struct lsk_binary *binary, uint64_t offset)
{
	struct lsk_pt_shared *shared = memory->shared;
	const struct lsk_pt_section *section;

	lsk_vec_for_each(known, &memory->sections) {
		if (lsk_pt_section_has(*known, binary, offset))
			return *known;
	}
	pthread_mutex_lock(&shared->lock);
	section = lsk_pt_sections_find(&shared->sections, binary, offset);
	pthread_mutex_unlock(&shared->lock);
	if (section)
		lsk_vec_push(&memory->sections, section);
	return section;
}

/* A window is the part of a mapping that is in one section or, without code, in one page. */
static struct lsk_pt_window *window_add(struct lsk_pt_memory *memory, uint64_t address)
{
	struct lsk_pt_view view = { { 1ULL << 63, UINT64_MAX, 1ULL << 63, NULL }, 0, UINT64_MAX };
	const struct lsk_mapping *mapping = &view.mapping;
	const struct lsk_pt_section *section;
	uint64_t offset, before, after;

	if (!lsk_address_is_kernel(address) &&
	    !lsk_pt_mappings_find(&memory->shared->mappings, memory->pid, address, memory->now,
				  &view))
		return NULL;
	memory->from = LSK_MAX(memory->from, view.from);
	memory->until = LSK_MIN(memory->until, LSK_MAX(view.until, memory->now + 1));

	offset = address - mapping->start + mapping->offset;
	section = section_find(memory, mapping->binary, offset);
	memory->has_new |= section != NULL;
	before = section ? offset - section->offset : address % PAGE_BYTES;
	after = (section ? section->size : PAGE_BYTES) - before;
	before = LSK_MIN(before, address - mapping->start);
	after = LSK_MIN(after, mapping->end - address);
	return lsk_vec_push(&memory->windows,
			    (struct lsk_pt_window){ address - before, address + after,
						    offset - before, mapping->binary,
						    .section = section });
}

static const struct lsk_pt_window *window_find(struct lsk_pt_memory *memory, uint64_t address)
{
	const struct lsk_pt_window *empty = NULL;

	lsk_vec_for_each(window, &memory->windows) {
		if (address < window->start || address >= window->end)
			continue;
		if (window->section)
			return window;
		empty = window;
	}
	return empty ?: window_add(memory, address);
}

struct lsk_pt_location lsk_pt_memory_location(struct lsk_pt_memory *memory, uint64_t address)
{
	const struct lsk_pt_window *window = address ? window_find(memory, address) : NULL;

	if (!window)
		return (struct lsk_pt_location){ .address = address };
	return (struct lsk_pt_location){ address, window->binary,
					 .offset = address - window->start + window->offset };
}

const uint8_t *lsk_pt_memory_code(struct lsk_pt_memory *memory, uint64_t address, size_t *size)
{
	const struct lsk_pt_window *window = address ? window_find(memory, address) : NULL;

	*size = 0;
	if (!window || !window->section)
		return NULL;
	*size = window->end - address;
	return window->section->bytes +
	       (address - window->start + window->offset - window->section->offset);
}

static int code_read(uint8_t *buffer, size_t size, const struct pt_asid *space, uint64_t address,
		     void *context)
{
	size_t available;
	const uint8_t *code = lsk_pt_memory_code(context, address, &available);

	(void)space;
	if (!code)
		return -pte_nomap;
	size = LSK_MIN(size, available);
	memcpy(buffer, code, size);
	return (int)size;
}

static void windows_forget(struct lsk_pt_memory *memory, uint32_t pid)
{
	struct pt_asid any;

	pt_asid_init(&any);
	pt_image_remove_by_asid(memory->image, &any);
	memory->windows.count = 0;
	memory->pid = pid;
	memory->from = 0;
	memory->until = UINT64_MAX;
	memory->generation++;
}

void lsk_pt_memory_update(struct lsk_pt_memory *memory, uint32_t pid)
{
	if (pid != memory->pid || memory->now < memory->from || memory->now >= memory->until)
		windows_forget(memory, pid);

	/* If this fails, libipt goes on asking for single instructions. */
	lsk_vec_for_each(window, &memory->windows) {
		int id;

		if (!window->section || window->in_image)
			continue;
		window->in_image = true;
		id = pt_iscache_add_file(memory->cache, window->section->path,
					 window->offset - window->section->offset,
					 window->end - window->start, window->start);
		if (id >= 0)
			pt_image_add_cached(memory->image, memory->cache, id, NULL);
	}
	memory->has_new = false;
}

void lsk_pt_memory_init(struct lsk_pt_memory *memory, struct lsk_pt_shared *shared)
{
	*memory = (struct lsk_pt_memory){ .shared = shared,
					  .image = pt_image_alloc(NULL),
					  .cache = pt_iscache_alloc(NULL) };
	/* Otherwise a section loses its cache of blocks whenever the trace leaves it. */
	pt_iscache_set_limit(memory->cache, SECTIONS_MAX_BYTES);
	pt_image_set_callback(memory->image, code_read, memory);
	windows_forget(memory, LSK_ID_HIDDEN);
}

void lsk_pt_memory_free(struct lsk_pt_memory *memory)
{
	pt_image_free(memory->image);
	pt_iscache_free(memory->cache);
	lsk_vec_free(&memory->sections);
	lsk_vec_free(&memory->windows);
}
