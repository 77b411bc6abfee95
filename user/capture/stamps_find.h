/* SPDX-License-Identifier: GPL-2.0 */
/* The two ways to a stamp ring's file: a search of /proc, and the writer's own announcement. */
#ifndef LSK_CAPTURE_STAMPS_FIND_H
#define LSK_CAPTURE_STAMPS_FIND_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/map.h"

/* Set the callbacks and zero the rest. */
struct lsk_stamp_finder {
	/* @fd is lent, and may be an O_PATH one. @announcer is 0 for a file that a search found. */
	void (*found)(void *context, int fd, pid_t announcer);
	/* Called often in a search, which can take long. */
	void (*breathe)(void *context);
	void *context;

	bool all;
	struct lsk_map processes; /* By id. */
	bool listening;
	int socket;
	char token[17];
};

/* Sets LSK_STAMP_ENV. Where that fails, searches still find the rings. */
void lsk_stamp_finder_listen(struct lsk_stamp_finder *finder);
void lsk_stamp_finder_follow(struct lsk_stamp_finder *finder, pid_t pid, bool descendants);
void lsk_stamp_finder_receive(struct lsk_stamp_finder *finder);
/* Refuses further announcements, and receives all that wait. */
void lsk_stamp_finder_finish(struct lsk_stamp_finder *finder);
/* It finds a file again each time. */
void lsk_stamp_finder_search(struct lsk_stamp_finder *finder);
void lsk_stamp_finder_free(struct lsk_stamp_finder *finder);

/* Our id of the thread of @pid that calls itself @own_tid in its namespace, or 0. */
pid_t lsk_stamp_thread_find(pid_t pid, uint32_t own_tid);

#endif
