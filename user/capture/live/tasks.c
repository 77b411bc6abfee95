// SPDX-License-Identifier: GPL-2.0
#include "capture/live/tasks.h"

#include <string.h>

#include "base/memory.h"

#define CHUNK_BYTES (1 << 20)

struct process {
	struct lsk_map names; /* By thread: its struct lsk_sideband_comm, or NULL. */
	GTree *mappings;      /* Each struct lsk_sideband_mmap by its start. None overlap. */
};

static size_t record_size(const struct lsk_record *record)
{
	return record->words * sizeof(uint64_t);
}

static void *record_copy(const struct lsk_record *record, uint32_t pid, uint32_t tid)
{
	struct lsk_record_task *copy = g_memdup2(record, record_size(record));

	*copy = (struct lsk_record_task){ *record, .pid = pid, .tid = tid };
	return copy;
}

static int start_compare(const void *left, const void *right, void *context)
{
	(void)context;
	return LSK_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct process *process_get(struct lsk_live_tasks *tasks, uint32_t pid)
{
	struct process *process = lsk_map_object(&tasks->processes, pid, sizeof(*process));

	if (!process->mappings)
		process->mappings = g_tree_new_full(start_compare, NULL, NULL, free);
	return process;
}

static void process_free(void *pointer)
{
	struct process *process = pointer;

	lsk_map_free_full(&process->names, free);
	g_tree_unref(process->mappings);
	free(process);
}

static void process_remove(struct lsk_live_tasks *tasks, uint32_t pid)
{
	struct process *process = lsk_map_pointer(&tasks->processes, pid);

	if (!process)
		return;
	process_free(process);
	lsk_map_remove(&tasks->processes, pid);
}

/* The part of @whole from @start up to @end, if there is any. */
static void part_insert(GTree *mappings, const struct lsk_sideband_mmap *whole, uint32_t pid,
			uint64_t start, uint64_t end)
{
	struct lsk_sideband_mmap *part;

	if (start >= end)
		return;
	part = record_copy(&whole->head, pid, pid);
	part->offset += start - whole->start;
	part->start = start;
	part->size = end - start;
	g_tree_insert(mappings, &part->start, part);
}

static void mapping_add(GTree *mappings, const struct lsk_sideband_mmap *added)
{
	uint64_t end = added->start + added->size;

	for (;;) {
		GTreeNode *after = g_tree_lower_bound(mappings, &end);
		GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(mappings);
		struct lsk_sideband_mmap *old = node ? g_tree_node_value(node) : NULL;

		if (!old || old->start + old->size <= added->start)
			break;
		g_tree_steal(mappings, &old->start);
		part_insert(mappings, old, added->pid, old->start, added->start);
		part_insert(mappings, old, added->pid, end, old->start + old->size);
		free(old);
	}
	part_insert(mappings, added, added->pid, added->start, end);
}

/* @named may be NULL. */
static void name_set(struct process *process, const struct lsk_record_task *task,
		     const struct lsk_record *named)
{
	struct lsk_record *copy = named ? record_copy(named, task->pid, task->tid) : NULL;
	struct lsk_map_entry *entry = lsk_map_insert(&process->names, task->tid);

	if (copy)
		copy->flags = 0;
	free(entry->pointer);
	entry->pointer = copy;
}

static void fork_feed(struct lsk_live_tasks *tasks, const struct lsk_sideband_fork *fork)
{
	const struct process *parent = process_get(tasks, fork->parent_pid);
	bool is_process = fork->pid != fork->parent_pid;
	struct process *child;

	if (is_process)
		process_remove(tasks, fork->pid);
	child = process_get(tasks, fork->pid);
	name_set(child, (const void *)fork, lsk_map_pointer(&parent->names, fork->parent_tid));
	for (GTreeNode *node = g_tree_node_first(parent->mappings); is_process && node;
	     node = g_tree_node_next(node)) {
		const struct lsk_sideband_mmap *mapping = g_tree_node_value(node);

		part_insert(child->mappings, mapping, fork->pid, mapping->start,
			    mapping->start + mapping->size);
	}
	if (!parent->names.count && !g_tree_nnodes(parent->mappings))
		process_remove(tasks, fork->parent_pid);
}

static bool exit_feed(struct lsk_live_tasks *tasks, const struct lsk_record_task *task)
{
	struct process *process = process_get(tasks, task->pid);

	free(lsk_map_pointer(&process->names, task->tid));
	lsk_map_remove(&process->names, task->tid);
	if (process->names.count)
		return false;
	process_remove(tasks, task->pid);
	return true;
}

bool lsk_live_tasks_feed(struct lsk_live_tasks *tasks, const struct lsk_record *record)
{
	/* Each of these records begins as this one does. */
	const struct lsk_record_task *task = (const void *)record;

	switch (record->type) {
	case LSK_SIDEBAND_MMAP:
		mapping_add(process_get(tasks, task->pid)->mappings, (const void *)record);
		return false;
	case LSK_SIDEBAND_COMM:
		if (record->flags & LSK_COMM_EXEC)
			process_remove(tasks, task->pid);
		name_set(process_get(tasks, task->pid), task, record);
		return false;
	case LSK_SIDEBAND_FORK:
		fork_feed(tasks, (const void *)record);
		return false;
	case LSK_SIDEBAND_EXIT:
		return exit_feed(tasks, task);
	default:
		return false;
	}
}

static int bytes_flush(GByteArray *bytes, size_t least, struct lsk_writer *writer)
{
	int err;

	if (bytes->len < least)
		return 0;
	err = lsk_writer_add(writer, LSK_CHUNK_SIDEBAND, 0, bytes->data, bytes->len);
	g_byte_array_set_size(bytes, 0);
	return err;
}

int lsk_live_tasks_write(const struct lsk_live_tasks *tasks, struct lsk_writer *writer)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	lsk_map_for_each(entry, &tasks->processes) {
		const struct process *process = entry->pointer;

		lsk_map_for_each(name, &process->names) {
			if (name->pointer)
				g_byte_array_append(bytes, name->pointer,
						    record_size(name->pointer));
		}
		for (GTreeNode *node = g_tree_node_first(process->mappings); node;
		     node = g_tree_node_next(node))
			g_byte_array_append(bytes, g_tree_node_value(node),
					    record_size(g_tree_node_value(node)));
		if (bytes_flush(bytes, CHUNK_BYTES, writer))
			return LSK_ERR_SYSTEM;
	}
	return bytes_flush(bytes, 1, writer);
}

void lsk_live_tasks_free(struct lsk_live_tasks *tasks)
{
	lsk_map_free_full(&tasks->processes, process_free);
}
