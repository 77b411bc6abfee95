// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/scope.h"

#include <unistd.h>

/* Marks @pid as measured in part, and its present threads as @measured or not. */
static void process_add_in_part(struct lsk_scope *scope, uint32_t pid, bool measured)
{
	lsk_id_vec tids = { 0 };

	lsk_map_insert(&scope->processes, pid)->number = true;
	lsk_process_list_threads(&tids, pid);
	lsk_vec_for_each(tid, &tids)
		lsk_map_insert(&scope->threads, *tid)->number = measured;
	lsk_vec_free(&tids);
}

void lsk_scope_init(struct lsk_scope *scope, const struct lsk_config *config)
{
	*scope = (struct lsk_scope){
		.all = !lsk_config_has_tasks(config),
		.inherits = config->flags & LSK_CAPTURE_INHERIT,
	};
	scope->adopts = scope->inherits && (config->flags & LSK_CAPTURE_ON_EXEC);

	lsk_vec_for_each(id, &config->pids) {
		uint32_t pid = lsk_thread_process(*id);

		if (scope->inherits)
			lsk_map_insert(&scope->processes, pid);
		else
			process_add_in_part(scope, pid, true);
	}
	lsk_vec_for_each(tid, &config->tids) {
		uint32_t pid = lsk_thread_process(*tid);

		if (!lsk_map_find(&scope->processes, pid))
			process_add_in_part(scope, pid, false);
		lsk_map_insert(&scope->threads, *tid)->number = true;
	}
	lsk_map_remove(&scope->processes, 0);
	if (!scope->adopts)
		lsk_scope_refresh(scope, NULL, NULL);
}

void lsk_scope_free(struct lsk_scope *scope)
{
	lsk_map_free(&scope->processes);
	lsk_map_free(&scope->threads);
}

bool lsk_scope_has_thread(const struct lsk_scope *scope, uint32_t pid, uint32_t tid)
{
	const struct lsk_map_entry *process = lsk_map_find(&scope->processes, pid);
	const struct lsk_map_entry *thread = lsk_map_find(&scope->threads, tid);

	if (!process || !process->number)
		return scope->all || process;
	if (thread)
		return thread->number;
	/* /proc does not say which thread made a new one. */
	return scope->inherits && !scope->tracks_forks;
}

/* Adds those that are new to @queue too. lowskid may be among them, and never measures itself. */
static void children_add(struct lsk_scope *scope, uint32_t pid, uint32_t tid, lsk_id_vec *queue)
{
	lsk_id_vec children = { 0 };

	lsk_thread_list_children(&children, pid, tid);
	lsk_vec_for_each(child, &children) {
		if (*child == (uint32_t)getpid() || lsk_map_find(&scope->processes, *child))
			continue;
		lsk_map_insert(&scope->processes, *child);
		lsk_vec_push(queue, *child);
	}
	lsk_vec_free(&children);
}

void lsk_scope_refresh(struct lsk_scope *scope, void (*yield)(void *context), void *context)
{
	lsk_id_vec queue = { 0 }, tids = { 0 };

	if (!scope->inherits)
		return;
	lsk_map_for_each(process, &scope->processes)
		lsk_vec_push(&queue, process->key);
	if (scope->adopts)
		children_add(scope, getpid(), getpid(), &queue);

	while (queue.count) {
		uint32_t pid = queue.items[--queue.count];

		tids.count = 0;
		lsk_process_list_threads(&tids, pid);
		lsk_vec_for_each(tid, &tids) {
			if (lsk_scope_has_thread(scope, pid, *tid))
				children_add(scope, pid, *tid, &queue);
			if (yield)
				yield(context);
		}
		if (!tids.count)
			lsk_map_remove(&scope->processes, pid);
	}
	lsk_vec_free(&queue);
	lsk_vec_free(&tids);
}

void lsk_scope_add_fork(struct lsk_scope *scope, uint32_t parent_pid, uint32_t parent_tid,
			uint32_t pid, uint32_t tid)
{
	const struct lsk_map_entry *parent = lsk_map_find(&scope->processes, parent_pid);
	const struct lsk_map_entry *parent_thread = lsk_map_find(&scope->threads, parent_tid);
	bool is_in_part = parent && parent->number;
	bool measured = parent_thread ? parent_thread->number : !is_in_part;

	if (!scope->inherits)
		return;
	if (is_in_part || !measured)
		lsk_map_insert(&scope->threads, tid)->number = measured;
	else
		lsk_map_remove(&scope->threads, tid);
	if (pid == tid && measured)
		lsk_map_insert(&scope->processes, pid)->number = false;
}

int lsk_scope_has_process(struct lsk_scope *scope, uint32_t pid)
{
	uint32_t self = getpid(), ancestor = pid;
	const struct lsk_map_entry *known;

	if (scope->all || lsk_map_find(&scope->processes, pid))
		return 1;
	if (!scope->inherits)
		return 0;
	do {
		ancestor = lsk_process_parent(ancestor);
		known = lsk_map_find(&scope->processes, ancestor);
	} while (!known && ancestor > 1 && ancestor != self);

	if (!ancestor)
		return -1;
	if (known ? known->number : ancestor != self || !scope->adopts)
		return 0;
	lsk_map_insert(&scope->processes, pid);
	return 1;
}

void lsk_scope_list_threads(lsk_thread_id_vec *threads, const struct lsk_config *config)
{
	lsk_id_vec pids = { 0 }, tids = { 0 };
	struct lsk_scope scope;

	lsk_scope_init(&scope, config);
	/* Of this process's children, only the command is measured. */
	scope.adopts = false;
	if (config->flags & LSK_CAPTURE_ON_EXEC)
		lsk_scope_refresh(&scope, NULL, NULL);
	if (scope.all)
		lsk_processes_list(&pids);
	lsk_map_for_each(process, &scope.processes)
		lsk_vec_push(&pids, process->key);

	lsk_vec_for_each(pid, &pids) {
		tids.count = 0;
		lsk_process_list_threads(&tids, *pid);
		lsk_vec_for_each(tid, &tids) {
			if (lsk_scope_has_thread(&scope, *pid, *tid))
				lsk_vec_push(threads, (struct lsk_thread_id){ *pid, *tid });
		}
	}
	lsk_vec_free(&pids);
	lsk_vec_free(&tids);
	lsk_scope_free(&scope);
}
