/* SPDX-License-Identifier: GPL-2.0 */
/* Threads, children and parents, from /proc. A task that has gone has none. */
#ifndef LSK_CAPTURE_WORKLOAD_PROCESS_TREE_H
#define LSK_CAPTURE_WORKLOAD_PROCESS_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

typedef LSK_VEC(uint32_t) lsk_id_vec;

bool lsk_ids_have(const lsk_id_vec *ids, uint32_t id);

/* Each adds to its vector. */
void lsk_processes_list(lsk_id_vec *pids);
void lsk_process_list_threads(lsk_id_vec *tids, uint32_t pid);
void lsk_thread_list_children(lsk_id_vec *pids, uint32_t pid, uint32_t tid);

/* These give 0 for a task that has gone. */
uint32_t lsk_thread_process(uint32_t tid);
uint32_t lsk_process_parent(uint32_t pid);
/* Our id of the thread of @pid that calls itself @own_tid in its namespace. */
uint32_t lsk_process_find_thread(uint32_t pid, uint32_t own_tid);

#endif
