// SPDX-License-Identifier: GPL-2.0
#include "commands/export/render_feedback.h"

#include <inttypes.h>

/* Stands for the code of every other file. No program has any here. */
#define ELSEWHERE 1

static uint64_t address_in(const struct lsk_object *program, const struct lsk_frame *frame)
{
	return frame->symbol->object == program ? frame->address : ELSEWHERE;
}

/* To an optimiser, an interrupt is no branch. */
static bool branch_is_wanted(const struct lsk_frame *from, const struct lsk_frame *to)
{
	return !from->symbol->object->kernel && !to->symbol->object->kernel;
}

static void bolt_address_print(FILE *out, uint64_t address)
{
	if (address == ELSEWHERE)
		fputs(" X:0", out);
	else
		fprintf(out, " %" PRIx64, address);
}

/* BOLT adds up the lines that repeat. */
void lsk_bolt_print(const struct lsk_branches *branches, const struct lsk_object *program,
		    FILE *out)
{
	lsk_vec_for_each(run, &branches->runs) {
		uint64_t from = address_in(program, run->from), to = address_in(program, run->to);

		if (!branch_is_wanted(run->from, run->to) || (from == ELSEWHERE && to == ELSEWHERE))
			continue;
		fputc('B', out);
		bolt_address_print(out, from);
		bolt_address_print(out, to);
		fprintf(out, " %" PRIu64 " %" PRIu64 "\n", run->tally.count,
			run->tally.mispredicts);
		if (from != ELSEWHERE && run->range.verdict == LSK_RANGE_FITS)
			fprintf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", run->start->address,
				from, run->tally.count);
	}
}

struct profgen {
	struct lsk_symbols *symbols;
	const struct lsk_object *program;
	FILE *out;
};

static void sample_print(void *context, const struct lsk_event *event)
{
	const struct profgen *profgen = context;
	const struct lsk_object *program = profgen->program;
	struct lsk_symbols *symbols = profgen->symbols;
	FILE *out = profgen->out;
	const struct lsk_sample *sample = &event->sample;
	LSK_VEC(struct lsk_branch) kept = { 0 };
	bool inside = false;

	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct lsk_branch *branch = &sample->branches[i];
		const struct lsk_frame *from = lsk_symbols_frame(symbols, event->pid, branch->from);
		const struct lsk_frame *to = lsk_symbols_frame(symbols, event->pid, branch->to);

		if (!branch_is_wanted(from, to))
			continue;
		inside |= from->symbol->object == program;
		lsk_vec_push(&kept,
			     (struct lsk_branch){ address_in(program, lsk_branch_source(from, to)),
						  address_in(program, to), branch->info });
	}
	if (inside) {
		fprintf(out, "%16" PRIx64,
			address_in(program, lsk_symbols_frame(symbols, event->pid, sample->ip)));
		lsk_vec_for_each(branch, &kept)
			fprintf(out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/-/-/%u",
				(uint64_t)branch->from, (uint64_t)branch->to,
				branch->info & LSK_BRANCH_INFO_MISPREDICT ? 'M' : 'P',
				(unsigned int)(branch->info & LSK_BRANCH_INFO_CYCLES));
		fputc('\n', out);
	}
	lsk_vec_free(&kept);
}

void lsk_profgen_print(struct lsk_reader *reader, const struct lsk_object *program, FILE *out)
{
	struct profgen profgen = { reader->symbols, program, out };

	lsk_reader_visit(reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), sample_print, &profgen);
}
