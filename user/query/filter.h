/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which part of a capture to look at. A reader's filter takes samples out of its runs.
 * Every other event passes, since what is kept cannot be understood without them.
 */
#ifndef LSK_QUERY_FILTER_H
#define LSK_QUERY_FILTER_H

#include "base/containers/map.h"
#include "base/cpuset.h"
#include "symbols/symbols.h"

enum lsk_filter_list {
	LSK_FILTER_COMMS,
	LSK_FILTER_DSOS,
	LSK_FILTER_SYMBOLS, /* The sampled function. */
	LSK_FILTER_UNDER,   /* Any function of the stack. */
	LSK_FILTER_HIDE,    /* The sampled function, whose samples are waiting and not work. */
	LSK_FILTER_LISTS
};

enum lsk_verdict {
	LSK_KEPT,
	LSK_LEFT_OUT,
	LSK_HIDDEN, /* It would be kept but for LSK_FILTER_HIDE. */
	LSK_VERDICTS
};

/* All zeroes keeps everything, and so does each part that is empty. */
struct lsk_filter {
	struct lsk_symbols *symbols;
	char *text; /* The options that made it, or NULL if it is empty. */

	uint64_t from; /* In the file's ticks. Both ends are inside. */
	uint64_t until;
	bool by_cpu;
	struct lsk_cpuset cpus;
	struct lsk_map pids;
	struct lsk_map tids;
	/* Only those of functions are ever settled, so the others are whole names. */
	LSK_VEC(struct lsk_name_search) names[LSK_FILTER_LISTS];
	bool is_settled;
	/* The caller asks lsk_filter_judge_frame() itself, so samples are not chosen by their code. */
	bool own_code;

	uint64_t samples[LSK_VERDICTS]; /* In the last run that read samples. */
	unsigned int searched;	      /* A bit for each list that has been compared with a name. */
	LSK_VEC(uint8_t) frame_lists; /* By a frame's id. */
};

void lsk_filter_free(struct lsk_filter *filter);

/*
 * A name stands for the functions that have it as a part only if none has it whole, so the input
 * has to be looked through first. The first of these returns whether that must go on.
 */
bool lsk_filter_see_stack(struct lsk_filter *filter, const struct lsk_stack *stack);
void lsk_filter_see_name(struct lsk_filter *filter, const char *text);
bool lsk_filter_needs_settling(const struct lsk_filter *filter);
/* It may be called again, once more functions are known. */
void lsk_filter_settle(struct lsk_filter *filter);

/* The functions below take a NULL filter, which keeps everything. */

/* Whether it chooses by the names of threads or code, and so needs the symbols. */
bool lsk_filter_has_names(const struct lsk_filter *filter);
/* Clips an interval to the time range. Returns whether any of it is left. */
bool lsk_filter_clip(const struct lsk_filter *filter, uint64_t *start, uint64_t *end);
bool lsk_filter_has_process(const struct lsk_filter *filter, uint32_t pid);
/* By its CPU, its ids and its name. */
bool lsk_filter_has_thread(struct lsk_filter *filter, int cpu, uint32_t pid, uint32_t tid);
/* By that and its time. */
bool lsk_filter_has_event(struct lsk_filter *filter, const struct lsk_event *event);
/* By that and its code. It counts the verdict in @samples. */
bool lsk_filter_keeps_sample(struct lsk_filter *filter, const struct lsk_event *event);
/* By its object and its function. */
enum lsk_verdict lsk_filter_judge_frame(struct lsk_filter *filter, const struct lsk_frame *frame);
/* For a wait, which is in no one function: any frame of @stack, which may be NULL, can match. */
enum lsk_verdict lsk_filter_judge_wait(struct lsk_filter *filter, const struct lsk_stack *stack);
/* For a stack of which only the functions' names are known. The sampled one is last. */
enum lsk_verdict lsk_filter_judge_names(struct lsk_filter *filter, const char *const *names,
					size_t depth);

#endif
