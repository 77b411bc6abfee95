// SPDX-License-Identifier: GPL-2.0
#include "render/pt_trust.h"

#include "render/prose.h"

#define GAPS_FORMAT "%s gap%s %s"

static const char *const gap_meanings[LSK_PT_KINDS] = {
	[LSK_PT_OVERFLOW] =
		"where the hardware dropped packets; record with --pt=mtc or --pt-filter",
	[LSK_PT_LOST] = "where packets did not reach the file; record with a larger buffer",
	[LSK_PT_NO_CODE] =
		"in code that cannot be read: JIT code, a missing file (see --symfs), or the kernel in a perf.data without --kcore",
	[LSK_PT_DECODE_ERROR] =
		"from decode errors: the code has changed since it ran, or a return's call lay in an earlier gap",
};

static const char *timing_name(const struct lsk_described_trace *trace)
{
	if (trace->timeless)
		return "none";
	if (trace->flags & LSK_TRACE_CYCLES)
		return "cyc";
	return trace->flags & LSK_TRACE_CRYSTAL ? "mtc" : "tsc";
}

static const char *timing_describe(const struct lsk_described_trace *trace)
{
	if (trace->timeless)
		return "the trace has no times";
	if (trace->flags & LSK_TRACE_CYCLES)
		return "times are per packet: up to six conditional branches share one, with the direct calls and jumps between them";
	if (trace->flags & LSK_TRACE_CRYSTAL)
		return "the clock ticks about every 0.3 us, so shorter calls show as 0 or as a whole tick";
	return "the clock ticks only every few thousand branches, so times are rough";
}

void lsk_pt_trust_print(const struct lsk_description *description,
			const struct lsk_pt_totals *totals, FILE *out)
{
	const struct lsk_described_trace *trace = &description->trace;
	const char *modes = trace->flags & LSK_TRACE_KERNEL ? "the kernel" : "user mode";
	char count[LSK_NUMBER_MAX], instructions[LSK_NUMBER_MAX];

	if ((trace->flags & LSK_TRACE_KERNEL) && (trace->flags & LSK_TRACE_USER))
		modes = "user mode and the kernel";
	lsk_topic_print(out, "Trace", "%s instructions and %s taken branches in %s%s",
			lsk_count_format(instructions, totals->instructions),
			lsk_count_format(count, lsk_pt_totals_branches(totals)), modes,
			trace->nr_ranges ? ", within the address filters" : "");
	lsk_topic_print(out, "Timing", "%s", timing_describe(trace));
	if (description->flight_over_ns)
		lsk_topic_print(
			out, "Windows",
			"this is a flight recording, with a trace only around some messages");
	for (size_t kind = LSK_PT_FIRST_GAP; kind < LSK_PT_KINDS; kind++) {
		uint64_t gaps = totals->blocks[kind];

		if (gaps)
			lsk_topic_print(out, "Gaps", GAPS_FORMAT, lsk_count_format(count, gaps),
					gaps == 1 ? "" : "s", gap_meanings[kind]);
	}
}

json_t *lsk_pt_trust_to_json(const struct lsk_description *description,
			     const struct lsk_pt_totals *totals)
{
	const struct lsk_described_trace *trace = &description->trace;
	json_t *gaps = json_object();

	for (size_t kind = LSK_PT_FIRST_GAP; kind < LSK_PT_KINDS; kind++)
		json_object_set_new(gaps, lsk_pt_kind_name(kind),
				    lsk_json_count(totals->blocks[kind]));
	return json_pack("{sb sb sb sb ss so so so}", "emulated", description->emulated, "user",
			 trace->flags & LSK_TRACE_USER, "kernel", trace->flags & LSK_TRACE_KERNEL,
			 "filtered", trace->nr_ranges != 0, "timing", timing_name(trace),
			 "instructions", lsk_json_count(totals->instructions), "branches",
			 lsk_json_count(lsk_pt_totals_branches(totals)), "gaps", gaps);
}

void lsk_pt_trust_warn(const struct lsk_pt_totals *totals)
{
	char count[LSK_NUMBER_MAX];

	for (size_t kind = LSK_PT_FIRST_GAP; kind < LSK_PT_KINDS; kind++) {
		uint64_t gaps = totals->blocks[kind];

		if (gaps)
			lsk_warn(GAPS_FORMAT, lsk_count_format(count, gaps), gaps == 1 ? "" : "s",
				 gap_meanings[kind]);
	}
}
