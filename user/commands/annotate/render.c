// SPDX-License-Identifier: GPL-2.0
#include "commands/annotate/render.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "render/estimate.h"
#include "render/prose.h"
#include "render/trust.h"
#include "render/profile/srcline.h"

#define SAMPLES_WIDTH  18
#define BRANCHES_WIDTH 41

struct printer {
	FILE *out;
	bool branches;
	bool whole;
};

static void margin_print(const struct printer *printer)
{
	fprintf(printer->out, "%*s  ", SAMPLES_WIDTH + (printer->branches ? BRANCHES_WIDTH : 0),
		"");
}

static void real_print(FILE *out, double value, const char *unit)
{
	int width = 9 - (int)strlen(unit);

	if (isnan(value))
		fprintf(out, "%9s", "");
	else
		fprintf(out, "%*.1f%s", width, value, unit);
}

static void line_print(const struct printer *printer, const struct lsk_source_line *line,
		       bool is_new)
{
	const char *text = is_new ? line->text : NULL;
	g_autofree char *place = lsk_srcline_format(line->srcline);

	margin_print(printer);
	lsk_text_print(printer->out, place ?: "");
	fputs(text ? "  " : "", printer->out);
	lsk_text_print(printer->out, text ?: "");
	fputc('\n', printer->out);
}

static void step_print(const struct printer *printer, const struct lsk_annotated_step *step)
{
	g_autofree char *location = lsk_frame_format(step->frame);
	g_autofree char *field = lsk_field_format(step->field);
	char number[LSK_NUMBER_MAX];
	FILE *out = printer->out;

	if (step->tally.samples)
		fprintf(out, "%6.2f%% %10s", step->percent,
			lsk_count_format(number, step->tally.samples));
	else
		fprintf(out, "%*s", SAMPLES_WIDTH, "");
	if (printer->branches) {
		fprintf(out, " %13s",
			step->executions > 0 ? lsk_count_format(number, llround(step->executions)) :
					       "");
		real_print(out, step->taken_percent, "%");
		real_print(out, step->mispredict_percent, "%");
		real_print(out, step->cycles, "");
	}
	fprintf(out, "    %c %" PRIx64 "  ", step->is_target ? '>' : ' ', step->frame->address);
	lsk_text_print(out, step->text ?: location);
	fputs(field ? "  # " : "", out);
	lsk_text_print(out, field ?: "");
	if (step->block && step->block->nr_peaks > 1) {
		g_autofree char *peaks = lsk_timed_block_format_peaks(step->block);

		fprintf(out, "  # cycles from %" PRIx64 ": %s", step->block->start->address, peaks);
	}
	fputc('\n', out);
}

static void fold_print(const struct printer *printer, size_t *folded)
{
	if (!*folded)
		return;
	margin_print(printer);
	fprintf(printer->out, "    ... %zu more\n", *folded);
	*folded = 0;
}

static const char *code_caveat(const struct lsk_symbol *symbol)
{
	if (lsk_symbol_has_code(symbol))
		return "";
	if (symbol->object->kernel)
		return "; its code needs the kernel's debug package, --vmlinux, or sudo on the machine that recorded";
	return "; its code cannot be read";
}

static void heading_print(const struct printer *printer,
			  const struct lsk_annotated_function *function, const char *event)
{
	char number[LSK_NUMBER_MAX];
	g_autofree char *title = lsk_format(
		"%s in %s: %s samples, %.2f%% of %s%s", function->symbol->name,
		function->symbol->object->name, lsk_count_format(number, function->tally.samples),
		function->percent, event, code_caveat(function->symbol));

	fputc('\n', printer->out);
	lsk_text_print(printer->out, title);
	fprintf(printer->out, "\n\n%7s %10s", "Share", "Samples");
	if (printer->branches)
		fprintf(printer->out, " %13s%9s%9s%9s", "Executions", "Taken", "Mispred", "Cycles");
	fputc('\n', printer->out);
}

static void steps_print(const struct printer *printer,
			const struct lsk_annotated_function *function)
{
	struct lsk_source_line shown = { 0 };
	size_t folded = 0;

	for (size_t i = 0; i < function->steps.count; i++) {
		const struct lsk_annotated_step *step = &function->steps.items[i];

		if (!printer->whole && !lsk_annotated_step_is_near_use(function, i)) {
			folded++;
			continue;
		}
		fold_print(printer, &folded);
		if (step->line.path && !lsk_srclines_are_same(step->line.srcline, shown.srcline))
			line_print(printer, &step->line,
				   step->line.srcline.line != shown.srcline.line);
		shown = step->line;
		step_print(printer, step);
	}
	fold_print(printer, &folded);
}

static const char *event_name(const struct lsk_annotation *annotation)
{
	return annotation->profile->description->events[annotation->event].name;
}

static void text_print(const struct lsk_annotation *annotation, bool whole, FILE *out)
{
	const struct lsk_branches *branches = annotation->index.branches;
	const struct printer printer = { out, branches->tally.count, whole };
	size_t rest = 0;

	lsk_trust_print(annotation->profile, out);
	if (printer.branches) {
		lsk_estimate_print(branches, out);
		lsk_topic_print(
			out, "Columns",
			"Taken: %% of the branch's executions. Mispred: %% of the taken ones, since the hardware records no others. Cycles: the mean since the previous taken branch");
	}
	lsk_vec_for_each(function, &annotation->functions) {
		if (!(*function)->steps.count) {
			rest++;
			continue;
		}
		heading_print(&printer, *function, event_name(annotation));
		steps_print(&printer, *function);
	}
	if (rest)
		fprintf(out, "\n... and %zu more functions; name one, or raise --limit\n", rest);
}

static void row_add(struct lsk_table *table, const struct lsk_annotated_function *function,
		    const struct lsk_annotated_step *step)
{
	g_autofree char *peaks = step->block ? lsk_timed_block_format_peaks(step->block) : NULL;

	lsk_table_put_text(table, function->symbol->name);
	lsk_table_put_text(table, function->symbol->object->name);
	lsk_table_put_address(table, step->frame->address);
	lsk_table_put_text(table, step->text);
	lsk_table_put_text(table, step->line.path);
	if (step->line.path)
		lsk_table_put_integer(table, step->line.number);
	else
		lsk_table_put_none(table);
	lsk_table_put_text(table, step->line.text);
	lsk_table_put_count(table, step->tally.samples);
	lsk_table_put_percent(table, step->percent);
	lsk_table_put_real(table, step->executions);
	lsk_table_put_percent(table, step->taken_percent);
	lsk_table_put_percent(table, step->mispredict_percent);
	lsk_table_put_real(table, step->cycles);
	lsk_table_put_text(table, step->line.srcline.library);
	lsk_table_put_text(table, step->field ? step->field->type : NULL);
	lsk_table_put_text(table, step->field ? step->field->name : NULL);
	if (step->field && step->field->has_offset)
		lsk_table_put_count(table, step->field->offset);
	else
		lsk_table_put_none(table);
	lsk_table_put_text(table, peaks);
}

static void table_print(const struct lsk_annotation *annotation, enum lsk_output_format format,
			FILE *out)
{
	static const char *const columns[] = {
		"symbol",	 "dso",
		"address",	 "insn",
		"file",		 "line",
		"source",	 "samples",
		"percent",	 "executions",
		"taken_percent", "mispredict_percent",
		"cycles",	 "library_srcline",
		"type",		 "field",
		"offset",	 "cycle_peaks",
	};
	const struct lsk_branches *branches = annotation->index.branches;
	struct lsk_table *table = lsk_table_new("rows");

	for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++)
		lsk_table_add_column(table, columns[i], NULL);
	lsk_vec_for_each(function, &annotation->functions) {
		lsk_vec_for_each(step, &(*function)->steps)
			row_add(table, *function, step);
	}
	lsk_trust_set_fields(annotation->profile, table);
	lsk_table_set_field(table, "event", lsk_json_text(event_name(annotation)));
	if (branches->tally.count)
		lsk_estimate_set_field(branches, table);
	if (format == LSK_OUTPUT_CSV)
		lsk_trust_warn(annotation->profile);
	if (format == LSK_OUTPUT_CSV && branches->tally.count)
		lsk_estimate_warn(branches);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

void lsk_annotation_print(const struct lsk_annotation *annotation, enum lsk_output_format format,
			  bool whole, FILE *out)
{
	if (format == LSK_OUTPUT_TEXT)
		text_print(annotation, whole, out);
	else
		table_print(annotation, format, out);
}
