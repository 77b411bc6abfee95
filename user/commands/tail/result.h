/* SPDX-License-Identifier: GPL-2.0 */
/* What tail finds: how the slow messages differ from the rest, the typical ones. */
#ifndef LSK_COMMANDS_TAIL_RESULT_H
#define LSK_COMMANDS_TAIL_RESULT_H

#include "commands/tail/statistics.h"
#include "query/messages/classes.h"
#include "query/place.h"
#include "query/span_names.h"
#include "symbols/data/fields.h"

/* Bucket b counts from 2^(b-1) up to 2^b nanoseconds, and bucket 0 what is below one. */
#define LSK_NR_BUCKETS 64

struct lsk_distribution {
	uint64_t count;
	double percentiles_ns[LSK_NR_PERCENTILES];
	uint64_t buckets[LSK_NR_BUCKETS];
};

/* Of the passes through a stage that kept their CPU from start to end. */
struct lsk_stage_counts {
	uint64_t passes;
	uint64_t left_out; /* The other passes. */
	/* Those ran so much longer than usual that @means would understate the stage. */
	bool biased;
	double means[LSK_COUNTERS_MAX];
	double topdown_percent[LSK_CLASSES]; /* Not a number without the counters for it. */
};

struct lsk_tail_stage {
	int index;
	const char *name;
	struct lsk_distribution all; /* Empty for a flight recording. */
	/* In both, a message that skips the stage spends 0 in it. */
	double typical_ns;
	double slow_ns;
	struct lsk_stage_counts counts[2]; /* The typical messages', then the slow ones'. */
};

struct lsk_cause {
	enum lsk_cause_kind kind;
	char *name;
	uint32_t index;
	uint64_t messages;	/* The slow ones that it added time to. */
	double ns;		/* Its time in all of them, less that in as many typical ones. */
	struct lsk_place where; /* Where it added most. */
};

/* What added most time to a stage, or to a part of one. */
struct lsk_diagnosis {
	const struct lsk_cause *cause;
	double ns;
	struct lsk_place where;
};

/* The thread that had the lock for which another waited, and what it did meanwhile. */
struct lsk_holder {
	const char *name; /* NULL if there is none. */
	struct lsk_diagnosis did;
};

/* A thread's long time between two stamps, and the messages that waited because of it. */
struct lsk_culprit {
	const struct lsk_message *message;
	const struct lsk_step *step; /* The one that the second stamp ended. */
	uint64_t start;
	uint64_t end;
	/* The thread had no message. @message is the first that waited, and is among the victims. */
	bool is_between;
	double own_ns; /* Beyond the stage's typical time. */
	uint64_t victims;
	double victims_ns;
	struct lsk_diagnosis top;
	struct lsk_holder holder;
};

struct lsk_slow_message {
	const struct lsk_message *message;
	int stage; /* The one that grew most. */
	/* Of that stage. It has no cause if there were too many slow messages to examine. */
	struct lsk_diagnosis top;
	const struct lsk_culprit *culprit; /* Which may be of this very message, or NULL. */
};

/* The slow messages, or the culprits, of one stage, cause and function. */
struct lsk_tail_group {
	int stage;
	struct lsk_diagnosis top; /* Its time is a mean. */
	uint64_t messages;
	double latency_ns; /* A mean too. */
	const struct lsk_message *slowest;

	double own_ns;	 /* A mean: a culprit's whole delay, or else that of the cause. */
	double total_ns; /* With the victims'. */

	/* Of culprits. */
	const struct lsk_culprit *worst;
	uint64_t victims;
	double victims_ns;
};

typedef LSK_VEC(struct lsk_tail_group) lsk_tail_group_vec;

/* Of traits that fit equally well, the earlier kind is the more useful. */
enum lsk_trait_kind {
	LSK_TRAIT_TAG, /* @tag has @value. */
	LSK_TRAIT_LARGE, /* @tag is @bound or more. Latency grows by @ns for each 1, or that is NAN. */
	LSK_TRAIT_SMALL,  /* @tag is @bound or less. */
	LSK_TRAIT_CPU,	  /* It passed CPU @value. */
	LSK_TRAIT_START,  /* It is among the first @value. */
	LSK_TRAIT_IDLE,	  /* No message had been in flight for @ns. */
	LSK_TRAIT_COLD,	  /* @tag's value had not been seen for @ns. */
	LSK_TRAIT_BURST,  /* It and the @value before it arrived within @ns. */
	LSK_TRAIT_PERIOD, /* It is every @value-th message; those come @ns apart on average. */
	LSK_TRAIT_TIMER,  /* It came about @ns after the slow messages before it. */
	LSK_TRAIT_GROWS,  /* Not of the slow ones alone: latency grows by @ns for each 1 of @tag. */
};

/* Something that the slow messages have more often than chance would explain. */
struct lsk_trait {
	enum lsk_trait_kind kind;
	unsigned int tag;
	uint64_t value;
	double ns;
	double bound;
	uint64_t phase; /* Of a period. */
	uint64_t slow;	/* How many have it. */
	uint64_t typical;
	double log_chance; /* Its p-value, corrected for multiple comparisons. */
};

/* The samples of one event at one instruction, in one stage. */
struct lsk_tail_site {
	unsigned int event;
	int stage;
	const struct lsk_frame *frame;
	bool exact;
	const struct lsk_field
		*field;	     /* What it loads or stores, if it is exact and significant. Or NULL. */
	uint64_t samples[2]; /* In typical messages, then in slow ones. */
	uint64_t slow_messages;
	double excess; /* Samples in slow messages beyond the typical rate. */
	bool significant;
};

struct lsk_tail_stack {
	unsigned int event;
	int stage;
	const struct lsk_stack *stack;
	uint64_t samples[2];
};

/* A piece of one message's latency. */
struct lsk_timeline_part {
	int stage;
	uint32_t thread;
	int cpu;
	const struct lsk_cause *cause;
	double at_ns; /* NAN for the time between a stage's events. */
	double ns;
	uint64_t address; /* Of a page fault. */
	struct lsk_place where;
	uint64_t times; /* How many parts it stands for. */
};

typedef LSK_VEC(struct lsk_timeline_part) lsk_timeline_part_vec;

/* One message's samples of one event at one place. */
struct lsk_message_samples {
	int stage;
	unsigned int event;
	struct lsk_place where;
	uint64_t samples;
};

/* What one message's stamps counted in one stage. */
struct lsk_message_counts {
	int stage;
	uint64_t counts[LSK_COUNTERS_MAX];
};

/* All of a timeline's parts that have one cause. */
struct lsk_timeline_total {
	const struct lsk_cause *cause;
	uint64_t parts;
	double ns;
};

/* All about one message. */
struct lsk_focus {
	const struct lsk_message *message;
	lsk_timeline_part_vec timeline;
	/* To fit a screen: parts of one stage, cause and place are one, and the least are left out. */
	lsk_timeline_part_vec folded;
	uint64_t minor_parts;
	double minor_ns;
	LSK_VEC(struct lsk_timeline_total) totals;
	LSK_VEC(struct lsk_message_samples) samples;
	LSK_VEC(struct lsk_message_counts) counts;
	const struct lsk_culprit *culprit;
	double culprit_ns; /* What that one cost it. */
	bool lost_events;
};

#define LSK_TAIL_PERCENTILE 99.9

struct lsk_tail_options {
	double percentile;
	uint64_t over_ns; /* With @by_time, it replaces @percentile. */
	bool by_time;
	const struct lsk_message *focus; /* The message of --message, or NULL. */
	/* So many of the slowest get a focus too, and about as many other slow ones, and typical ones. */
	size_t focuses;
};

struct lsk_tail {
	const struct lsk_messages *messages;
	const struct lsk_description *description; /* NULL without a capture. */
	struct lsk_tail_options options;

	struct lsk_distribution whole;
	uint64_t slow_ticks; /* The lowest latency that counts as slow. */
	double typical_ns;
	double slow_ns;
	LSK_VEC(struct lsk_tail_stage) stages; /* In the order that messages pass them. */
	uint8_t by_growth[LSK_STAGES_MAX];     /* Indexes into @stages, most grown first. */
	LSK_VEC(struct lsk_slow_message) slow; /* In the order of their beginnings. */
	uint64_t episodes;		       /* Runs of slow messages. */

	/* How many messages the causes and samples come from: typical ones, then slow ones. */
	uint64_t examined[2];
	uint64_t pooled[2];
	bool has_kernel_events;
	/* Of the samples of cycles or time. */
	struct {
		double least_ns; /* Of growth that they can judge in one message. 0 without any. */
		bool has_kernel;
	} sampling;
	uint64_t with_lost_events; /* Each counts slow messages. */
	uint64_t with_unseen_time;
	uint64_t with_smi;
	uint64_t with_frequency_change;
	uint64_t contradicted; /* Stamps from a thread that the kernel events have off its CPU. */

	LSK_VEC(struct lsk_cause *) all_causes;
	LSK_VEC(struct lsk_cause *) causes; /* Those that added time, largest first. */
	double unexplained_ns;
	lsk_tail_group_vec groups; /* Largest first, as are the rest. */
	LSK_VEC(struct lsk_culprit) culprits;
	/* The groups of culprits, and of the slow messages that have none. */
	lsk_tail_group_vec findings;
	LSK_VEC(struct lsk_trait) traits;
	LSK_VEC(struct lsk_tail_site) sites;
	struct lsk_fields fields;
	LSK_VEC(struct lsk_tail_stack) stacks;
	struct lsk_map focuses;	       /* By a message's address. */
	const struct lsk_focus *focus; /* The one that is rendered, or NULL for the whole. */
};

static inline double lsk_culprit_ns(const struct lsk_culprit *culprit)
{
	return culprit->victims_ns + (culprit->is_between ? 0 : culprit->own_ns);
}

static inline bool lsk_tail_is_slow(const struct lsk_tail *tail, const struct lsk_message *message)
{
	return message->ticks >= tail->slow_ticks;
}

/* NULL if it has none. */
static inline struct lsk_focus *lsk_tail_focus_find(const struct lsk_tail *tail,
						    const struct lsk_message *message)
{
	return lsk_map_pointer(&tail->focuses, (uintptr_t)message);
}

/* By its index among the messages' stages. NULL if no message passed it. */
static inline struct lsk_tail_stage *lsk_tail_stage_find(const struct lsk_tail *tail, int index)
{
	lsk_vec_for_each(stage, &tail->stages) {
		if (stage->index == index)
			return stage;
	}
	return NULL;
}

#endif
