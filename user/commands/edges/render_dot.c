// SPDX-License-Identifier: GPL-2.0
#include "commands/edges/render_dot.h"

#include <inttypes.h>

#include "base/text.h"
#include "render/estimate.h"
#include "render/prose.h"
#include "render/trust.h"
#include "symbols/own.h"

/* A longer block shows its first and last instructions. */
#define BLOCK_LINES_MAX 24

struct drawing {
	const struct lsk_cfg *cfg;
	const struct lsk_branches *branches;
	double hottest;
	FILE *out;
};

/* Inside a quoted label, where Graphviz reads escapes and HTML's entities. */
static void text_print(FILE *out, const char *text)
{
	g_autofree char *clean = lsk_text_clean(text);

	for (const char *at = clean; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		if (*at == '&')
			fputs("&amp;", out);
		else
			fputc(*at, out);
	}
}

static void flow_print(const struct drawing *drawing, int64_t flow)
{
	char number[LSK_NUMBER_MAX];

	if (drawing->branches->basis)
		fputs(lsk_count_format(number, flow), drawing->out);
	else
		fprintf(drawing->out, "%.1f%%", 100 * flow / drawing->hottest);
}

static void block_print(const struct drawing *drawing, uint32_t index)
{
	const struct lsk_cfg_block *block = &drawing->cfg->blocks.items[index];
	const struct lsk_frame *first = lsk_cfg_frame(drawing->cfg, block->first);
	FILE *out = drawing->out;

	fprintf(out, "  b%" PRIu32 " [fillcolor=\"0.05 %.2f 1\", label=\"0x%" PRIx64 "  ", index,
		0.6 * block->executions / drawing->hottest, first->address);
	flow_print(drawing, block->executions);
	fputs("  ", out);
	text_print(out, lsk_frame_srcline(first).line ?: "");
	fputs("\\l", out);
	for (size_t i = 0; i < block->count; i++) {
		g_autofree char *text = NULL;

		if (i == BLOCK_LINES_MAX / 2 && block->count > BLOCK_LINES_MAX + 1) {
			fprintf(out, "  ... %zu more\\l", block->count - BLOCK_LINES_MAX);
			i = block->count - BLOCK_LINES_MAX / 2;
		}
		text = lsk_frame_describe(lsk_cfg_frame(drawing->cfg, block->first + i),
					  LSK_SYNTAX_ATT);
		fputs("  ", out);
		text_print(out, text);
		fputs("\\l", out);
	}
	fputs("\"];\n", out);
}

static void node_print(FILE *out, uint32_t block, const char *outside)
{
	if (block == LSK_CFG_OUTSIDE)
		fputs(outside, out);
	else
		fprintf(out, "b%" PRIu32, block);
}

static void arc_print(const struct drawing *drawing, size_t index)
{
	const struct lsk_arc *arc = &drawing->cfg->arcs.items[index];
	bool falls = index < drawing->cfg->nr_fall_throughs;
	FILE *out = drawing->out;

	fputs("  ", out);
	node_print(out, arc->from, "entry");
	fputs(" -> ", out);
	node_print(out, arc->to, "exit");
	fputs(" [label=\"", out);
	flow_print(drawing, arc->flow);
	fprintf(out, "\", penwidth=%.1f, color=%s, style=%s];\n",
		1 + 4 * arc->flow / drawing->hottest, falls ? "gray50" : "blue3",
		arc->recorded ? "solid" : "dashed");
}

static void caption_print(const struct drawing *drawing)
{
	const struct lsk_branches *branches = drawing->branches;
	FILE *out = drawing->out;

	fputs("  label=\"", out);
	text_print(out, drawing->cfg->symbol->name);
	fputs(" in ", out);
	text_print(out, drawing->cfg->symbol->object->name);
	if (!branches->basis)
		fputs("\\lShares of the hottest block, biased by the sampled event.", out);
	else if (branches->basis == LSK_BASIS_TRACE)
		fputs("\\lExecutions, counted in a trace.", out);
	else if (branches->basis == LSK_BASIS_TAKEN)
		fputs("\\lEstimated executions, from samples on taken branches.", out);
	else
		fprintf(out, "\\lApproximate executions, from samples on %s.",
			lsk_basis_names[branches->basis]);
	fputs("\\lBlue is taken, grey falls through, and dashed was inferred.\\l", out);
	if (branches->description->emulated)
		fputs(LSK_PROSE_EMULATED "\\l", out);
	fputs("\";\n", out);
}

void lsk_dot_print(const struct lsk_cfg *cfg, const struct lsk_branches *branches, FILE *out)
{
	struct drawing drawing = { cfg, branches, 1, out };

	for (uint32_t block = 1; block < cfg->blocks.count; block++)
		drawing.hottest = LSK_MAX(drawing.hottest, cfg->blocks.items[block].executions);

	lsk_trust_warn(&branches->profile);
	lsk_estimate_warn(branches);
	fputs("digraph flow {\n  labelloc=t; labeljust=l; fontname=monospace;\n", out);
	caption_print(&drawing);
	fputs("  edge [fontname=monospace, fontsize=10];\n"
	      "  node [fontname=monospace, fontsize=10];\n",
	      out);
	if (cfg->blocks.items[LSK_CFG_OUTSIDE].executions)
		fputs("  entry; exit;\n", out);
	fputs("  node [shape=box, style=filled];\n", out);
	for (uint32_t block = 1; block < cfg->blocks.count; block++) {
		if (cfg->blocks.items[block].executions)
			block_print(&drawing, block);
	}
	for (size_t i = 0; i < cfg->arcs.count; i++) {
		if (cfg->arcs.items[i].flow)
			arc_print(&drawing, i);
	}
	fputs("}\n", out);
}
