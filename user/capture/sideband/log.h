/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers sideband records in the file's format, and spools them. */
#ifndef LSK_CAPTURE_SIDEBAND_LOG_H
#define LSK_CAPTURE_SIDEBAND_LOG_H

#include <sys/types.h>

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "capture/sideband/binaries.h"
#include "capture/sideband/jit.h"

/* Zero it, then set @spool and @binaries. */
struct lsk_sideband_log {
	struct lsk_spool *spool;
	struct lsk_binaries *binaries;
	LSK_VEC(uint64_t) words;
	struct lsk_map build_ids; /* By inode. */
	struct lsk_jits jits;
	struct lsk_map texts; /* By process, the ranges at which it has mapped files. */
};

/* A zeroed record of @size bytes and then @text, if given. It is good until the next call. */
void *lsk_sideband_log_add(struct lsk_sideband_log *log, enum lsk_sideband_type type, uint64_t tsc,
			   size_t size, const char *text);
void lsk_sideband_log_mapping(struct lsk_sideband_log *log, uint64_t tsc,
			      const struct lsk_seen_mapping *mapping);
void lsk_sideband_log_exit(struct lsk_sideband_log *log, uint32_t pid);
void lsk_sideband_log_name(struct lsk_sideband_log *log, uint64_t tsc, uint32_t pid, uint32_t tid,
			   const char *name, bool exec);

void lsk_sideband_log_flush(struct lsk_sideband_log *log);
/* Spools the JIT maps and the hashes, keeps the binaries, and frees the rest. */
void lsk_sideband_log_finish(struct lsk_sideband_log *log);

#endif
