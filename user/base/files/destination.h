/* SPDX-License-Identifier: GPL-2.0 */
/* What the name of an output leads to, once its links have been followed. */
#ifndef LSK_BASE_FILES_DESTINATION_H
#define LSK_BASE_FILES_DESTINATION_H

enum lsk_destination_kind {
	LSK_DESTINATION_NEW,
	LSK_DESTINATION_FILE,
	LSK_DESTINATION_STREAM,	    /* A device, a pipe, or another process's open file. */
	LSK_DESTINATION_DESCRIPTOR, /* One that this process was started with. */
};

struct lsk_destination {
	enum lsk_destination_kind kind;
	char *path;
	int fd;
};

/* The caller frees @destination->path, also after a failure. */
int lsk_destination_find(struct lsk_destination *destination, const char *path);

#endif
