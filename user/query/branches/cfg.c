// SPDX-License-Identifier: GPL-2.0
#include "query/branches/cfg.h"

#include <math.h>

#define NOWHERE SIZE_MAX
/* Calls must exceed returns by this many standard deviations to count as not returning. */
#define MISSING_RETURNS_SIGMAS 5

struct amount {
	double weight;
	uint64_t count;
};

/* What was measured at one instruction. */
struct measurement {
	struct amount onward;  /* To the next instruction, also by way of a call. */
	struct amount entered; /* From beyond the function, but for the returns of its calls. */
	struct amount left;    /* To beyond it, calls included. */
	bool leader;
	bool recursive;
	uint32_t exit; /* Its arc to the outside, counted from 1. */
};

struct builder {
	struct lsk_cfg *cfg;
	const struct lsk_function_edges *function;
	const struct lsk_branches *branches;
	const struct lsk_instruction *code;
	size_t count;
	struct measurement *measured;
	uint32_t *edge_arcs; /* For each leaving edge that stays inside, counted from 1. */
};

static void amount_add(struct amount *amount, double weight, uint64_t count)
{
	amount->weight += weight;
	amount->count += count;
}

static size_t index_of(const struct builder *builder, uint64_t address)
{
	const struct lsk_instruction *found = lsk_listing_find(&builder->cfg->listing, address);

	return found ? (size_t)(found - builder->code) : NOWHERE;
}

static size_t frame_index(const struct builder *builder, const struct lsk_frame *frame)
{
	return frame->symbol == builder->cfg->symbol ? index_of(builder, frame->address) : NOWHERE;
}

static bool control_is_jump(enum lsk_control control)
{
	return control == LSK_CONTROL_CONDITIONAL || control == LSK_CONTROL_JUMP;
}

static bool control_goes_on(enum lsk_control control)
{
	return control != LSK_CONTROL_JUMP && control != LSK_CONTROL_RETURN &&
	       control != LSK_CONTROL_TRAP;
}

static bool instruction_can_take(const struct lsk_instruction *instruction,
				 const struct lsk_edge *edge)
{
	if (instruction->control == LSK_CONTROL_NONE ||
	    instruction->control == LSK_CONTROL_SYSTEM ||
	    lsk_branch_enters_kernel(edge->from, edge->to))
		return false;
	return !instruction->target || instruction->target == edge->to->address;
}

/* The instruction that took @edge, unless that was an interrupt or does not fit the code. */
static size_t edge_source(const struct builder *builder, const struct lsk_edge *edge)
{
	size_t from = frame_index(builder, edge->from);

	return from != NOWHERE && instruction_can_take(&builder->code[from], edge) ? from : NOWHERE;
}

static bool edge_stays_inside(const struct builder *builder, const struct lsk_edge *edge)
{
	size_t from = edge_source(builder, edge);

	return from != NOWHERE && control_is_jump(builder->code[from].control) &&
	       frame_index(builder, edge->to) != NOWHERE;
}

static void run_measure(struct builder *builder, const struct lsk_branch_run *run)
{
	bool from_before = run->start->address < builder->cfg->symbol->start;
	size_t first = from_before ? 0 : frame_index(builder, run->start);

	if (from_before)
		amount_add(&builder->measured[0].entered, run->range_weight, run->tally.count);
	for (size_t i = first; i < builder->count && builder->code[i].address < run->from->address;
	     i++)
		amount_add(&builder->measured[i].onward, run->range_weight, run->tally.count);
}

static void arrival_measure(struct builder *builder, const struct lsk_edge *edge)
{
	size_t to = frame_index(builder, edge->to);
	enum lsk_control before = to && to != NOWHERE ? builder->code[to - 1].control : 0;
	struct lsk_instruction source;
	bool resumes;

	if (to == NOWHERE || edge_stays_inside(builder, edge))
		return;
	if (lsk_branch_enters_kernel(edge->to, edge->from)) {
		/* After an interrupt the flow is where it was, and so are runs that ignore the kernel. */
		if (before != LSK_CONTROL_SYSTEM ||
		    !(builder->branches->description->branches & LSK_BRANCH_KERNEL))
			return;
		resumes = true;
	} else {
		resumes = before == LSK_CONTROL_CALL && (!lsk_frame_decode(edge->from, &source) ||
							 !control_is_jump(source.control));
	}
	amount_add(resumes ? &builder->measured[to - 1].onward : &builder->measured[to].entered,
		   edge->weight, edge->tally.count);
	builder->measured[to].leader |= !resumes;
}

static void departure_measure(struct builder *builder, const struct lsk_edge *edge)
{
	size_t from = edge_source(builder, edge);

	if (from == NOWHERE)
		return;
	lsk_branch_tally_add(&builder->cfg->steps[from].tally, &edge->tally);
	if (edge_stays_inside(builder, edge)) {
		builder->measured[frame_index(builder, edge->to)].leader = true;
		return;
	}
	amount_add(&builder->measured[from].left, edge->weight, edge->tally.count);
	builder->measured[from].recursive |= edge->to->symbol == edge->from->symbol;
}

/*
 * Whether a call is left by exceptions or a longjmp. Only samples on taken branches see calls and
 * returns alike, and a recursion's come in bursts.
 */
static bool call_skips_return(const struct builder *builder, size_t i)
{
	const struct measurement *at = &builder->measured[i];
	double calls = at->left.count, returns = at->onward.count;

	return builder->code[i].control == LSK_CONTROL_CALL &&
	       at->left.weight > at->onward.weight &&
	       calls - returns > MISSING_RETURNS_SIGMAS * sqrt(calls + returns) &&
	       (!returns || (builder->branches->basis >= LSK_BASIS_TAKEN && !at->recursive));
}

static void blocks_cut(struct builder *builder)
{
	struct lsk_cfg *cfg = builder->cfg;
	bool ended = true;

	for (size_t i = 0; i < builder->count; i++) {
		size_t target = index_of(builder, builder->code[i].target);

		if (control_is_jump(builder->code[i].control) && target != NOWHERE)
			builder->measured[target].leader = true;
	}
	lsk_vec_push(&cfg->blocks, (struct lsk_cfg_block){ 0 });
	for (size_t i = 0; i < builder->count; i++) {
		enum lsk_control control = builder->code[i].control;

		if (ended || builder->measured[i].leader)
			lsk_vec_push(&cfg->blocks, (struct lsk_cfg_block){ .first = i });
		cfg->steps[i].block = cfg->blocks.count - 1;
		cfg->blocks.items[cfg->blocks.count - 1].count++;
		ended = control_is_jump(control) || !control_goes_on(control) ||
			call_skips_return(builder, i);
	}
}

/* Returns its number, counted from 1. */
static uint32_t arc_add(struct lsk_cfg *cfg, uint32_t from, uint32_t to, struct amount amount)
{
	lsk_vec_push(
		&cfg->arcs,
		(struct lsk_arc){ from, to, amount.count,
				  .measured = llround(fmin(amount.weight, LSK_ARC_MEASURED_MAX)) });
	return cfg->arcs.count;
}

static void fall_throughs_add(struct builder *builder)
{
	struct lsk_cfg *cfg = builder->cfg;

	for (uint32_t block = 1; block + 1 < cfg->blocks.count; block++) {
		size_t last = lsk_cfg_block_last(cfg, block);

		if (control_goes_on(builder->code[last].control))
			arc_add(cfg, block, block + 1, builder->measured[last].onward);
	}
	cfg->nr_fall_throughs = cfg->arcs.count;
}

static void jumps_add(struct builder *builder)
{
	struct lsk_cfg *cfg = builder->cfg;

	for (size_t i = 0; i < builder->function->leaving.count; i++) {
		const struct lsk_edge *edge = builder->function->leaving.items[i];

		if (edge_stays_inside(builder, edge))
			builder->edge_arcs[i] =
				arc_add(cfg, cfg->steps[frame_index(builder, edge->from)].block,
					cfg->steps[frame_index(builder, edge->to)].block,
					(struct amount){ edge->weight, edge->tally.count });
	}
}

/* Adds a block's remaining arcs, whether or not they were recorded. */
static void block_connect(struct builder *builder, uint32_t block)
{
	struct lsk_cfg *cfg = builder->cfg;
	size_t first = cfg->blocks.items[block].first, last = lsk_cfg_block_last(cfg, block);
	const struct lsk_instruction *end = &builder->code[last];
	size_t target = index_of(builder, end->target);
	struct measurement *at = &builder->measured[last];

	if (!first || builder->measured[first].entered.count)
		arc_add(cfg, LSK_CFG_OUTSIDE, block, builder->measured[first].entered);

	if (control_is_jump(end->control) && target != NOWHERE) {
		if (!cfg->steps[last].tally.count)
			arc_add(cfg, block, cfg->steps[target].block, (struct amount){ 0 });
	} else if (control_is_jump(end->control) || !control_goes_on(end->control)) {
		at->exit = arc_add(cfg, block, LSK_CFG_OUTSIDE, at->left);
	} else if (call_skips_return(builder, last)) {
		arc_add(cfg, block, LSK_CFG_OUTSIDE,
			(struct amount){ at->left.weight - at->onward.weight,
					 at->left.count - at->onward.count });
	}
	if (last + 1 == builder->count && control_goes_on(end->control) &&
	    !call_skips_return(builder, last))
		arc_add(cfg, block, LSK_CFG_OUTSIDE,
			end->control == LSK_CONTROL_CALL ? at->left : at->onward);
}

/* The targets of a call or an exit share its flow in proportion to their records. */
static double departure_flow(const struct builder *builder, const struct lsk_edge *edge,
			     size_t from)
{
	const struct lsk_cfg *cfg = builder->cfg;
	const struct measurement *at = &builder->measured[from];
	int64_t flow = at->exit ? cfg->arcs.items[at->exit - 1].flow :
				  cfg->blocks.items[cfg->steps[from].block].executions;

	return at->left.weight > 0 ? flow * edge->weight / at->left.weight : 0;
}

static void flows_store(struct builder *builder)
{
	struct lsk_cfg *cfg = builder->cfg;

	lsk_vec_for_each(arc, &cfg->arcs)
		cfg->blocks.items[arc->to].executions += arc->flow;
	for (size_t i = 0; i < builder->function->leaving.count; i++) {
		struct lsk_edge *edge = builder->function->leaving.items[i];
		size_t from = edge_source(builder, edge);

		if (from == NOWHERE)
			continue;
		if (builder->edge_arcs[i])
			edge->executions = cfg->arcs.items[builder->edge_arcs[i] - 1].flow;
		else
			edge->executions = departure_flow(builder, edge, from);
		cfg->steps[from].taken += edge->executions;
	}
	for (size_t i = 0; i < builder->count; i++) {
		const struct lsk_cfg_step *step = &cfg->steps[i];

		if (step->tally.timed)
			cfg->blocks.items[step->block].cycles +=
				step->taken * step->tally.cycles / step->tally.timed;
	}
}

bool lsk_cfg_build(struct lsk_cfg *cfg, const struct lsk_function_edges *function,
		   const struct lsk_branches *branches)
{
	struct builder builder = { .cfg = cfg, .function = function, .branches = branches };

	*cfg = (struct lsk_cfg){ .symbol = function->symbol };
	if (!lsk_branches_are_complete(branches->description) ||
	    !lsk_listing_read(&cfg->listing, function->symbol))
		return false;
	builder.code = cfg->listing.all.items;
	builder.count = cfg->listing.all.count;
	builder.measured = lsk_alloc_array(builder.count, sizeof(*builder.measured));
	builder.edge_arcs = lsk_alloc_array(function->leaving.count, sizeof(*builder.edge_arcs));
	cfg->steps = lsk_alloc_array(builder.count, sizeof(*cfg->steps));

	lsk_vec_for_each(run, &function->runs)
		run_measure(&builder, *run);
	lsk_vec_for_each(edge, &function->arriving)
		arrival_measure(&builder, *edge);
	lsk_vec_for_each(edge, &function->leaving)
		departure_measure(&builder, *edge);

	blocks_cut(&builder);
	fall_throughs_add(&builder);
	jumps_add(&builder);
	for (uint32_t block = 1; block < cfg->blocks.count; block++)
		block_connect(&builder, block);
	lsk_arcs_balance(cfg->arcs.items, cfg->arcs.count, cfg->blocks.count,
			 llround(branches->unit));
	flows_store(&builder);

	free(builder.edge_arcs);
	free(builder.measured);
	return true;
}

void lsk_cfg_free(struct lsk_cfg *cfg)
{
	lsk_listing_free(&cfg->listing);
	lsk_vec_free(&cfg->blocks);
	lsk_vec_free(&cfg->arcs);
	free(cfg->steps);
}

const struct lsk_frame *lsk_cfg_frame(const struct lsk_cfg *cfg, size_t instruction)
{
	return lsk_symbol_frame_at(cfg->symbol, cfg->listing.all.items[instruction].address);
}

double lsk_cfg_taken_percent(const struct lsk_cfg *cfg, size_t instruction)
{
	const struct lsk_cfg_step *step = &cfg->steps[instruction];
	int64_t executions = cfg->blocks.items[step->block].executions;

	if (cfg->listing.all.items[instruction].control != LSK_CONTROL_CONDITIONAL || !executions)
		return NAN;
	return 100 * step->taken / executions;
}
