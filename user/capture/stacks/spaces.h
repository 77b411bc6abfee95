/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The measured processes' address spaces, while recording. The sideband is ahead of the samples, so
 * a space that an exec or a new mapping has replaced, or whose process has ended, is kept for a while.
 */
#ifndef LSK_CAPTURE_STACKS_SPACES_H
#define LSK_CAPTURE_STACKS_SPACES_H

#include "capture/sideband/binaries.h"
#include "symbols/tasks.h"

struct lsk_replaced_space {
	uint64_t until;
	uint32_t pid;
	struct lsk_space *space;
};

struct lsk_ended_task {
	uint64_t time;
	uint32_t pid;
	uint32_t tid;
};

struct lsk_spaces {
	struct lsk_objects objects;
	struct lsk_tasks tasks;
	LSK_VEC(struct lsk_replaced_space) replaced; /* In time order. */
	struct lsk_map changed;			     /* By process: the time of its last. */
	uint64_t forgotten;			     /* Those before this are gone. */
	LSK_VEC(struct lsk_ended_task) ended;	     /* In time order. */
	LSK_VEC(uint32_t) gone;			     /* The threads that the last forget removed. */
	LSK_VEC(char) vdso;
	struct lsk_binaries *binaries;
};

/* @spaces must not move afterwards. */
void lsk_spaces_init(struct lsk_spaces *spaces, struct lsk_binaries *binaries);
void lsk_spaces_free(struct lsk_spaces *spaces);

void lsk_spaces_set_vdso(struct lsk_spaces *spaces, const void *bytes, size_t size);
void lsk_spaces_feed(struct lsk_spaces *spaces, const struct lsk_event *event);
void lsk_spaces_forget(struct lsk_spaces *spaces, uint64_t before);
/* NULL if it is not known. It holds until the next feed or forget. */
const struct lsk_space *lsk_spaces_find(const struct lsk_spaces *spaces, uint32_t pid,
					uint64_t time);

#endif
