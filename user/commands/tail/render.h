/* SPDX-License-Identifier: GPL-2.0 */
/* The answers of `lowskid tail` and of `lowskid diff` on messages. */
#ifndef LSK_COMMANDS_TAIL_RENDER_H
#define LSK_COMMANDS_TAIL_RENDER_H

#include "commands/tail/diff.h"
#include "commands/tail/gate.h"
#include "commands/tail/result.h"
#include "render/notes.h"
#include "render/table.h"

/* Each lasts to the end of its block. */
#define LSK_COUNT(count) lsk_count_format((char[LSK_NUMBER_MAX]){ 0 }, count)
#define LSK_TIME(ns)	 lsk_ns_format((char[LSK_NUMBER_MAX]){ 0 }, ns)

enum lsk_tail_table {
	LSK_TAIL_PERCENTILES,
	LSK_TAIL_HISTOGRAM,
	LSK_TAIL_STAGES,
	LSK_TAIL_CAUSES,
	LSK_TAIL_GROUPS,
	LSK_TAIL_SHARED,
	LSK_TAIL_SAMPLES,
	LSK_TAIL_COUNTERS,
	LSK_TAIL_CULPRITS,
	LSK_TAIL_SLOW,
	LSK_TAIL_TABLES
};

/* As --table takes them. */
extern const char *const lsk_tail_table_names[LSK_TAIL_TABLES];

struct lsk_table *lsk_tail_table_new(const struct lsk_tail *tail, enum lsk_tail_table which,
				     enum lsk_output_format format);
struct lsk_table *lsk_culprits_table_new(const struct lsk_tail *tail,
					 const struct lsk_culprit *first, size_t count);
/* The fields that say how far an answer can be trusted. */
void lsk_tail_set_trust(const struct lsk_tail *tail, struct lsk_table *table);

void lsk_tail_print_table(const struct lsk_tail *tail, enum lsk_tail_table which,
			  enum lsk_output_format format, FILE *out);
/* The whole report. */
void lsk_tail_print_text(const struct lsk_tail *tail, FILE *out);
void lsk_tail_print_json(const struct lsk_tail *tail, const struct lsk_tail_gate *gates,
			 size_t nr_gates, FILE *out);
void lsk_tail_print_timeline(const struct lsk_tail *tail, enum lsk_output_format format, FILE *out);
void lsk_tail_print_flame(const struct lsk_tail *tail, unsigned int event, bool folded, FILE *out);
void lsk_diff_print(const lsk_diff_row_vec *rows, const struct lsk_messages *const runs[2],
		    const char *const names[2], bool emulated, enum lsk_output_format format,
		    FILE *out);

void lsk_tail_verdict(const struct lsk_tail *tail, lsk_notes *notes);
/* Of the message of --message. */
void lsk_focus_verdict(const struct lsk_tail *tail, lsk_notes *notes);
/* What this capture cannot tell. */
void lsk_tail_limits(const struct lsk_tail *tail, lsk_notes *notes);
/* What is wrong with the data. */
void lsk_messages_warnings(const struct lsk_messages *messages, lsk_notes *notes);
void lsk_tail_warnings(const struct lsk_tail *tail, lsk_notes *notes);
/* Whether it is met, and why not. Newly allocated. */
char *lsk_gate_format(const struct lsk_tail_gate *gate, const struct lsk_messages *messages);

/* Such as "type is 3". Newly allocated. */
char *lsk_trait_format(const struct lsk_tail *tail, const struct lsk_trait *trait);
/* What to do about it, or "". */
const char *lsk_advice_for(const struct lsk_tail *tail, const struct lsk_diagnosis *diagnosis);

#endif
