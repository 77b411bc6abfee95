/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds synthetic captures. Records go to the file in the order of the calls, so a test can write
 * what the module would, or what it never should. A failure to write ends the program.
 */
#ifndef LSK_SUPPORT_CAPTURE_H
#define LSK_SUPPORT_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>

#include <jansson.h>

#include "format/native/layout.h"

#define LSK_FAKE_SIDEBAND (-1) /* In place of a CPU. */

struct lsk_fake;

/*
 * A NULL @path makes a temporary file, which lsk_fake_free() removes. The CPUs are Ice Lake's and
 * a tick is a nanosecond. Event 0 is "cycles:ppp" in slot 0 and event 1 "cpu-clock" in
 * LSK_SLOT_TIMER, both with a period of 1,000. There are no stacks, and every kernel event is on.
 */
struct lsk_fake *lsk_fake_new(const char *path, int nr_cpus);
/* Ends the file, with its END chunk if @ended, and returns its path. */
const char *lsk_fake_finish(struct lsk_fake *fake, bool ended);
void lsk_fake_free(struct lsk_fake *fake);

/* Merges a JSON object into the description, at every depth. It may use ' for ". */
void lsk_fake_describe(struct lsk_fake *fake, const char *json);
void lsk_fake_describe_end(struct lsk_fake *fake, const char *json);

void lsk_fake_chunk(struct lsk_fake *fake, enum lsk_chunk_kind kind, uint32_t stream,
		    const void *bytes, size_t size);
/* Ends the chunks in progress. That also happens by itself, at 1 MiB. */
void lsk_fake_flush(struct lsk_fake *fake);

/* Any record. It is padded to whole words, and its size is filled in. */
void lsk_fake_record(struct lsk_fake *fake, int cpu, const void *record, size_t size);
/* A record that is only a header and a time, such as a mark or an interrupt's entry. */
void lsk_fake_timed(struct lsk_fake *fake, int cpu, uint64_t tsc, uint8_t type, uint32_t arg);
void lsk_fake_lost(struct lsk_fake *fake, int cpu, uint64_t tsc, enum lsk_loss cause,
		   uint64_t count);

struct lsk_fake_sample {
	int cpu;
	uint64_t tsc;
	uint32_t pid;
	uint32_t tid;
	uint32_t slot;
	uint64_t ip;
	const struct lsk_branch *branches;
	const uint64_t *kernel_stack;
	const uint64_t *user_stack;
	size_t nr_branches;
	size_t nr_kernel_stack;
	size_t nr_user_stack;
};

/* As taken in an interrupt. */
void lsk_fake_sample(struct lsk_fake *fake, const struct lsk_fake_sample *sample);
/* As a batch of one PEBS record. With @branches it has an LBR group of 32. */
void lsk_fake_pebs(struct lsk_fake *fake, const struct lsk_fake_sample *sample);

void lsk_fake_mmap(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, uint64_t start, uint64_t size,
		   uint64_t offset, const char *path);
/* The calling program's executable mappings and build ids, so that its functions can be sampled. */
void lsk_fake_mmap_self(struct lsk_fake *fake, uint64_t tsc, uint32_t pid);
/* From a line of /proc/PID/maps, if that is executable. */
void lsk_fake_mmap_line(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, char *line);
void lsk_fake_comm(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, uint32_t tid,
		   const char *name, bool exec);
void lsk_fake_fork(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, uint32_t tid,
		   uint32_t parent_pid);

#endif
