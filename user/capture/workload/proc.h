/* SPDX-License-Identifier: GPL-2.0 */
/* Threads, children, parents and mappings, from /proc. A task that has gone has none. */
#ifndef LSK_CAPTURE_WORKLOAD_PROC_H
#define LSK_CAPTURE_WORKLOAD_PROC_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

typedef LSK_VEC(uint32_t) lsk_id_vec;

bool lsk_ids_have(const lsk_id_vec *ids, uint32_t id);

/* Each adds to its vector. The first takes the entries of a directory that are numbers. */
void lsk_ids_list(lsk_id_vec *ids, const char *path_format, ...) LSK_PRINTF(2);
void lsk_processes_list(lsk_id_vec *pids);
void lsk_process_list_threads(lsk_id_vec *tids, uint32_t pid);
void lsk_thread_list_children(lsk_id_vec *pids, uint32_t pid, uint32_t tid);

/* These give 0 for a task that has gone. */
uint32_t lsk_thread_process(uint32_t tid);
uint32_t lsk_process_parent(uint32_t pid);
/* A thread's id in its own namespace. */
uint32_t lsk_thread_own_id(uint32_t tid);
/* Our id of the thread of @pid that calls itself @own_tid in its namespace. */
uint32_t lsk_process_find_thread(uint32_t pid, uint32_t own_tid);

/* The CPU that a thread runs on or waits for, or -1 if it is not runnable. */
int lsk_thread_running_cpu(uint32_t pid, uint32_t tid);

struct lsk_maps_entry {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode;
	bool is_code;
	const char *path; /* "" if it is anonymous. */
};

/* The text of its maps file, newly allocated, or NULL. */
char *lsk_process_read_maps(uint32_t pid);
/* Each cuts the next mapping off that text, the second an executable one. False at its end. */
bool lsk_maps_next(char **maps, struct lsk_maps_entry *entry);
bool lsk_maps_next_code(char **maps, struct lsk_maps_entry *entry);

#endif
