// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/moved_text.h"

#include <unistd.h>

#include "capture/workload/proc.h"
#include "symbols/jit/jit.h"

#define PAGE_MASK (~(uint64_t)4095)

typedef LSK_VEC(struct lsk_maps_entry) entry_vec;

static bool entry_is_file(const struct lsk_maps_entry *entry)
{
	return *entry->path == '/' && !lsk_jit_may_be_in(entry->path);
}

/* The nearest mapping of a file in the direction of @step, with no gap on the way. Or NULL. */
static const struct lsk_maps_entry *neighbour_find(const entry_vec *entries, size_t from, int step)
{
	for (size_t i = from + step; i < entries->count; i += step) {
		const struct lsk_maps_entry *low = &entries->items[LSK_MIN(i, i - step)];

		if (low[0].end != low[1].start)
			break;
		if (entry_is_file(&entries->items[i]))
			return &entries->items[i];
	}
	return NULL;
}

/* Two segments may share a page of the file: of those, the earlier lies before the code. */
static bool bias_find(Elf *elf, const struct lsk_maps_entry *neighbour, bool is_before,
		      uint64_t *bias)
{
	bool is_found = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment) && !(is_found && is_before); i++) {
		if (segment.p_type != PT_LOAD ||
		    neighbour->offset < (segment.p_offset & PAGE_MASK) ||
		    neighbour->offset >= segment.p_offset + segment.p_filesz ||
		    (is_found && !(segment.p_flags & PF_X) && !(segment.p_flags & PF_W)))
			continue;
		*bias = neighbour->start - neighbour->offset + segment.p_offset - segment.p_vaddr;
		is_found = true;
		if (segment.p_flags & PF_X && !is_before && neighbour->is_code)
			break;
	}
	return is_found;
}

/* Narrows @mapping to the code that the file has there. */
static bool code_overlap(struct lsk_seen_mapping *mapping, Elf *elf, uint64_t bias)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t first = (bias + segment.p_vaddr) & PAGE_MASK;
		uint64_t start = LSK_MAX(mapping->start, first);
		uint64_t end = LSK_MIN(mapping->start + mapping->size,
				       bias + segment.p_vaddr + segment.p_filesz);

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || start >= end)
			continue;
		mapping->offset = (segment.p_offset & PAGE_MASK) + start - first;
		mapping->start = start;
		mapping->size = end - start;
		return true;
	}
	return false;
}

static bool neighbour_try(struct lsk_moved_text *moved, const struct lsk_maps_entry *neighbour)
{
	struct lsk_seen_mapping *mapping = &moved->mapping;
	uint64_t bias = 0;
	bool is_moved;
	Elf *elf;
	int fd;

	if (!neighbour)
		return false;
	fd = lsk_seen_mapping_open_inode(&(struct lsk_seen_mapping){
		mapping->pid, .start = neighbour->start, .size = neighbour->end - neighbour->start,
		.path = neighbour->path, .inode = neighbour->inode });
	elf_version(EV_CURRENT);
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	is_moved = bias_find(elf, neighbour, neighbour->start < mapping->start, &bias) &&
		   code_overlap(mapping, elf, bias);
	if (is_moved) {
		moved->id = lsk_build_id_read(elf);
		mapping->path = moved->path = lsk_strdup(neighbour->path);
		mapping->build_id = moved->id.bytes;
		mapping->build_id_size = moved->id.size;
		mapping->inode = moved->id.size ? 0 : neighbour->inode;
	}
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return is_moved;
}

bool lsk_moved_text_find(struct lsk_moved_text *moved, const struct lsk_seen_mapping *anonymous)
{
	g_autofree char *maps = lsk_process_read_maps(anonymous->pid);
	struct lsk_maps_entry entry;
	entry_vec entries = { 0 };
	size_t own = SIZE_MAX;
	bool is_moved;

	for (char *rest = maps; lsk_maps_next(&rest, &entry);) {
		if (anonymous->start >= entry.start && anonymous->start < entry.end)
			own = entries.count;
		lsk_vec_push(&entries, entry);
	}
	moved->mapping = *anonymous;
	is_moved = own != SIZE_MAX && !entry_is_file(&entries.items[own]) &&
		   (neighbour_try(moved, neighbour_find(&entries, own, -1)) ||
		    neighbour_try(moved, neighbour_find(&entries, own, 1)));
	lsk_vec_free(&entries);
	return is_moved;
}
