/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a file is the one that ran, where the capture has no build id for it. */
#ifndef LSK_SYMBOLS_FILES_PROVENANCE_H
#define LSK_SYMBOLS_FILES_PROVENANCE_H

#include <sys/stat.h>

#include "base/containers/intern.h"
#include "format/stream.h"
#include "symbols/files/build_id.h"

/* What a capture records about a mapped file. The other fields are 0. */
struct lsk_provenance {
	struct lsk_file_state state; /* From our recorder. */
	bool was_gone;
	struct lsk_inode inode; /* From perf. */
	uint64_t time;		/* Of the mapping. */
};

/* A capture's hashes of files, by their states. All zeroes to begin with. */
struct lsk_file_hashes {
	struct lsk_file_hash *all;
	struct lsk_intern by_state;
	bool are_read;
};

struct lsk_file_state lsk_file_state_of(const struct stat *file);

struct lsk_provenance lsk_provenance_of(const struct lsk_event *mmap);
/* Whether @path is provably untouched since it ran, which spares hashing it. */
bool lsk_provenance_is_unchanged(const struct lsk_provenance *provenance, const char *path);
/*
 * Fails, with the reason, if @path is not the file that ran. Of a file in a --symfs, which
 * @is_copy, only the size can be checked.
 */
int lsk_provenance_check(const struct lsk_provenance *provenance, const struct lsk_stream *stream,
			 const char *path, bool is_copy);

/*
 * perf reads build ids by path once it has stopped. Whether the file at the mapping's path was
 * replaced before then, so that the id is another file's.
 */
bool lsk_provenance_outdates_id(const struct lsk_provenance *provenance,
				const struct lsk_stream *stream, const char *path);

/* Empty if the recording was cut short, or the file was written to before it ended. */
struct lsk_build_id lsk_file_hashes_find(struct lsk_file_hashes *hashes, struct lsk_stream *stream,
					 const struct lsk_file_state *state);
void lsk_file_hashes_free(struct lsk_file_hashes *hashes);

#endif
