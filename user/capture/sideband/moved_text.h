/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Databases and BOLT copy a file's code onto anonymous or huge pages at its own address. The file's
 * other segments stay mapped around it, and so tell whose it is.
 */
#ifndef LSK_CAPTURE_SIDEBAND_MOVED_TEXT_H
#define LSK_CAPTURE_SIDEBAND_MOVED_TEXT_H

#include "capture/sideband/mapping.h"

struct lsk_moved_text {
	struct lsk_seen_mapping
		mapping; /* As if the file were mapped there still. It points into the rest. */
	char *path;
	struct lsk_build_id id;
};

/* For a mapping of no file, in a process that is still there. Free @moved->path if it is true. */
bool lsk_moved_text_find(struct lsk_moved_text *moved, const struct lsk_seen_mapping *anonymous);

#endif
