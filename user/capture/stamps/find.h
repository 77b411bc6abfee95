/* SPDX-License-Identifier: GPL-2.0 */
/* The search of /proc for stamp rings that their writers have not handed over. */
#ifndef LSK_CAPTURE_STAMPS_FIND_H
#define LSK_CAPTURE_STAMPS_FIND_H

#include "capture/workload/scope.h"

/* Set the callbacks and zero the rest. */
struct lsk_stamp_finder {
	/* @fd is borrowed, and was opened with O_PATH. */
	void (*found)(void *context, int fd);
	/* Called often in a search, which can take long. */
	void (*yield)(void *context);
	void *context;

	struct lsk_map closed; /* The processes that we were not allowed to look into. */
};

/* It finds a file again each time. */
void lsk_stamp_finder_search(struct lsk_stamp_finder *finder, struct lsk_scope *scope);
void lsk_stamp_finder_free(struct lsk_stamp_finder *finder);

#endif
