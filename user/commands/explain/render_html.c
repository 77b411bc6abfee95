// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "commands/explain/render.h"
#include "render/flame.h"
#include "render/markup.h"
#include "render/prose.h"
#include "render/trust.h"
#include "render/profile/srcline.h"

/* An instruction is shown if one this near has samples. */
#define CONTEXT_STEPS 3
#define LEAST_PERCENT 1

/* @open is a whole start tag. The end tags of cells and rows may be left out. */
static void text_print(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	lsk_markup_print(out, text);
	fputs(close, out);
}

static void section_open(FILE *out, const char *title, const char *note)
{
	text_print(out, "<section>\n<h2>", title, "</h2>\n");
	if (note)
		text_print(out, "<p class=\"faint\">", note, "</p>\n");
}

static void bar_print(FILE *out, double percent)
{
	if (isnan(percent))
		fputs("<td class=\"n faint\">unknown<td class=\"track\">", out);
	else
		fprintf(out,
			"<td class=\"n\">%.1f%%<td class=\"track\"><div style=\"width: %.1f%%\"></div>",
			percent, percent);
}

static void conclusion_print(const struct lsk_explanation *explanation, FILE *out)
{
	g_autofree char *time = lsk_explanation_format_time(explanation);

	section_open(out, "Conclusion", time);
	fputs("<table class=\"rows\">\n", out);
	lsk_vec_for_each(finding, &explanation->findings) {
		g_autofree char *text = lsk_finding_format(explanation, finding);

		fprintf(out, "<tr><td class=\"step\">%s<td class=\"n\">",
			finding->cause ? "" : lsk_step_titles[finding->step]);
		if (!isnan(finding->percent))
			fprintf(out, "<b>%.0f%%</b>", finding->percent);
		text_print(out, "<td>", text, "\n");
	}
	for (size_t i = 0; i < LSK_EXPLAIN_STEPS; i++) {
		if (!explanation->skipped[i])
			continue;
		fprintf(out, "<tr class=\"faint\"><td class=\"step\">%s<td class=\"n\">not run",
			lsk_step_titles[i]);
		text_print(out, "<td>", explanation->skipped[i], "\n");
	}
	fputs("</table>\n</section>\n", out);
}

static void use_print(const struct lsk_use *use, FILE *out)
{
	section_open(out, lsk_step_titles[LSK_EXPLAIN_USE],
		     "Of the whole machine, while the program ran.");
	fputs("<table class=\"rows\">\n<tr><th><th class=\"n\">Used<th><th class=\"n\">Saturation<th class=\"n\">Errors\n",
	      out);
	lsk_vec_for_each(usage, &use->usages) {
		g_autofree char *title = NULL;

		if (!lsk_usage_is_shown(use, usage))
			continue;
		title = lsk_usage_title(usage);
		text_print(out, usage == use->bottleneck ? "<tr class=\"hot\"><td>" : "<tr><td>",
			   title, "");
		bar_print(out, usage->utilization);
		if (isfinite(usage->saturation))
			fprintf(out, "<td class=\"n\">%.1f %s", usage->saturation,
				lsk_resource_kinds[usage->first.resource].unit);
		else
			fputs("<td class=\"n faint\">unknown", out);
		if (isfinite(usage->errors))
			fprintf(out, "<td class=\"n\">%.0f\n", usage->errors);
		else
			fputs("<td class=\"n faint\">unknown\n", out);
	}
	fputs("</table>\n</section>\n", out);
}

static void roofline_print(const struct lsk_roofline *roofline, FILE *out)
{
	g_autofree char *note = lsk_format("Traffic is counted as %s.", roofline->traffic);

	section_open(out, lsk_step_titles[LSK_EXPLAIN_ROOFLINE], note);
	lsk_roofline_print_svg(roofline, out);
	fputs("</section>\n", out);
}

static void topdown_print(const struct lsk_topdown_tree *tree, FILE *out)
{
	const char *path = tree->bottleneck ? tree->bottleneck->source->name : "";
	int shown_level = 0;

	section_open(
		out, lsk_step_titles[LSK_EXPLAIN_TOPDOWN],
		"Where the pipeline's slots went, in user mode. Small nodes are left out, and a ? marks an uncertain one.");
	fputs("<table class=\"rows\">\n", out);
	lsk_vec_for_each(node, &tree->nodes) {
		const struct lsk_method_node *source = node->source;
		size_t length = strlen(source->name);
		bool leads = !strncmp(path, source->name, length) &&
			     (!path[length] || path[length] == '.');

		if (source->level > shown_level + 1)
			continue;
		/* Under a node that is below its threshold, a large child means nothing. */
		shown_level = node->is_over ? source->level : source->level - 1;
		if (source->level > 1 && node->percent < LEAST_PERCENT)
			continue;
		fprintf(out, "<tr%s><td style=\"padding-left: %dpx\"",
			leads ? " class=\"hot\"" : "", 22 * (source->level - 1));
		text_print(out, " title=\"",
			   lsk_topdown_text(tree, node, LSK_ENTRY_ABOUT, false) ?: "", "\">");
		text_print(out, "", source->leaf, node->doubt ? " ?" : "");
		bar_print(out, node->percent);
		fputc('\n', out);
	}
	fputs("</table>\n</section>\n", out);
}

static bool step_is_shown(const struct lsk_annotated_function *function, size_t index)
{
	size_t end = LSK_MIN(index + CONTEXT_STEPS + 1, function->steps.count);

	for (size_t i = index - LSK_MIN(index, CONTEXT_STEPS); i < end; i++) {
		if (function->steps.items[i].percent >= LEAST_PERCENT)
			return true;
	}
	return false;
}

static void source_print(const struct lsk_source_line *line, FILE *out)
{
	g_autofree char *place = lsk_srcline_format(line->srcline);

	text_print(out, "<tr class=\"source\"><td><td class=\"faint\">", place ?: "", "");
	text_print(out, "<td>", line->text ?: "", "\n");
}

static void function_print(const struct lsk_annotated_function *function, FILE *out)
{
	struct lsk_source_line last = { 0 };
	bool folded = false, any = false;

	text_print(out, "<h3>", lsk_symbol_label(function->symbol), "");
	fprintf(out,
		" <span class=\"faint\">%.1f%% of the samples</span></h3>\n<table class=\"code\">\n",
		function->percent);
	for (size_t i = 0; i < function->steps.count; i++) {
		const struct lsk_annotated_step *step = &function->steps.items[i];
		g_autofree char *field = lsk_field_format(step->field);

		if (!step_is_shown(function, i)) {
			folded = any;
			continue;
		}
		if (folded)
			fputs("<tr class=\"faint\"><td><td>&#8942;\n", out);
		if (step->line.path && !lsk_srclines_are_same(step->line.srcline, last.srcline))
			source_print(&step->line, out);
		last = step->line;
		folded = false;
		any = true;
		fprintf(out, "<tr%s><td class=\"n\">", step->percent >= 10 ? " class=\"hot\"" : "");
		if (step->tally.samples)
			fprintf(out, "%.1f%%", step->percent);
		fprintf(out, "<td class=\"n faint\">%llx",
			(unsigned long long)step->frame->address);
		text_print(out, "<td>    ", step->text ?: "", "");
		text_print(out, field ? "  # " : "", field ?: "", "\n");
	}
	fprintf(out, "</table>\n%s",
		any ? "" :
		      "<p class=\"faint\">Its samples are spread evenly: no instruction has 1% of them.</p>\n");
}

static void code_print(const struct lsk_explanation *explanation, FILE *out)
{
	g_autofree char *note =
		lsk_format("Samples of %s. An instruction's share is of its function.",
			   explanation->located->description->events[0].name);

	section_open(out, lsk_step_titles[LSK_EXPLAIN_LOCATE], note);
	lsk_vec_for_each(function, &explanation->annotation.functions) {
		if ((*function)->steps.count)
			function_print(*function, out);
	}
	fputs("</section>\n", out);
}

/* As a document of its own, so that its script and styles stay inside it. */
static void flame_print(const struct lsk_profile *profile, FILE *out)
{
	struct lsk_flame_choice choice = { .side = LSK_SIDE_MAIN, .inlines = true };
	g_autofree char *notes = lsk_trust_format(profile), *svg = NULL;
	struct lsk_flame_style style = { profile->description->events[0].name, notes,
					 .unit = "samples" };
	struct lsk_flame *flame = lsk_flame_new();
	size_t size;
	FILE *picture = lsk_text_stream(&svg, &size);

	lsk_flame_add_profile(flame, profile, &choice);
	lsk_flame_print_svg(flame, &style, picture);
	fclose(picture);
	section_open(out, lsk_step_titles[LSK_EXPLAIN_FLAME], "Click a frame to zoom.");
	fputs("<object type=\"image/svg+xml\" aria-label=\"Flame graph\" data=\"data:image/svg+xml,",
	      out);
	for (const unsigned char *at = (unsigned char *)svg; *at; at++) {
		if (isalnum(*at) || strchr(" .,:;=/()-", *at))
			fputc(*at, out);
		else
			fprintf(out, "%%%02x", *at);
	}
	fputs("\"></object>\n</section>\n", out);
	lsk_flame_free(flame);
}

static void tail_print(const struct lsk_tail *tail, FILE *out)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *report = lsk_text_stream(&text, &size);

	lsk_tail_print_text(tail, report);
	fclose(report);
	section_open(out, lsk_step_titles[LSK_EXPLAIN_TAIL], NULL);
	fputs("<pre>", out);
	for (char *rest = text; rest;)
		text_print(out, "", strsep(&rest, "\n"), "\n");
	fputs("</pre>\n</section>\n", out);
}

void lsk_explanation_print_html(const struct lsk_explanation *explanation, FILE *out)
{
	lsk_page_begin(out, explanation->command);
	fprintf(out,
		"<p class=\"faint\">%.2f s, and %.2f s of CPU time. Explained by lowskid " LSK_VERSION
		". <b>%s</b></p>\n",
		explanation->seconds, explanation->cpu_seconds,
		explanation->emulated ? LSK_PROSE_EMULATED : "");
	conclusion_print(explanation, out);
	use_print(explanation->use, out);
	if (explanation->roofline)
		roofline_print(explanation->roofline, out);
	if (explanation->tree)
		topdown_print(explanation->tree, out);
	if (explanation->located)
		code_print(explanation, out);
	if (explanation->stacks)
		flame_print(explanation->stacks, out);
	if (explanation->tail)
		tail_print(explanation->tail, out);
	lsk_page_end(out);
}
