/* SPDX-License-Identifier: GPL-2.0 */
/* A directory that serves as the --symfs of one capture on any machine. */
#ifndef LSK_COMMANDS_BUNDLE_DIRECTORY_H
#define LSK_COMMANDS_BUNDLE_DIRECTORY_H

#include "symbols/symbols.h"

struct lsk_bundle {
	size_t files;
	size_t missing; /* Each has been warned of. */
	uint64_t bytes;
};

/* Reads the stream, and writes each binary that it maps, with its debug file, under @directory. */
int lsk_bundle_write(struct lsk_bundle *bundle, struct lsk_stream *stream, const char *symfs,
		     const char *directory);

#endif
