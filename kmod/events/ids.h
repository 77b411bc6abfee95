/* SPDX-License-Identifier: GPL-2.0 */
/* A task's ids, as the capture's opener knows them. */
#ifndef LSK_EVENTS_IDS_H
#define LSK_EVENTS_IDS_H

#include <linux/pid_namespace.h>

#include "state.h"

static inline u32 lsk_task_id(const struct lsk_capture *capture, struct task_struct *task,
			      enum pid_type type)
{
	if (likely(capture->pid_ns == &init_pid_ns) || !task->pid)
		return type == PIDTYPE_PID ? task->pid : task->tgid;
	return __task_pid_nr_ns(task, type, capture->pid_ns) ?: LSK_ID_HIDDEN;
}

/* The process in the low half and the thread in the high, so that an NMI sees both or neither. */
static inline u64 lsk_task_ids(const struct lsk_capture *capture, struct task_struct *task)
{
	return (u64)lsk_task_id(capture, task, PIDTYPE_PID) << 32 |
	       lsk_task_id(capture, task, PIDTYPE_TGID);
}

#endif
