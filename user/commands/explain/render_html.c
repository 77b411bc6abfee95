// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "commands/explain/render.h"
#include "render/markup.h"
#include "render/prose.h"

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

static void bandwidth_print(const struct lsk_roofline *roofline, FILE *out)
{
	g_autofree char *measured = lsk_roofline_format_measured(roofline);

	if (measured)
		text_print(out, "<tr><td class=\"step\">Memory<td><td>", measured, "\n");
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
	/* The Roofline's section has it otherwise. */
	if (explanation->roofline && !explanation->shows_roofline)
		bandwidth_print(explanation->roofline, out);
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
	g_autofree char *note = lsk_roofline_format_traffic(roofline);

	section_open(out, lsk_step_titles[LSK_EXPLAIN_ROOFLINE], note);
	lsk_roofline_print_svg(roofline, out);
	fputs("</section>\n", out);
}

static void topdown_print(const struct lsk_topdown_tree *tree, FILE *out)
{
	section_open(out, lsk_step_titles[LSK_EXPLAIN_TOPDOWN],
		     "Where the pipeline's slots went, in user mode. A ? marks an uncertain node.");
	lsk_page_print_topdown(tree, out);
	fputs("</section>\n", out);
}

void lsk_explanation_print_html(const struct lsk_explanation *explanation,
				const struct lsk_content *content, FILE *out)
{
	lsk_page_begin(out, explanation->command);
	fprintf(out,
		"<p class=\"faint\">%.2f s, and %.2f s of CPU time. Explained by lowskid " LSK_VERSION
		". <b>%s</b></p>\n",
		explanation->seconds, explanation->cpu_seconds,
		explanation->emulated ? LSK_PROSE_EMULATED : "");
	conclusion_print(explanation, out);
	use_print(explanation->use, out);
	if (explanation->shows_roofline)
		roofline_print(explanation->roofline, out);
	if (explanation->tree)
		topdown_print(explanation->tree, out);
	lsk_page_print_content(content, explanation->located ? &explanation->annotation : NULL,
			       out);
	lsk_page_end(out);
}
