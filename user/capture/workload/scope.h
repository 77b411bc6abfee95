/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that a capture measures, as far as user space can tell. The module keeps its own table;
 * this one makes stamps and mappings cover the same tasks.
 */
#ifndef LSK_CAPTURE_WORKLOAD_SCOPE_H
#define LSK_CAPTURE_WORKLOAD_SCOPE_H

#include "base/containers/map.h"
#include "capture/config.h"

struct lsk_scope {
	bool all;
	bool inherits;
	bool adopts;	   /* This process's children are the command and its orphans. */
	bool tracks_forks; /* lsk_scope_add_fork() is called for each new thread. */
	/* By id. Not 0 for a process of which only @threads are measured. */
	struct lsk_map processes;
	/* Those processes' threads and what they fork, by id: 1 if it is measured, and 0 if not. */
	struct lsk_map threads;
};

struct lsk_thread_id {
	uint32_t pid;
	uint32_t tid;
} __attribute__((aligned(8))); /* So that it can be atomic. */

typedef LSK_VEC(struct lsk_thread_id) lsk_thread_id_vec;

/* Adds the threads that @config measures now. */
void lsk_scope_list_threads(lsk_thread_id_vec *threads, const struct lsk_config *config);

/* With the descendants that exist now. */
void lsk_scope_init(struct lsk_scope *scope, const struct lsk_config *config);
void lsk_scope_free(struct lsk_scope *scope);

/* Adds the descendants that exist now. That can take long, so it calls @yield, if any, often. */
void lsk_scope_refresh(struct lsk_scope *scope, void (*yield)(void *context), void *context);
/* A fork in one of the processes or their descendants, which may since have exited. */
void lsk_scope_add_fork(struct lsk_scope *scope, uint32_t parent_pid, uint32_t parent_tid,
			uint32_t pid, uint32_t tid);

bool lsk_scope_has_thread(const struct lsk_scope *scope, uint32_t pid, uint32_t tid);
/* Also for one that is too new to have been added: 1 or 0, or -1 if it has gone and is unknown. */
int lsk_scope_has_process(struct lsk_scope *scope, uint32_t pid);

#endif
