/* SPDX-License-Identifier: GPL-2.0 */
/* perf's --control: commands on one descriptor, and an acknowledgement of each on another. */
#ifndef LSK_CAPTURE_WORKLOAD_CONTROL_H
#define LSK_CAPTURE_WORKLOAD_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

enum lsk_control_command {
	LSK_CONTROL_WAITING, /* There is no whole command yet. */
	LSK_CONTROL_ENABLE,
	LSK_CONTROL_DISABLE,
	LSK_CONTROL_STOP,
	LSK_CONTROL_OTHER,
};

struct lsk_control_channel {
	int fd; /* -1 if there is none, or once it has been closed at the other end. */
	int ack_fd;
	bool is_own; /* These were opened here, and not inherited. */
	char line[64];
	size_t length;
};

/* @spec is "fifo:CONTROL[,ACK]", "fd:CONTROL[,ACK]" or NULL. Close @channel even if this fails. */
int lsk_control_open(struct lsk_control_channel *channel, const char *spec);
/* It does not wait. */
enum lsk_control_command lsk_control_read(struct lsk_control_channel *channel);
void lsk_control_acknowledge(const struct lsk_control_channel *channel);
void lsk_control_close(struct lsk_control_channel *channel);

#endif
