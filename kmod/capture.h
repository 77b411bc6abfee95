/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's life, from the opening of the device to its last close. */
#ifndef LSK_CAPTURE_H
#define LSK_CAPTURE_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "config.h"
#include "tasks.h"

enum lsk_state {
	LSK_STATE_NEW,
	LSK_STATE_CONFIGURED,
	LSK_STATE_RUNNING,
	LSK_STATE_STOPPED,
};

struct lsk_cpu;

struct lsk_capture {
	struct list_head node;
	u64 cookie;
	struct pid_namespace *pid_ns;
	struct pid *opener; /* The process. */
	wait_queue_head_t readers;
	struct work_struct wake;
	enum lsk_state state;
	u32 status;

	/* From LSK_STATE_CONFIGURED until the capture is freed, these do not change. */
	const struct lsk_config *config;
	struct lsk_cpu **cpus; /* By number. NULL for a CPU outside the capture. */

	struct lsk_tasks tasks;
};

/*
 * Serialises every request, and keeps a capture alive through one. mmap() and poll() do without
 * it: locks taken under it are also held around faults on user memory.
 */
extern struct mutex lsk_capture_lock;

int lsk_captures_init(void);
void lsk_captures_exit(void);

struct lsk_capture *lsk_capture_new(void);
void lsk_capture_free(struct lsk_capture *capture);
/* NULL unless the capture is configured and has that CPU. */
struct lsk_cpu *lsk_capture_cpu(const struct lsk_capture *capture, u64 number);
/* From a hard interrupt. */
void lsk_capture_wake(struct lsk_capture *capture);
/* It has stopped, or the last task that it followed is gone. */
bool lsk_capture_is_over(const struct lsk_capture *capture);

/* These need the lock. */
struct lsk_capture *lsk_capture_find(u64 cookie);
bool lsk_capture_any_active(void);
/* Why a capture that needs the PMU would now be refused, or NULL. */
const char *lsk_capture_obstacle(void);
/* Keeps @config if it succeeds. */
int lsk_capture_configure(struct lsk_capture *capture, const struct lsk_config *config,
			  struct netlink_ext_ack *extack);
void lsk_capture_start(struct lsk_capture *capture);
void lsk_capture_stop(struct lsk_capture *capture);

#endif
