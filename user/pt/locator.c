// SPDX-License-Identifier: GPL-2.0
/*
 * libipt begins with an empty image, and asks for each instruction that it lacks. That is slow, but
 * tells which of a process's many files it should get whole.
 */
#include "pt/locator.h"

#include <string.h>

#define SECTIONS_MAX_BYTES (2ULL << 30)
#define PAGE_BYTES	   4096

static const struct lsk_text *text_find(struct lsk_locator *locator, struct lsk_binary *binary,
					uint64_t offset)
{
	struct lsk_codebase *codebase = locator->codebase;
	const struct lsk_text *text;

	lsk_vec_for_each(known, &locator->texts) {
		if (lsk_text_has(*known, binary, offset))
			return *known;
	}
	pthread_mutex_lock(&codebase->lock);
	text = lsk_texts_find(&codebase->texts, binary, offset);
	pthread_mutex_unlock(&codebase->lock);
	if (text)
		lsk_vec_push(&locator->texts, text);
	return text;
}

static struct lsk_code_window *window_add(struct lsk_locator *locator, uint64_t address)
{
	struct lsk_view view = { { 1ULL << 63, UINT64_MAX, 1ULL << 63, NULL }, 0, UINT64_MAX };
	const struct lsk_mapping *mapping = &view.mapping;
	struct lsk_code_window window;
	uint64_t offset;

	if (!lsk_address_is_kernel(address) &&
	    !lsk_history_find(&locator->codebase->history, locator->pid, address, locator->now,
			      &view))
		return NULL;
	locator->from = LSK_MAX(locator->from, view.from);
	locator->until = LSK_MIN(locator->until, LSK_MAX(view.until, locator->now + 1));

	offset = address - mapping->start + mapping->offset;
	window = (struct lsk_code_window){ mapping->start, mapping->end, mapping->offset,
					   mapping->binary,
					   .text = text_find(locator, mapping->binary, offset) };
	if (window.text) {
		uint64_t before = LSK_MIN(address - window.start, offset - window.text->offset);

		window.start = address - before;
		window.offset = offset - before;
		window.end = address + LSK_MIN(window.end - address,
					       window.text->offset + window.text->size - offset);
		locator->unshared = true;
	} else {
		/* Its other pages may have code. */
		uint64_t before = LSK_MIN(address - window.start, address % PAGE_BYTES);

		window.start = address - before;
		window.offset = offset - before;
		window.end =
			address + LSK_MIN(window.end - address, PAGE_BYTES - address % PAGE_BYTES);
	}
	return lsk_vec_push(&locator->windows, window);
}

static const struct lsk_code_window *window_find(struct lsk_locator *locator, uint64_t address)
{
	const struct lsk_code_window *empty = NULL;

	lsk_vec_for_each(window, &locator->windows) {
		if (address < window->start || address >= window->end)
			continue;
		if (window->text)
			return window;
		empty = window;
	}
	return empty ?: window_add(locator, address);
}

struct lsk_spot lsk_locator_spot(struct lsk_locator *locator, uint64_t address)
{
	const struct lsk_code_window *window = address ? window_find(locator, address) : NULL;

	if (!window)
		return (struct lsk_spot){ .address = address };
	return (struct lsk_spot){ address, window->binary,
				  .offset = address - window->start + window->offset };
}

const uint8_t *lsk_locator_code(struct lsk_locator *locator, uint64_t address, size_t *size)
{
	const struct lsk_code_window *window = address ? window_find(locator, address) : NULL;

	*size = 0;
	if (!window || !window->text)
		return NULL;
	*size = window->end - address;
	return window->text->bytes +
	       (address - window->start + window->offset - window->text->offset);
}

static int code_read(uint8_t *buffer, size_t size, const struct pt_asid *space, uint64_t address,
		     void *context)
{
	size_t available;
	const uint8_t *code = lsk_locator_code(context, address, &available);

	(void)space;
	if (!code)
		return -pte_nomap;
	size = LSK_MIN(size, available);
	memcpy(buffer, code, size);
	return (int)size;
}

static void windows_forget(struct lsk_locator *locator, uint32_t pid)
{
	struct pt_asid any;

	pt_asid_init(&any);
	pt_image_remove_by_asid(locator->image, &any);
	locator->windows.count = 0;
	locator->pid = pid;
	locator->from = 0;
	locator->until = UINT64_MAX;
	locator->generation++;
}

void lsk_locator_update(struct lsk_locator *locator, uint32_t pid)
{
	if (pid != locator->pid || locator->now < locator->from || locator->now >= locator->until)
		windows_forget(locator, pid);

	/* If this fails, libipt goes on asking for single instructions. */
	lsk_vec_for_each(window, &locator->windows) {
		int section;

		if (!window->text || window->shared)
			continue;
		window->shared = true;
		section = pt_iscache_add_file(locator->sections, window->text->path,
					      window->offset - window->text->offset,
					      window->end - window->start, window->start);
		if (section >= 0)
			pt_image_add_cached(locator->image, locator->sections, section, NULL);
	}
	locator->unshared = false;
}

void lsk_locator_init(struct lsk_locator *locator, struct lsk_codebase *codebase)
{
	*locator = (struct lsk_locator){ .codebase = codebase,
					 .image = pt_image_alloc(NULL),
					 .sections = pt_iscache_alloc(NULL) };
	/* Otherwise a section loses its cache of blocks whenever the trace leaves it. */
	pt_iscache_set_limit(locator->sections, SECTIONS_MAX_BYTES);
	pt_image_set_callback(locator->image, code_read, locator);
	windows_forget(locator, LSK_ID_HIDDEN);
}

void lsk_locator_free(struct lsk_locator *locator)
{
	pt_image_free(locator->image);
	pt_iscache_free(locator->sections);
	lsk_vec_free(&locator->texts);
	lsk_vec_free(&locator->windows);
}
