// SPDX-License-Identifier: GPL-2.0
#include "capture/stacks/spaces.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/containers/search.h"

static struct lsk_image *image_open(void *context, const struct lsk_binary *binary)
{
	struct lsk_spaces *spaces = context;
	g_autofree char *file = NULL;
	struct lsk_image *image;
	int fd;

	if (strcmp(binary->object.path, "[vdso]") == 0 && spaces->vdso.count)
		return lsk_image_open_memory(NULL, spaces->vdso.items, spaces->vdso.count);
	fd = lsk_binaries_open(spaces->binaries, &binary->build_id, &binary->provenance.state);
	if (fd < 0)
		return NULL;
	file = lsk_format("/proc/self/fd/%d", fd);
	image = lsk_image_open_alone(file, binary->object.path);
	close(fd);
	return image;
}

void lsk_spaces_init(struct lsk_spaces *spaces, struct lsk_binaries *binaries)
{
	*spaces = (struct lsk_spaces){ .binaries = binaries };
	lsk_objects_init_recording(&spaces->objects, image_open, spaces);
}

void lsk_spaces_free(struct lsk_spaces *spaces)
{
	lsk_spaces_forget(spaces, UINT64_MAX);
	lsk_vec_free(&spaces->replaced);
	lsk_vec_free(&spaces->ended);
	lsk_vec_free(&spaces->gone);
	lsk_map_free(&spaces->changed);
	lsk_tasks_clear(&spaces->tasks);
	lsk_objects_free(&spaces->objects);
	lsk_vec_free(&spaces->vdso);
}

void lsk_spaces_set_vdso(struct lsk_spaces *spaces, const void *bytes, size_t size)
{
	memcpy(lsk_vec_reserve(&spaces->vdso, size), bytes, size);
	spaces->vdso.count = size;
}

/* A mapping where there was none does no harm to the samples before it. */
static bool event_replaces(const struct lsk_event *event, const struct lsk_space *space)
{
	size_t next;

	if (event->type == LSK_EVENT_COMM)
		return event->comm.exec;
	if (event->type == LSK_EVENT_FORK)
		return event->pid != event->fork.parent_pid;
	if (event->type != LSK_EVENT_MMAP)
		return false;
	next = lsk_space_search(space, event->mmap.start);
	return next < space->mappings.count &&
	       space->mappings.items[next].start < event->mmap.start + event->mmap.size;
}

void lsk_spaces_feed(struct lsk_spaces *spaces, const struct lsk_event *event)
{
	const struct lsk_space *space = lsk_tasks_space(&spaces->tasks, event->pid);

	if (event->type == LSK_EVENT_EXIT)
		lsk_vec_push(&spaces->ended,
			     (struct lsk_ended_task){ event->time, event->pid, event->tid });
	if (space && event_replaces(event, space)) {
		lsk_vec_push(&spaces->replaced,
			     (struct lsk_replaced_space){
				     event->time, event->pid,
				     lsk_tasks_hold_space(&spaces->tasks, event->pid) });
		lsk_map_insert(&spaces->changed, event->pid)->number = event->time;
	}
	lsk_tasks_feed(&spaces->tasks, &spaces->objects, event);
}

static size_t replaced_by(const struct lsk_spaces *spaces, uint64_t time)
{
	return lsk_count_before(i, spaces->replaced.count, spaces->replaced.items[i].until <= time);
}

/* A process outlives its first thread, and an id may have been given out again. */
static bool task_remove(struct lsk_spaces *spaces, uint32_t id, uint64_t ended)
{
	const struct lsk_map_entry *changed = lsk_map_find(&spaces->changed, id);

	if ((changed && changed->number > ended) || kill((pid_t)id, 0) == 0 || errno != ESRCH)
		return false;
	lsk_tasks_remove(&spaces->tasks, id);
	lsk_map_remove(&spaces->changed, id);
	return true;
}

static void ended_forget(struct lsk_spaces *spaces, uint64_t before)
{
	struct lsk_ended_task *all = spaces->ended.items;
	size_t count = lsk_count_before(i, spaces->ended.count, all[i].time <= before);

	spaces->gone.count = 0;
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		task_remove(spaces, all[i].pid, all[i].time);
		if (task_remove(spaces, all[i].tid, all[i].time))
			lsk_vec_push(&spaces->gone, all[i].tid);
	}
	spaces->ended.count -= count;
	memmove(all, all + count, spaces->ended.count * sizeof(*all));
}

void lsk_spaces_forget(struct lsk_spaces *spaces, uint64_t before)
{
	struct lsk_replaced_space *all = spaces->replaced.items;
	size_t count = replaced_by(spaces, before);

	spaces->forgotten = before;
	ended_forget(spaces, before);
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		lsk_space_put(all[i].space);
	spaces->replaced.count -= count;
	memmove(all, all + count, spaces->replaced.count * sizeof(*all));
}

const struct lsk_space *lsk_spaces_find(const struct lsk_spaces *spaces, uint32_t pid,
					uint64_t time)
{
	const struct lsk_map_entry *changed = lsk_map_find(&spaces->changed, pid);

	if (!changed || changed->number <= time)
		return lsk_tasks_space(&spaces->tasks, pid);
	if (time < spaces->forgotten)
		return NULL;
	for (size_t i = replaced_by(spaces, time); i < spaces->replaced.count; i++) {
		if (spaces->replaced.items[i].pid == pid)
			return spaces->replaced.items[i].space;
	}
	return NULL;
}
