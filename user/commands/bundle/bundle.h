/* SPDX-License-Identifier: GPL-2.0 */
/* A directory with a capture and, beside it, the --symfs that it needs on any machine. */
#ifndef LSK_COMMANDS_BUNDLE_BUNDLE_H
#define LSK_COMMANDS_BUNDLE_BUNDLE_H

#include "format/redact/redaction.h"
#include "query/reader.h"

/* Zero it, then set the first three. */
struct lsk_bundle {
	const char *directory; /* It must not exist yet. */
	const char *symfs;     /* Where the binaries are now, or NULL. */
	bool keep_private;

	char *capture; /* The path of the copy. */
	struct lsk_redaction redaction;
	size_t files;
	size_t missing; /* Binaries that could not be read. */
	uint64_t bytes;
};

/* Free @bundle whether or not this fails, and after @reader is closed. */
int lsk_bundle_write(struct lsk_bundle *bundle, struct lsk_reader *reader);
void lsk_bundle_free(struct lsk_bundle *bundle);

#endif
