/* SPDX-License-Identifier: GPL-2.0 */
/* The sockets to which a stamp ring's writer hands it, as <lowskid/stamp.h> describes. */
#ifndef LSK_CAPTURE_STAMPS_LISTEN_H
#define LSK_CAPTURE_STAMPS_LISTEN_H

#include <sys/types.h>

#include "capture/workload/scope.h"

/* Set the callback and zero the rest. */
struct lsk_stamp_listener {
	/* @fd is borrowed. @measured is what lsk_scope_has_process() says of the writer. */
	void (*announced)(void *context, int fd, pid_t writer, int measured);
	void *context;

	struct lsk_scope *scope;
	int epoll;
	struct lsk_map sockets;	  /* By descriptor. */
	struct lsk_map processes; /* Those whose ids it has tried to listen under. */
	bool follows;
	char token[17];
};

/*
 * Where any of this fails, a search still finds the rings. With @for_command it sets LSK_STAMP_ENV,
 * so call it before starting threads.
 */
void lsk_stamp_listener_open(struct lsk_stamp_listener *listener, bool for_command);
/* Also listens under the ids of what @config names, for writers that have no LSK_STAMP_ENV. */
void lsk_stamp_listener_aim(struct lsk_stamp_listener *listener, struct lsk_scope *scope,
			    const struct lsk_config *config);
/* And under those of their descendants, which may lose their parents. Call it after a search. */
void lsk_stamp_listener_follow(struct lsk_stamp_listener *listener);
/* Takes some of what waits. @epoll is readable while there is more. */
void lsk_stamp_listener_receive(struct lsk_stamp_listener *listener);
/* Refuses further announcements, and takes all that wait. */
void lsk_stamp_listener_finish(struct lsk_stamp_listener *listener);
void lsk_stamp_listener_close(struct lsk_stamp_listener *listener);

#endif
