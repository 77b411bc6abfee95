// SPDX-License-Identifier: GPL-2.0
/* Exits are ignored: samples can follow one, and an id that is reused comes with a fork. */
#include "symbols/tasks.h"

#include "base/containers/search.h"

/* One mapping adds two at most. */
#define GROWTH_MAX 2
#define MARGIN_MIN 8
/* Most copies hardly grow, but a space that has outgrown its block may go on. */
#define REGROWTH 4

const char *lsk_tasks_name(const struct lsk_tasks *tasks, uint32_t tid)
{
	return lsk_map_pointer(&tasks->names, tid);
}

const struct lsk_space *lsk_tasks_space(const struct lsk_tasks *tasks, uint32_t pid)
{
	return lsk_map_pointer(&tasks->spaces, pid);
}

struct lsk_space *lsk_tasks_hold_space(struct lsk_tasks *tasks, uint32_t pid)
{
	struct lsk_space *space = lsk_map_pointer(&tasks->spaces, pid);

	if (space)
		space->users++;
	return space;
}

void lsk_space_put(void *pointer)
{
	struct lsk_space *space = pointer;

	if (!space || --space->users)
		return;
	free(space->block);
	free(space);
}

static void space_set(struct lsk_tasks *tasks, uint32_t pid, struct lsk_space *space)
{
	struct lsk_map_entry *entry = lsk_map_insert(&tasks->spaces, pid);

	if (space)
		space->users++;
	lsk_space_put(entry->pointer);
	entry->pointer = space;
}

/* Copies @from's mappings into the middle of a new block. It may be @space itself. */
static void block_renew(struct lsk_space *space, const struct lsk_space *from, size_t growth)
{
	size_t count = from ? from->mappings.count : 0;
	size_t margin = growth * count + MARGIN_MIN;
	struct lsk_mapping *block = lsk_resize(NULL, count + 2 * margin, sizeof(*block));

	if (count)
		memcpy(block + margin, from->mappings.items, count * sizeof(*block));
	free(space->block);
	space->block = block;
	space->room = count + 2 * margin;
	space->mappings.items = block + margin;
	space->mappings.count = count;
}

static struct lsk_space *space_for_change(struct lsk_tasks *tasks, uint32_t pid)
{
	struct lsk_space *space = lsk_map_pointer(&tasks->spaces, pid);

	if (!space || space->users > 1) {
		struct lsk_space *copy = lsk_alloc(sizeof(*copy));

		block_renew(copy, space, 1);
		copy->program = space ? space->program : NULL;
		copy->has_jit = space && space->has_jit;
		space_set(tasks, pid, copy);
		space = copy;
	}
	space->version = ++tasks->last_version;
	return space;
}

size_t lsk_space_search(const struct lsk_space *space, uint64_t address)
{
	/* Linux maps from the top down, so the newest mapping is often the lowest. */
	if (space->mappings.count && address < space->mappings.items[0].end)
		return 0;
	return lsk_count_before(i, space->mappings.count, space->mappings.items[i].end <= address);
}

const struct lsk_mapping *lsk_space_find(const struct lsk_space *space, uint64_t address)
{
	size_t i;

	if (!space)
		return NULL;
	i = lsk_space_search(space, address);
	if (i == space->mappings.count || space->mappings.items[i].start > address)
		return NULL;
	return &space->mappings.items[i];
}

/* The new mapping replaces what it overlaps. The parts on either side stay. */
static void space_map(struct lsk_space *space, struct lsk_mapping mapping)
{
	size_t first = lsk_space_search(space, mapping.start), past = first;
	size_t count = space->mappings.count, nr_pieces;
	struct lsk_mapping below = { 0 }, above = { 0 }, *all;

	if (!count)
		space->program = mapping.binary;
	space->has_jit |= mapping.binary->jit != NULL;
	if (space->mappings.items - space->block < GROWTH_MAX ||
	    space->block + space->room - (space->mappings.items + count) < GROWTH_MAX)
		block_renew(space, space, REGROWTH);
	all = space->mappings.items;
	while (past < count && all[past].start < mapping.end)
		past++;

	/* A piece that is empty stays at 0. */
	if (first < past && all[first].start < mapping.start) {
		below = all[first];
		below.end = mapping.start;
	}
	if (first < past && all[past - 1].end > mapping.end) {
		above = all[past - 1];
		above.offset += mapping.end - above.start;
		above.start = mapping.end;
	}
	nr_pieces = !!below.end + 1 + !!above.end;

	if (past - first != nr_pieces && first < count - past)
		all = memmove(all + past - first - nr_pieces, all, first * sizeof(*all));
	else if (past - first != nr_pieces)
		memmove(all + first + nr_pieces, all + past, (count - past) * sizeof(*all));
	space->mappings.items = all;
	space->mappings.count = count - (past - first) + nr_pieces;
	if (below.end)
		all[first++] = below;
	all[first] = mapping;
	if (above.end)
		all[first + 1] = above;
}

static void name_set(struct lsk_tasks *tasks, uint32_t tid, const char *name)
{
	lsk_map_insert(&tasks->names, tid)->pointer = (void *)name;
}

/*
 * Huge-page loaders copy text onto anonymous memory at its own address. No event tells of a library's
 * unmapping, and a JIT may get its addresses afterwards, but hardly all of them or whole huge pages.
 */
static bool mapping_moves_text(const struct lsk_space *space, const struct lsk_mapping *mapping)
{
	const struct lsk_mapping *under = lsk_space_find(space, mapping->start);

	if (!under || under->end < mapping->end || *under->binary->object.path != '/' ||
	    lsk_jit_may_be_in(under->binary->object.path))
		return false;
	if (under->binary == space->program && !strstr(under->binary->object.name, ".so"))
		return true;
	return (under->start == mapping->start && under->end == mapping->end) ||
	       (mapping->start | mapping->end) % LSK_HUGE_PAGE == 0;
}

/* Gives a process's memory without a file to @jit or, after a fork, to the child's own. */
static void anonymous_reassign(struct lsk_tasks *tasks, struct lsk_objects *objects, uint32_t pid,
			       struct lsk_binary *jit)
{
	const struct lsk_space *space = lsk_tasks_space(tasks, pid);

	for (size_t i = 0; space && i < space->mappings.count; i++) {
		struct lsk_binary *binary = space->mappings.items[i].binary, *own;
		struct lsk_space *changed;

		if (!binary->anonymous)
			continue;
		own = jit ?: lsk_objects_forked(objects, pid, binary);
		if (own == binary)
			continue;
		space = changed = space_for_change(tasks, pid);
		changed->mappings.items[i].binary = own;
		changed->has_jit = true;
	}
}

static void mmap_feed(struct lsk_tasks *tasks, struct lsk_objects *objects,
		      const struct lsk_event *event)
{
	struct lsk_mapping mapping = { .start = event->mmap.start,
				       .end = event->mmap.start + event->mmap.size,
				       .offset = event->mmap.offset,
				       .binary = lsk_objects_mapped_again(objects, event) };

	if (!mapping.binary && lsk_jitdump_is_path(event->mmap.path)) {
		mapping.binary = lsk_objects_dumped(objects, event);
		if (mapping.binary)
			anonymous_reassign(tasks, objects, event->pid, mapping.binary);
		return;
	}
	if (mapping.end <= mapping.start ||
	    (!mapping.binary && lsk_jit_may_be_in(event->mmap.path) &&
	     mapping_moves_text(lsk_tasks_space(tasks, event->pid), &mapping)))
		return;
	if (!mapping.binary)
		mapping.binary = lsk_objects_mapped(objects, event);
	/* Memory without a file has no offsets: the vDSO counts from its start, the rest from 0. */
	if (mapping.binary->object.path[0] != '/')
		mapping.offset = strncmp(event->mmap.path, "[vdso", 5) == 0 ? 0 : mapping.start;
	space_map(space_for_change(tasks, event->pid), mapping);
}

void lsk_tasks_feed(struct lsk_tasks *tasks, struct lsk_objects *objects,
		    const struct lsk_event *event)
{
	if (event->type == LSK_EVENT_MMAP && event->pid == LSK_ID_HIDDEN) {
		lsk_objects_add_module(objects, event);
	} else if (event->type == LSK_EVENT_MMAP) {
		mmap_feed(tasks, objects, event);
	} else if (event->type == LSK_EVENT_COMM) {
		name_set(tasks, event->tid, lsk_intern_text(&objects->texts, event->comm.name));
		if (event->comm.exec)
			space_set(tasks, event->pid, NULL);
	} else if (event->type == LSK_EVENT_FORK) {
		name_set(tasks, event->tid, lsk_tasks_name(tasks, event->fork.parent_tid));
		if (event->pid == event->fork.parent_pid)
			return;
		space_set(tasks, event->pid,
			  lsk_map_pointer(&tasks->spaces, event->fork.parent_pid));
		anonymous_reassign(tasks, objects, event->pid, NULL);
	}
}

void lsk_tasks_remove(struct lsk_tasks *tasks, uint32_t id)
{
	lsk_space_put(lsk_map_pointer(&tasks->spaces, id));
	lsk_map_remove(&tasks->spaces, id);
	lsk_map_remove(&tasks->names, id);
}

void lsk_tasks_clear(struct lsk_tasks *tasks)
{
	lsk_map_free_full(&tasks->spaces, lsk_space_put);
	lsk_map_free(&tasks->names);
}
