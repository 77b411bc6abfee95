/* SPDX-License-Identifier: GPL-2.0 */
/* Contended cache lines, as in perf c2c. One pass finds them, and a second finds their users. */
#ifndef LSK_COMMANDS_MEM_SHARING_H
#define LSK_COMMANDS_MEM_SHARING_H

#include "base/containers/arena.h"
#include "commands/mem/accesses.h"

/* What tells the users of one address apart. */
#define LSK_SHARING_USER_KEYS \
	(LSK_BY(VARIABLE) | LSK_BY_DATA_TYPE | LSK_BY(INSN) | LSK_BY(COMM) | LSK_BY(TID))

enum lsk_sharing_kind {
	LSK_SHARING_UNKNOWN, /* No write was sampled, or only one thread. */
	LSK_SHARING_FALSE,   /* No thread was seen at an address that another writes. */
	LSK_SHARING_TRUE,
};

struct lsk_shared_line {
	uint64_t address;
	uint32_t pid;
	/* Samples in a row from two threads on two CPUs, of which one wrote. */
	uint64_t handovers;
	struct lsk_access_tally tally;
	uint64_t stores;
	size_t threads;
	enum lsk_sharing_kind kind;
	LSK_VEC(const struct lsk_access_row *) users; /* By address, thread and instruction. */
};

/* All zeroes to begin with. */
struct lsk_sharing {
	LSK_VEC(struct lsk_shared_line) lines; /* Once finished, the worst first. */
	struct lsk_accesses users;
	struct lsk_intern histories; /* By process and line. */
	struct lsk_arena arena;
};

/* Each takes samples with memory. The second pass is needed only if the first found lines. */
void lsk_sharing_watch(struct lsk_sharing *sharing, const struct lsk_event *event);
bool lsk_sharing_is_contended(struct lsk_sharing *sharing, const struct lsk_event *event);
void lsk_sharing_add_user(struct lsk_sharing *sharing, struct lsk_variables *variables,
			  const struct lsk_sampled_access *access);
void lsk_sharing_finish(struct lsk_sharing *sharing);
void lsk_sharing_free(struct lsk_sharing *sharing);

#endif
