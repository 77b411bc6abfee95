// SPDX-License-Identifier: GPL-2.0
#include "commands/path/render.h"

#include <inttypes.h>
#include <string.h>

#include "render/prose.h"
#include "render/pt_trust.h"
#include "render/profile/srcline.h"

#define INDENT_MAX 40

static double ticks_to_ns(const struct lsk_path_printer *printer, double ticks)
{
	return ticks * lsk_stream_ns_per_tick(printer->stream);
}

static void ticks_put(const struct lsk_path_printer *printer, struct lsk_table *table, double ticks)
{
	if (lsk_stream_description(printer->stream)->trace.timeless)
		lsk_table_put_none(table);
	else
		lsk_table_put_ns(table, ticks_to_ns(printer, ticks));
}

static void trust_give(const struct lsk_path_printer *printer, struct lsk_table *table,
		       const struct lsk_pt_totals *totals)
{
	const struct lsk_description *description = lsk_stream_description(printer->stream);

	if (printer->format == LSK_OUTPUT_TEXT && description->emulated)
		lsk_topic_print(printer->out, "Machine", LSK_PROSE_EMULATED);
	if (printer->format == LSK_OUTPUT_TEXT)
		lsk_pt_trust_print(description, totals, printer->out);
	else if (printer->format == LSK_OUTPUT_JSON)
		lsk_table_set_field(table, "trace", lsk_pt_trust_to_json(description, totals));
	else
		lsk_pt_trust_warn(totals);
}

static void call_put(const struct lsk_path_printer *printer, struct lsk_table *table,
		     const struct lsk_call *call, uint64_t origin)
{
	g_autofree char *shown = lsk_format("%*s%s%s", 2 * LSK_MIN(call->depth, INDENT_MAX), "",
					    call->name, call->cut && call->symbol ? " ..." : "");

	lsk_table_put_integer(table, (int32_t)call->tid);
	lsk_table_put_count(table, call->depth);
	ticks_put(printer, table, call->start - origin);
	ticks_put(printer, table, call->end - call->start);
	ticks_put(printer, table, call->end - call->start - call->inner);
	lsk_table_put_count(table, call->instructions);
	lsk_table_put_text(table, shown);
	lsk_table_put_text(table, call->name);
	lsk_table_put_text(table, call->symbol ? call->symbol->object->name : NULL);
	lsk_table_put_flag(table, call->cut);
}

void lsk_path_print_calls(const struct lsk_path_printer *printer, const struct lsk_call_tree *tree,
			  const struct lsk_pt_totals *totals)
{
	struct lsk_table *table = lsk_table_new("calls");
	char shown[LSK_NUMBER_MAX], all[LSK_NUMBER_MAX];

	lsk_table_add_column(table, "tid", "Thread");
	lsk_table_add_column(table, "depth", NULL);
	lsk_table_add_column(table, "start_ns", "Start");
	lsk_table_add_column(table, "ns", "Total");
	lsk_table_add_column(table, "self_ns", "Self");
	lsk_table_add_column(table, "instructions", "Instructions");
	lsk_table_add_column(table, NULL, "Function");
	lsk_table_add_column(table, "symbol", NULL);
	lsk_table_add_column(table, "dso", NULL);
	lsk_table_add_column(table, "cut", NULL);
	lsk_vec_for_each(call, &tree->calls)
		call_put(printer, table, call, totals->first_time);
	lsk_table_set_field(
		table, "origin_ns",
		lsk_json_count(lsk_stream_time_to_ns(printer->stream, totals->first_time)));

	trust_give(printer, table, totals);
	if (printer->format == LSK_OUTPUT_TEXT) {
		lsk_topic_print(
			printer->out, "Calls",
			"%s%s of %s; ... marks a call that began before or ended after the part shown",
			tree->calls.count < tree->total ? "the longest " : "",
			lsk_count_format(shown, tree->calls.count),
			lsk_count_format(all, tree->total));
		fputc('\n', printer->out);
	}
	lsk_table_print(table, printer->format, printer->out);
	lsk_table_free(table);
}

void lsk_path_print_packets(const struct lsk_path_printer *printer,
			    const struct lsk_packet_counts *counts)
{
	struct lsk_table *table = lsk_table_new("packets");

	lsk_table_add_column(table, "packet", "Packet");
	lsk_table_add_column(table, "count", "Count");
	for (size_t kind = 0; kind < LSK_PT_PACKET_KINDS; kind++) {
		if (!counts->by_kind[kind])
			continue;
		lsk_table_put_text(table, lsk_pt_packet_name(kind));
		lsk_table_put_count(table, counts->by_kind[kind]);
	}
	lsk_table_set_field(table, "bytes", lsk_json_count(counts->bytes));
	lsk_table_print(table, printer->format, printer->out);
	lsk_table_free(table);
}

static void frame_put(struct lsk_table *table, const struct lsk_frame *frame, const char *otherwise)
{
	g_autofree char *text = frame ? lsk_frame_format(frame) : NULL;

	lsk_table_put_text(table, text ?: otherwise);
}

static struct lsk_table *divergences_tabulate(const struct lsk_path_printer *printer,
					      const struct lsk_path_diff *diff)
{
	const char *falls = printer->format == LSK_OUTPUT_TEXT ? "(falls through)" : NULL;
	struct lsk_table *table = lsk_table_new("partings");

	lsk_table_add_column(table, "ns", "Time");
	lsk_table_add_column(table, "instructions", "Instructions");
	lsk_table_add_column(table, "times", "Times");
	lsk_table_add_column(table, "branch", "Branch");
	lsk_srcline_add_columns(table, "line", "Line");
	lsk_table_add_column(table, "slow_to", "Slow");
	lsk_table_add_column(table, "typical_to", "Typical");
	lsk_table_add_column(table, "calls", "Leads to");
	lsk_vec_for_each(divergence, &diff->divergences) {
		ticks_put(printer, table, divergence->ticks);
		lsk_table_put_count(table, divergence->instructions);
		lsk_table_put_count(table, divergence->times);
		frame_put(table, divergence->branch, NULL);
		lsk_srcline_put(table, lsk_frame_srcline(divergence->branch));
		frame_put(table, divergence->slow_to, falls);
		frame_put(table, divergence->typical_to, falls);
		lsk_table_put_text(
			table, divergence->callee ? lsk_symbol_label(divergence->callee) : NULL);
	}
	return table;
}

static struct lsk_table *loops_tabulate(const struct lsk_path_diff *diff)
{
	struct lsk_table *table = lsk_table_new("loops");

	lsk_table_add_column(table, "slow", "Slow");
	lsk_table_add_column(table, "typical", "Typical");
	lsk_table_add_column(table, "branch", "Branch");
	lsk_srcline_add_columns(table, "line", "Line");
	lsk_vec_for_each(loop, &diff->loops) {
		lsk_table_put_count(table, loop->slow);
		lsk_table_put_count(table, loop->typical);
		frame_put(table, loop->from, NULL);
		lsk_srcline_put(table, lsk_frame_srcline(loop->from));
	}
	return table;
}

static struct lsk_table *growths_tabulate(const struct lsk_path_printer *printer,
					  const struct lsk_path_diff *diff)
{
	struct lsk_table *table = lsk_table_new("functions");

	lsk_table_add_column(table, "growth_ns", "Growth");
	lsk_table_add_column(table, "slow_ns", "Slow");
	lsk_table_add_column(table, "typical_ns", "Typical");
	lsk_table_add_column(table, "slow_calls", "Calls");
	lsk_table_add_column(table, "typical_calls", "Typical calls");
	lsk_table_add_column(table, "symbol", "Function");
	lsk_vec_for_each(growth, &diff->growths) {
		ticks_put(printer, table,
			  (double)growth->slow.ticks - (double)growth->typical.ticks);
		ticks_put(printer, table, growth->slow.ticks);
		ticks_put(printer, table, growth->typical.ticks);
		lsk_table_put_count(table, growth->slow.calls);
		lsk_table_put_count(table, growth->typical.calls);
		lsk_table_put_text(table, growth->name);
	}
	return table;
}

static json_t *trace_to_json(const struct lsk_path_printer *printer,
			     const struct lsk_message_trace *trace,
			     const struct lsk_messages *messages)
{
	g_autofree char *id = lsk_message_id_format(messages, trace->message);

	return json_pack("{so sf sf so}", "id", lsk_json_text(id), "ns",
			 ticks_to_ns(printer, trace->message->ticks), "queued_ns",
			 ticks_to_ns(printer, trace->queued), "instructions",
			 lsk_json_count(trace->totals.instructions));
}

static void trace_print(const struct lsk_path_printer *printer, const char *topic,
			const struct lsk_message_trace *trace, const struct lsk_messages *messages)
{
	char whole[LSK_NUMBER_MAX], queued[LSK_NUMBER_MAX], instructions[LSK_NUMBER_MAX];
	g_autofree char *id = lsk_message_id_format(messages, trace->message);

	lsk_ns_format(queued, ticks_to_ns(printer, trace->queued));
	lsk_topic_print(printer->out, topic, "message %s took %s and %s instructions%s%s%s", id,
			lsk_ns_format(whole, ticks_to_ns(printer, trace->message->ticks)),
			lsk_count_format(instructions, trace->totals.instructions),
			trace->queued ? "; " : "", trace->queued ? queued : "",
			trace->queued ? " of that in queues between threads" : "");
}

static void section_print(const struct lsk_path_printer *printer, const char *title,
			  struct lsk_table *table)
{
	fprintf(printer->out, "\n%s\n", title);
	lsk_table_set_limit(table, printer->limit);
	lsk_table_print(table, LSK_OUTPUT_TEXT, printer->out);
}

void lsk_path_print_diff(const struct lsk_path_printer *printer, const struct lsk_path_diff *diff,
			 const struct lsk_messages *messages)
{
	struct lsk_table *table = divergences_tabulate(printer, diff);
	struct lsk_table *loops = loops_tabulate(diff);
	struct lsk_table *functions = growths_tabulate(printer, diff);

	trust_give(printer, table, &diff->slow.totals);
	if (printer->format == LSK_OUTPUT_TEXT) {
		trace_print(printer, "Slow", &diff->slow, messages);
		trace_print(printer, "Typical", &diff->typical, messages);
		if (diff->divergences.count)
			section_print(
				printer,
				"Where the paths diverge, and the cost until they rejoin:", table);
		else
			fputs("\nThe paths do not diverge at any branch.\n", printer->out);
		if (diff->loops.count)
			section_print(printer, "Loops with more iterations:", loops);
		section_print(printer, "Self time by function:", functions);
	} else {
		lsk_table_set_field(table, "slow", trace_to_json(printer, &diff->slow, messages));
		lsk_table_set_field(table, "typical",
				    trace_to_json(printer, &diff->typical, messages));
		lsk_table_set_field(table, "loops", lsk_table_to_json(loops));
		lsk_table_set_field(table, "functions", lsk_table_to_json(functions));
		lsk_table_print(table, printer->format, printer->out);
	}
	lsk_table_free(table);
	lsk_table_free(loops);
	lsk_table_free(functions);
}
