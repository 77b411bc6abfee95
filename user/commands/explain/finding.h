/* SPDX-License-Identifier: GPL-2.0 */
/* One cause at one place, and the evidence for it. */
#ifndef LSK_COMMANDS_EXPLAIN_FINDING_H
#define LSK_COMMANDS_EXPLAIN_FINDING_H

#include "commands/explain/causes/groups.h"
#include "commands/mem/mem.h"
#include "commands/topdown/topdown.h"
#include "query/place.h"
#include "symbols/code/loop_traits.h"

enum lsk_explain_step {
	LSK_EXPLAIN_USE,
	LSK_EXPLAIN_ROOFLINE,
	LSK_EXPLAIN_TOPDOWN,
	LSK_EXPLAIN_LOCATE,
	LSK_EXPLAIN_FLAME,
	LSK_EXPLAIN_TAIL,
	LSK_EXPLAIN_MEM,
	LSK_EXPLAIN_BRANCHES,
	LSK_EXPLAIN_STEPS
};

/* Each that begins a group is what is known without evidence. */
enum lsk_finding_cause {
	LSK_FOUND_NOTE, /* It has only its text. */
	LSK_FOUND_POLLING,
	LSK_FOUND_RUNNING,

	LSK_FOUND_KERNEL,
	LSK_FOUND_SYSCALLS,
	LSK_FOUND_FAULTS,

	LSK_FOUND_WAITING,
	LSK_FOUND_LOCK,
	LSK_FOUND_SLEEP,
	LSK_FOUND_SYNC,
	LSK_FOUND_INPUT,
	LSK_FOUND_NO_CPU,

	LSK_FOUND_SPECULATION,
	LSK_FOUND_MISPREDICTS,

	LSK_FOUND_MEMORY,
	LSK_FOUND_STRIDE,
	LSK_FOUND_CHASING,
	LSK_FOUND_STREAMING,
	LSK_FOUND_FALSE_SHARING,
	LSK_FOUND_TRUE_SHARING,

	LSK_FOUND_CORE,
	LSK_FOUND_DIVIDER,
	LSK_FOUND_CHAIN,

	LSK_FOUND_FRONTEND,
	LSK_FOUND_FOOTPRINT,

	LSK_FOUND_INSTRUCTIONS,
	LSK_FOUND_SCALAR,
	LSK_FOUND_CAUSES
};

/* What the kernel counted of a run's reads, or of its writes. */
struct lsk_transfers {
	uint64_t calls;
	uint64_t bytes;
};

struct lsk_finding {
	enum lsk_explain_step step;
	enum lsk_finding_cause cause;
	double percent; /* Of the wall time, or NAN. */
	struct lsk_place place;
	bool is_spread;	    /* Over many functions, of which the place is the common caller. */
	bool lacks_samples; /* So it has no place. */
	struct lsk_spread_part parts[LSK_SPREAD_NAMED];
	char *text; /* Of a note. */

	const char *syscall;
	struct lsk_transfers transfers; /* If that is a read or a write. */

	const struct lsk_topdown_node *node;
	const struct lsk_location *location;
	double event_percent;		     /* Of that one's samples. */
	const struct lsk_frame *instruction; /* The one with most of them. */
	const struct lsk_field *field; /* What that loads or stores, if memory is the cause. */
	struct lsk_loop_traits loop;
	uint64_t code_bytes;
	const struct lsk_shared_line *line;
	bool has_branch_records;
	bool is_indirect;
	double taken_percent;
	double mispredict_percent; /* Of the times that it was taken. */
};

typedef LSK_VEC(struct lsk_finding) lsk_finding_vec;

#endif
