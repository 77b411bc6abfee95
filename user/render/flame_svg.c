// SPDX-License-Identifier: GPL-2.0
/* The picture is complete as drawn. The script only adds zoom and search. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "query/stacks/flame_layout.h"
#include "render/assets/assets.h"
#include "render/flame.h"
#include "render/markup.h"
#include "render/table.h"

#define WIDTH	    1200
#define MARGIN	    10
#define ROW	    17
#define HEAD	    40
#define FOOT	    30
#define GLYPH_WIDTH 7.25 /* Of 12px monospace. */
#define SPAN	    (WIDTH - 2 * MARGIN)
#define LINE_CHARS  ((size_t)(SPAN / GLYPH_WIDTH))

struct picture {
	FILE *out;
	const struct lsk_flame_style *style;
	const struct lsk_flame_node *nodes;
	uint64_t total;
	double baseline_scale;
	double largest_change;
	unsigned int floor; /* Where the root's row starts. */
};

static uint64_t node_weight(const struct lsk_flame_node *node)
{
	return node->load.weights[LSK_SIDE_MAIN];
}

static double node_change(const struct picture *picture, const struct lsk_flame_node *node)
{
	return node_weight(node) - picture->baseline_scale * node->load.weights[LSK_SIDE_BASELINE];
}

static const struct lsk_share_change *node_judged(const struct picture *picture,
						  const struct lsk_flame_node *node)
{
	return picture->style->changes ? &picture->style->changes[node - picture->nodes] : NULL;
}

static bool change_is_significant(const struct picture *picture,
				  const struct lsk_share_change *judged)
{
	return picture->style->events_per_weight ? judged->count_significant : judged->significant;
}

/* In percent of the picture's width. */
static double change_noise(const struct picture *picture, const struct lsk_share_change *judged)
{
	double events = picture->style->events_per_weight * (double)picture->total;

	return events ? 100 * judged->count_noise / events : judged->noise;
}

static void change_colour_print(const struct picture *picture, const struct lsk_flame_node *node)
{
	const struct lsk_share_change *judged = node_judged(picture, node);
	double change =
		judged && !change_is_significant(picture, judged) ? 0 : node_change(picture, node);
	/* What stands out from noise must also stand out from the grey. */
	int palest = judged && change_is_significant(picture, judged) ? 205 : 235;
	int pale =
		palest - (int)((palest - 100) * fabs(change) / fmax(picture->largest_change, 1e-9));

	fprintf(picture->out, "#%02x%02x%02x", change > 0 ? 240 : pale, pale,
		change < 0 ? 240 : pale);
}

/* A name has the same shade in every graph. */
static void colour_print(const struct picture *picture, const struct lsk_flame_node *node)
{
	uint64_t hash = 0;
	int shade;

	if (picture->style->baseline) {
		change_colour_print(picture, node);
		return;
	}
	for (const char *at = node->name; *at; at++)
		hash = lsk_hash_u64(hash ^ (unsigned char)*at);
	shade = hash % 64;
	if (node->kind == LSK_FLAME_USER)
		fprintf(picture->out, "#%02x%02x%02x", 250, 145 + shade * 5 / 4, 80 + shade / 2);
	else if (node->kind == LSK_FLAME_INLINED)
		fprintf(picture->out, "#%02x%02x%02x", 250, 215 + shade / 3, 130 + shade / 2);
	else if (node->kind == LSK_FLAME_KERNEL)
		fprintf(picture->out, "#%02x%02x%02x", 110 + shade, 180 + shade / 2, 225);
	else
		fputs("#d4d4d4", picture->out);
}

static void tooltip_print(const struct picture *picture, const struct lsk_flame_node *node)
{
	const struct lsk_share_change *judged = node_judged(picture, node);
	char number[LSK_NUMBER_MAX];
	FILE *out = picture->out;

	fputs("<title>", out);
	lsk_markup_print_cut(out, node->name, LSK_FLAME_NAME_MAX);
	fprintf(out, " (%s%s ", node->kind == LSK_FLAME_INLINED ? "inlined; " : "",
		lsk_count_format(number, node_weight(node)));
	lsk_markup_print_cut(out, picture->style->unit ?: "samples", SIZE_MAX);
	fprintf(out, ", %.2f%%", 100.0 * node_weight(node) / picture->total);
	if (picture->style->baseline) {
		fprintf(out, "; %+.2f points against ",
			100 * node_change(picture, node) / picture->total);
		lsk_markup_print_cut(out, picture->style->baseline, SIZE_MAX);
	}
	if (judged && node->depth)
		fprintf(out, ", %s the noise of %.2f",
			change_is_significant(picture, judged) ? "beyond" : "within",
			change_noise(picture, judged));
	if (node->undrawn)
		fprintf(out, "; callees with %s are not drawn",
			lsk_count_format(number, node->undrawn));
	fputs(")</title>", out);
}

static void node_print(const struct picture *picture, const struct lsk_flame_node *node)
{
	double x = MARGIN + (double)node->left / picture->total * SPAN;
	double width = (double)node_weight(node) / picture->total * SPAN;
	unsigned int y = picture->floor - node->depth * ROW;
	FILE *out = picture->out;

	fputs("<g data-name=\"", out);
	lsk_markup_print_cut(out, node->name, LSK_FLAME_NAME_MAX);
	fprintf(out, "\" data-left=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\" data-depth=\"%u\">",
		node->left, node_weight(node), node->depth);
	tooltip_print(picture, node);
	fprintf(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"", x,
		y, width, ROW - 1);
	colour_print(picture, node);
	fprintf(out, "\"%s/><text x=\"%.2f\" y=\"%u\">",
		node->undrawn > node_weight(node) / 2 ? " class=\"cut\"" : "", x + 3, y + 12);
	lsk_markup_print_cut(out, node->name, (size_t)fmax(0, (width - 6) / GLYPH_WIDTH));
	fputs("</text></g>\n", out);
}

/* Prints the lines of @notes, if @out is set, and returns how many there are. */
static unsigned int notes_print(FILE *out, const char *notes)
{
	unsigned int lines = 0;

	while (*notes) {
		size_t length = strcspn(notes, "\n");
		g_autofree char *line = NULL;

		if (length > LINE_CHARS) {
			const char *space = memrchr(notes, ' ', LINE_CHARS);

			length = space ? (size_t)(space - notes) : LINE_CHARS;
		}
		line = lsk_format("%.*s", (int)length, notes);
		if (out) {
			fprintf(out, "<text class=\"note\" x=\"%d\" y=\"%u\">", MARGIN,
				HEAD + 4 + lines * ROW);
			lsk_markup_print_cut(out, line, SIZE_MAX);
			fputs("</text>\n", out);
		}
		lines++;
		notes += length;
		notes += *notes == '\n' || *notes == ' ';
	}
	return lines;
}

static void head_print(const struct picture *picture, const char *notes)
{
	unsigned int height = picture->floor + ROW + FOOT;
	FILE *out = picture->out;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"heading\" x=\"%d\" y=\"24\">",
		WIDTH, height, WIDTH, height, lsk_asset_flame_css, MARGIN);
	lsk_markup_print_cut(out, picture->style->title ?: "Flame graph", 90);
	fprintf(out,
		"</text>\n"
		"<text id=\"reset\" class=\"button hidden\" x=\"%d\" y=\"24\">Reset zoom</text>\n"
		"<text id=\"search\" class=\"button hidden\" x=\"%d\" y=\"24\">Search</text>\n"
		"<text id=\"detail\" x=\"%d\" y=\"%u\">%s</text>\n",
		WIDTH - MARGIN - 130, WIDTH - MARGIN, MARGIN, height - 10,
		picture->total ? "" : "There is nothing to show.");
	notes_print(out, notes);
}

static void omissions_print(const struct lsk_flame_layout *layout, uint64_t total, FILE *out)
{
	if (layout->too_narrow)
		fprintf(out,
			"Not drawn: frames under %.2g%% of the whole, which are the inner frames of %.3g%% of it.\n",
			100.0 * layout->least / total, 100.0 * layout->too_narrow / total);
	if (layout->too_deep)
		fprintf(out,
			"Not drawn: frames over %d deep, which are the inner frames of %.3g%% of the whole.\n",
			LSK_FLAME_DEPTH_MAX, 100.0 * layout->too_deep / total);
	if (layout->too_narrow || layout->too_deep)
		fputs("A dashed frame is mostly callees that are not drawn. Search does not find those; the folded format has every frame.\n",
		      out);
}

static char *notes_format(const struct picture *picture, const struct lsk_flame_layout *layout)
{
	const struct lsk_flame_style *style = picture->style;
	char *notes = NULL;
	size_t size;
	FILE *out = lsk_text_stream(&notes, &size);

	if (style->baseline)
		fprintf(out, "Red is more than in %s, and blue is less.%s\n", style->baseline,
			style->changes ? " Grey is within sampling noise." : "");
	omissions_print(layout, picture->total, out);
	fputs(style->subtitle ?: "", out);
	fclose(out);
	return notes;
}

void lsk_flame_print_svg(struct lsk_flame *flame, const struct lsk_flame_style *style, FILE *out)
{
	const uint64_t *all = flame->all.weights;
	struct picture picture = { out, style, .total = all[LSK_SIDE_MAIN],
				   .baseline_scale = style->baseline_scale };
	struct lsk_flame_layout layout;
	uint32_t depth = 0;
	char *notes;

	lsk_flame_layout_make(&layout, flame);
	picture.nodes = layout.nodes.items;
	notes = notes_format(&picture, &layout);
	if (!style->baseline_scale && all[LSK_SIDE_BASELINE])
		picture.baseline_scale = (double)picture.total / (double)all[LSK_SIDE_BASELINE];
	lsk_vec_for_each(node, &layout.nodes) {
		depth = LSK_MAX(depth, node->depth);
		picture.largest_change =
			fmax(picture.largest_change, fabs(node_change(&picture, node)));
	}
	picture.floor = HEAD + (notes_print(NULL, notes) + depth) * ROW;

	head_print(&picture, notes);
	fputs("<g id=\"frames\">\n", out);
	for (size_t i = 0; picture.total && i < layout.nodes.count; i++)
		node_print(&picture, &layout.nodes.items[i]);
	fputs("</g>\n", out);
	if (picture.total)
		fprintf(out,
			"<script><![CDATA[\nconst MARGIN = %d, SPAN = %d, GLYPH_WIDTH = %g;\n%s]]></script>\n",
			MARGIN, SPAN, GLYPH_WIDTH, lsk_asset_flame_js);
	fputs("</svg>\n", out);
	free(notes);
	lsk_flame_layout_free(&layout);
}
