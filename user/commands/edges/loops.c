// SPDX-License-Identifier: GPL-2.0
/*
 * A loop is a strongly connected part of the graph, and the loops inside it are those that remain
 * without the arcs into its header. That also finds loops that can be entered in several places.
 */
#include "commands/edges/loops.h"

#include <math.h>

#define DEPTH_MAX 32
/* With fewer recorded entries and exits, a trip count could be off by half. */
#define CROSSINGS_MIN 20

struct vertex {
	uint32_t region; /* The innermost component that it is known to be in. */
	uint32_t visited_in;
	uint32_t next_end;
	bool header;
};

typedef LSK_VEC(uint32_t) block_vec;

struct finder {
	const struct lsk_cfg *cfg;
	struct lsk_loops *loops;
	struct lsk_adjacency adjacency;
	struct vertex *vertices;
	uint32_t last_region;
	uint32_t last_walk;
};

/* Depth first inside @region, with or against the arcs. Adds each block as it is finished. */
static void blocks_walk(struct finder *finder, uint32_t root, uint32_t region, bool against,
			block_vec *finished)
{
	struct vertex *vertices = finder->vertices;
	block_vec path = { 0 };

	for (uint32_t next = root;;) {
		uint32_t at, end;
		const struct lsk_arc *arc;

		if (next && vertices[next].region == region &&
		    vertices[next].visited_in != finder->last_walk) {
			vertices[next].visited_in = finder->last_walk;
			vertices[next].next_end = finder->adjacency.first[next];
			lsk_vec_push(&path, next);
		}
		if (!path.count)
			break;
		next = LSK_CFG_OUTSIDE;
		at = path.items[path.count - 1];
		if (vertices[at].next_end == finder->adjacency.first[at + 1]) {
			lsk_vec_push(finished, at);
			path.count--;
			continue;
		}
		end = finder->adjacency.ends[vertices[at].next_end++];
		arc = &finder->cfg->arcs.items[end / 2];
		if ((end & 1) == against && !vertices[arc->to].header)
			next = against ? arc->from : arc->to;
	}
	lsk_vec_free(&path);
}

/* What arrives at a block from beyond its region and from inside it. */
struct inflow {
	int64_t entering;
	int64_t internal;
	uint64_t crossings;	   /* Recorded, in either direction. */
	uint64_t internal_records; /* Recorded. */
	bool is_entry;
};

static struct inflow inflow_sum(const struct finder *finder, uint32_t block)
{
	const struct lsk_adjacency *adjacency = &finder->adjacency;
	struct inflow inflow = { 0 };

	for (uint32_t i = adjacency->first[block]; i < adjacency->first[block + 1]; i++) {
		const struct lsk_arc *arc = &finder->cfg->arcs.items[adjacency->ends[i] / 2];
		bool arrives = adjacency->ends[i] & 1;

		if (finder->vertices[arc->from].region != finder->vertices[arc->to].region) {
			inflow.crossings += arc->recorded;
			inflow.entering += arrives ? arc->flow : 0;
			inflow.is_entry |= arrives;
		} else if (arrives && !finder->vertices[block].header) {
			inflow.internal += arc->flow;
			inflow.internal_records += arc->recorded;
		}
	}
	return inflow;
}

/* Where most flow enters or, if none was seen to, the busiest block where it could. */
static uint32_t header_choose(const struct finder *finder, const block_vec *component)
{
	uint32_t header = component->items[0];
	struct inflow best = inflow_sum(finder, header);

	lsk_vec_for_each(block, component) {
		struct inflow inflow = inflow_sum(finder, *block);
		int order = LSK_COMPARE(inflow.entering, best.entering)		?:
				    LSK_COMPARE(inflow.is_entry, best.is_entry) ?:
				    LSK_COMPARE(inflow.internal, best.internal);

		if (order > 0) {
			header = *block;
			best = inflow;
		}
	}
	return header;
}

/* Returns whether there is any flow inside it. */
static bool loop_add(struct finder *finder, const block_vec *component, unsigned int depth)
{
	uint32_t header = header_choose(finder, component);
	struct inflow top = inflow_sum(finder, header);
	struct lsk_loop loop = { .depth = depth };
	uint64_t crossings = 0;
	bool iterates = false;
	double cycles = 0;

	lsk_vec_for_each(index, component) {
		const struct lsk_cfg_block *block = &finder->cfg->blocks.items[*index];
		struct inflow inflow = inflow_sum(finder, *index);

		loop.entries += inflow.entering;
		loop.instructions += (double)block->executions * block->count;
		cycles += block->cycles;
		crossings += inflow.crossings;
		iterates |= inflow.internal > 0;
	}
	if (top.internal && top.internal_records) {
		loop.header = lsk_cfg_frame(finder->cfg, finder->cfg->blocks.items[header].first);
		loop.iterations = loop.entries + top.internal;
		loop.trips = crossings >= CROSSINGS_MIN ? loop.iterations / loop.entries : NAN;
		loop.instructions_per_iteration = loop.instructions / loop.iterations;
		loop.cycles_per_iteration = cycles > 0 ? cycles / loop.iterations : NAN;
		lsk_vec_push(&finder->loops->all, loop);
	}
	finder->vertices[header].header = true;
	return iterates;
}

/* Kosaraju's method: a walk against the arcs, from the last block finished, is one component. */
static void region_split(struct finder *finder, const block_vec *blocks, unsigned int depth)
{
	uint32_t region = finder->vertices[blocks->items[0]].region;
	block_vec order = { 0 }, component = { 0 };

	finder->last_walk++;
	lsk_vec_for_each(block, blocks)
		blocks_walk(finder, *block, region, false, &order);
	for (size_t i = order.count; i--;) {
		component.count = 0;
		finder->last_walk++;
		blocks_walk(finder, order.items[i], region, true, &component);
		if (!component.count)
			continue;
		finder->last_region++;
		lsk_vec_for_each(block, &component)
			finder->vertices[*block].region = finder->last_region;
		if (loop_add(finder, &component, depth) && depth < DEPTH_MAX)
			region_split(finder, &component, depth + 1);
	}
	lsk_vec_free(&component);
	lsk_vec_free(&order);
}

void lsk_loops_find(struct lsk_loops *loops, const struct lsk_cfg *cfg)
{
	struct finder finder = {
		.cfg = cfg,
		.loops = loops,
		.vertices = lsk_alloc_array(cfg->blocks.count, sizeof(*finder.vertices)),
	};
	block_vec blocks = { 0 };

	lsk_adjacency_build(&finder.adjacency, cfg->arcs.items, cfg->arcs.count, cfg->blocks.count);
	for (uint32_t block = 1; block < cfg->blocks.count; block++)
		lsk_vec_push(&blocks, block);
	if (blocks.count)
		region_split(&finder, &blocks, 1);
	lsk_vec_free(&blocks);
	lsk_adjacency_free(&finder.adjacency);
	free(finder.vertices);
}
