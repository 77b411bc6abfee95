/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes stamps for a program that has none, from the hits of probes on its functions or from the
 * calls in its trace. A return is paired with its call by the place on the stack, so a call that an
 * exception or longjmp has left is noticed, and its message is incomplete.
 */
#ifndef LSK_FORMAT_STAMPS_HITS_H
#define LSK_FORMAT_STAMPS_HITS_H

#include <lowskid/stamp.h>

#include "base/containers/map.h"
#include "format/stamps/layout.h"

/* After the named stages come the rest, and what follows the last pass that a message can hold. */
#define LSK_PROBE_STAGES_MAX (LSK_STAMP_MAX_STAGES - 2)

/* The numbers are in files. */
enum lsk_probe_role {
	LSK_PROBE_MESSAGE = 0, /* Each call is one. */
	LSK_PROBE_BEGIN = 1,
	LSK_PROBE_END = 2,
	LSK_PROBE_STAGE = 3,
};

enum lsk_probe_kind {
	LSK_PROBE_ENTRY,
	LSK_PROBE_EXIT,	 /* Of whichever calls are open at its depth. It has no role. */
	LSK_PROBE_POINT, /* USDT. */
};

struct lsk_probe_action {
	enum lsk_probe_kind kind;
	enum lsk_probe_role role;
	uint8_t stage;
	bool loops; /* The function also jumps to its own entry. */
};

struct lsk_probe_hit {
	struct lsk_probe_action action;
	uint64_t tsc;
	uint32_t pid;
	uint32_t tid;
	int cpu;	    /* -1 if unknown. */
	uint64_t goroutine; /* 0 on a thread's own stack. */
	uint64_t depth;	    /* Larger in a callee, and equal after a tail call. */
	uint64_t caller;    /* The return address. */
	uint64_t id;
	uint64_t tags[LSK_STAMP_MAX_TAGS];
};

/* Zero it, then fill in the first part. */
struct lsk_hit_stamper {
	struct lsk_stamp_encoder *encoder;
	/* The "messages" of the capture's description, as in docs/format.md. */
	const json_t *description;
	/* Newly allocated, or NULL. */
	char *(*thread_name)(void *context, uint32_t pid, uint32_t tid);
	void *context;

	uint32_t nr_rings;
	uint64_t stamps;
	uint64_t messages;
	uint64_t dropped;
	uint64_t last_id;
	struct lsk_map rings; /* By a process id in the high half, and a thread id in the low. */
	struct lsk_map stacks;
};

/* Each stack's hits come in order. */
void lsk_hit_stamper_add(struct lsk_hit_stamper *stamper, const struct lsk_probe_hit *hit);
/* So many hits of any threads were lost between these times. */
void lsk_hit_stamper_lose(struct lsk_hit_stamper *stamper, uint64_t from, uint64_t until,
			  uint64_t count);
void lsk_hit_stamper_free(struct lsk_hit_stamper *stamper);

#endif
