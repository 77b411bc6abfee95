/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's life, from the opening of the device to its last close. */
#ifndef LSK_CAPTURE_H
#define LSK_CAPTURE_H

#include <linux/mutex.h>

#include "state.h"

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
