// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/causes/evidence.h"

#include "symbols/code/listing.h"

/* Of a function's sampled accesses: those to lines that threads contend for. */
#define SHARED_PART 0.3

struct register_search {
	struct lsk_reader *reader;
	const struct lsk_frame *instruction;
	uint64_t registers[LSK_REGS];
	bool is_found;
};

static bool functions_are_same(const struct lsk_frame *a, const struct lsk_frame *b)
{
	return a->symbol->start == b->symbol->start &&
	       strcmp(a->symbol->object->path, b->symbol->object->path) == 0;
}

static bool instructions_are_same(const struct lsk_frame *a, const struct lsk_frame *b)
{
	return a->address == b->address && functions_are_same(a, b);
}

/* A sample that is not precise lands just after an atomic. */
static bool function_has_atomic(const struct lsk_frame *frame)
{
	struct lsk_listing listing;
	bool found = false;

	if (!lsk_listing_read(&listing, frame->symbol))
		return false;
	lsk_vec_for_each(is, &listing.all) {
		const char *text =
			lsk_frame_instruction(lsk_symbol_frame_at(frame->symbol, is->address));

		found |= text && (g_str_has_prefix(text, "lock ") ||
				  (g_str_has_prefix(text, "xchg ") && strchr(text, '(')));
	}
	lsk_listing_free(&listing);
	return found;
}

bool lsk_finding_wants_accesses(const struct lsk_finding *finding)
{
	if (!finding->node || !finding->instruction)
		return false;
	if (finding->cause == LSK_FOUND_MEMORY || finding->cause == LSK_FOUND_SPECULATION)
		return true;
	return (finding->cause == LSK_FOUND_CORE || finding->cause == LSK_FOUND_INSTRUCTIONS) &&
	       function_has_atomic(finding->instruction);
}

bool lsk_finding_wants_branches(const struct lsk_finding *finding)
{
	return finding->cause == LSK_FOUND_MISPREDICTS && finding->instruction;
}

/* The contended line that its function uses most, if such lines have much of its accesses. */
static const struct lsk_shared_line *line_find(const struct lsk_frame *instruction,
					       const struct lsk_memory *memory)
{
	const struct lsk_shared_line *worst = NULL;
	uint64_t all = 0, shared = 0, most = 0;

	lsk_vec_for_each(row, &memory->groupings.items[0].rows)
		all += functions_are_same((*row)->fields.insn, instruction) ?
			       (*row)->tally.samples :
			       0;
	lsk_vec_for_each(line, &memory->sharing.lines) {
		uint64_t samples = 0;

		lsk_vec_for_each(user, &line->users) {
			if (line->kind && functions_are_same((*user)->fields.insn, instruction))
				samples += (*user)->tally.samples;
		}
		shared += samples;
		if (samples > most) {
			most = samples;
			worst = line;
		}
	}
	return (double)shared >= SHARED_PART * (double)all ? worst : NULL;
}

static void registers_take(void *context, const struct lsk_event *event)
{
	struct register_search *search = context;

	if (search->is_found || !event->sample.registers ||
	    !instructions_are_same(
		    lsk_symbols_frame(search->reader->symbols, event->pid, event->sample.ip),
		    search->instruction))
		return;
	memcpy(search->registers, event->sample.registers, sizeof(search->registers));
	search->is_found = true;
}

/* A stride that the program works out is in a register. */
static void stride_find(struct lsk_finding *finding, struct lsk_reader *reader)
{
	struct register_search search = { reader, .instruction = finding->instruction };

	lsk_reader_visit(reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), registers_take, &search);
	if (search.is_found)
		finding->loop = lsk_loop_traits_read(finding->instruction, search.registers);
}

void lsk_finding_examine_accesses(struct lsk_finding *finding, const struct lsk_memory *memory,
				  struct lsk_reader *reader)
{
	static const enum lsk_finding_cause by_pattern[] = {
		[LSK_PATTERN_UNKNOWN] = LSK_FOUND_MEMORY,
		[LSK_PATTERN_FIXED] = LSK_FOUND_MEMORY,
		[LSK_PATTERN_SEQUENTIAL] = LSK_FOUND_STREAMING,
		[LSK_PATTERN_STRIDED] = LSK_FOUND_STRIDE,
		[LSK_PATTERN_CHASING] = LSK_FOUND_CHASING,
	};

	finding->line = memory ? line_find(finding->instruction, memory) : NULL;
	if (finding->line) {
		finding->cause = finding->line->kind == LSK_SHARING_FALSE ?
					 LSK_FOUND_FALSE_SHARING :
					 LSK_FOUND_TRUE_SHARING;
		return;
	}
	if (finding->cause != LSK_FOUND_MEMORY)
		return;
	if (reader && finding->loop.instructions && finding->loop.pattern == LSK_PATTERN_UNKNOWN)
		stride_find(finding, reader);
	finding->cause = by_pattern[finding->loop.pattern];
	/* Loads in order that hit L1 wait for something else, such as a store. */
	if (finding->cause == LSK_FOUND_STREAMING &&
	    strstr(finding->node->source->name, "L1_Bound"))
		finding->cause = LSK_FOUND_MEMORY;
}

void lsk_finding_examine_branches(struct lsk_finding *finding, const struct lsk_edges *edges)
{
	struct lsk_instruction branch;

	lsk_vec_for_each(item, &edges->mispredicted) {
		if (!instructions_are_same(item->branch, finding->instruction) ||
		    !lsk_frame_decode(item->branch, &branch))
			continue;
		finding->has_branch_records = true;
		finding->is_indirect = branch.control != LSK_CONTROL_CONDITIONAL;
		finding->taken_percent = item->taken_percent;
		finding->mispredict_percent = lsk_branch_tally_mispredict_percent(&item->tally);
	}
}
