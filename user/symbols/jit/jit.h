/* SPDX-License-Identifier: GPL-2.0 */
/* One process's code that was made at run time, from its perf map and its jitdump. */
#ifndef LSK_SYMBOLS_JIT_JIT_H
#define LSK_SYMBOLS_JIT_JIT_H

#include "format/stream.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"

#define LSK_JIT_BYTES_MAX (1U << 30)

/* All zeroes is empty. */
struct lsk_jit {
	struct lsk_jit_table dump;
	struct lsk_jit_table map;
	/* For perf.data: the files that those came from, below the root. */
	char *dump_path;
	char *map_path;
};

/* Whether a mapping of this name may hold such code. */
bool lsk_jit_may_be_in(const char *path);

/* From the capture or, for perf.data, the map from /tmp under @root. False if there is nothing. */
bool lsk_jit_load(struct lsk_jit *jit, struct lsk_stream *stream, const char *root, uint32_t pid);
/* For perf.data, where a mapping tells of the file. False if there is no new one. */
bool lsk_jit_load_dump(struct lsk_jit *jit, struct lsk_stream *stream, const char *root,
		       uint32_t pid, const char *path);
void lsk_jit_free(struct lsk_jit *jit);

/* As lsk_jit_table_find(). */
struct lsk_jit_function *lsk_jit_find(const struct lsk_jit *jit, uint64_t address, uint64_t time);

#endif
