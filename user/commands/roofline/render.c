// SPDX-License-Identifier: GPL-2.0
#include "commands/roofline/render.h"

#include <math.h>

#include "render/prose.h"

/* With more than this, something other than the roof holds the code back. */
#define FAR_BELOW 4
/* With less, the roofs or the counts are wrong. */
#define ABOVE 0.8

static const char *const bounds[LSK_BOUND_BY_TRAFFIC + 1] = { NULL, "bandwidth", "compute" };

static void ridge_print(const struct lsk_roofline_point *point, FILE *out)
{
	unsigned int bits = lsk_roofline_point_bits(point);

	fprintf(out,
		" Its arithmetic intensity is %.3g FLOP/byte, and %s bandwidth is the limit below %.3g FLOP/byte",
		point->intensity, point->level, point->ridge);
	if (isnan(point->fp64_share))
		fprintf(out, " in FP32 and %.3g in FP64 (the ridge points).", point->fp64_ridge);
	else if (bits)
		fprintf(out, " in FP%u (the ridge point).", bits);
	else
		fprintf(out, " with %.0f%% of the FLOPs in FP64 (the ridge point).",
			100 * point->fp64_share);
}

static void bound_print(const struct lsk_roofline_point *point, FILE *out)
{
	switch (point->bound) {
	case LSK_BOUND_NEITHER:
		fputs("The program does almost no floating-point arithmetic, so no roof applies to it.",
		      out);
		return;
	case LSK_BOUND_BY_TRAFFIC:
		fprintf(out,
			"The program is either compute bound or bound by %s bandwidth: that level's traffic or roof is unknown.",
			point->unknown_level);
		return;
	case LSK_BOUND_BY_PRECISION:
		fputs("The program's bound depends on its precision.", out);
		break;
	default:
		fprintf(out, "The program is %s bound.", bounds[point->bound]);
	}
	ridge_print(point, out);
	if (isnan(point->fp64_share) && point->bound != LSK_BOUND_BANDWIDTH)
		fputs(" The precision is unknown; --precision gives it.", out);
}

char *lsk_roofline_verdict(const struct lsk_roofline *roofline, bool with_advice)
{
	const struct lsk_roofline_point *point = roofline->points.items;
	char *text = NULL;
	size_t size;
	FILE *out = lsk_text_stream(&text, &size);

	bound_print(point, out);
	if (point->headroom < ABOVE)
		fputs(" It runs above that roof, so the data came from a nearer level or the peaks are too low; --peaks measures them again.",
		      out);
	else if (isfinite(point->headroom))
		fprintf(out, " It reaches %.3g GFLOP/s, and the roof allows %.1f times that.",
			point->flops / point->seconds / 1e9, point->headroom);
	if (with_advice && isfinite(point->headroom) && point->headroom > FAR_BELOW)
		fputs(" That far below the roof, memory latency or scalar code is the likelier limit; 'lowskid topdown -l3' tells which.",
		      out);
	fclose(out);
	return text;
}

static struct lsk_table *roofs_table(const struct lsk_roofline *roofline)
{
	double peak = lsk_peaks_arithmetic(&roofline->peaks, roofline->bits)->rate;
	struct lsk_table *table = lsk_table_new("roofs");

	lsk_table_add_column(table, "name", "Roof");
	lsk_table_add_column(table, "bits", "Bits");
	lsk_table_add_column(table, "gflops", "GFLOP/s");
	lsk_table_add_column(table, "gbytes", "GB/s");
	lsk_table_add_column(table, "ridge", "Ridge");
	lsk_table_add_column(table, "bytes_read", "Bytes per thread");
	lsk_vec_for_each(roof, &roofline->peaks.roofs) {
		lsk_table_put_text(table, roof->name);
		if (roof->bits)
			lsk_table_put_count(table, roof->bits);
		else
			lsk_table_put_none(table);
		lsk_table_put_real(table, roof->bits ? roof->rate / 1e9 : NAN);
		lsk_table_put_real(table, roof->bits ? NAN : roof->rate / 1e9);
		lsk_table_put_real(table, roof->bits ? NAN : peak / roof->rate);
		if (roof->bits)
			lsk_table_put_none(table);
		else
			lsk_table_put_count(table, roof->bytes);
	}
	return table;
}

static struct lsk_table *points_table(const struct lsk_roofline *roofline)
{
	static const char *const tiers[LSK_TIERS] = { "l1_bytes", "l2_bytes", "l3_bytes",
						      "dram_bytes" };
	struct lsk_table *table = lsk_table_new("points");

	lsk_table_add_column(table, "percent", "Time");
	lsk_table_add_column(table, "flops", NULL);
	lsk_table_add_column(table, "bytes", NULL);
	lsk_table_add_column(table, "intensity", "FLOP/byte");
	lsk_table_add_column(table, "gflops", "GFLOP/s");
	lsk_table_add_column(table, NULL, "FP64");
	lsk_table_add_column(table, "level", "Level");
	lsk_table_add_column(table, "ridge", "Ridge");
	lsk_table_add_column(table, "bound", "Bound");
	lsk_table_add_column(table, "headroom", "Headroom");
	lsk_table_add_column(table, "name", "Code");
	lsk_table_add_column(table, "doubt", "Uncertain");
	lsk_table_add_column(table, "bits", NULL);
	lsk_table_add_column(table, "fp64_percent", NULL);
	for (size_t tier = 0; tier < LSK_TIERS; tier++)
		lsk_table_add_column(table, tiers[tier], NULL);
	lsk_vec_for_each(point, &roofline->points) {
		lsk_table_put_percent(table, point->percent);
		lsk_table_put_real(table, point->flops);
		lsk_table_put_real(table, point->bytes);
		lsk_table_put_real(table, point->intensity);
		lsk_table_put_real(table, point->flops / point->seconds / 1e9);
		lsk_table_put_percent(table, 100 * point->fp64_share);
		lsk_table_put_text(table, point->level);
		lsk_table_put_real(table, point->ridge);
		lsk_table_put_text(table, bounds[point->bound]);
		lsk_table_put_real(table, point->headroom);
		lsk_table_put_text(table, point->name);
		lsk_table_put_text(table, point->doubt);
		if (lsk_roofline_point_bits(point))
			lsk_table_put_count(table, lsk_roofline_point_bits(point));
		else
			lsk_table_put_none(table);
		lsk_table_put_percent(table, 100 * point->fp64_share);
		for (size_t tier = 0; tier < LSK_TIERS; tier++)
			lsk_table_put_real(table,
					   roofline->traffic ? point->traffic[tier].bytes : NAN);
	}
	return table;
}

char *lsk_roofline_format_traffic(const struct lsk_roofline *roofline)
{
	g_autofree char *measured = lsk_roofline_format_measured(roofline);

	return lsk_format("Traffic is counted as %s.%s%s", roofline->traffic, measured ? " " : "",
			  measured ?: "");
}

char *lsk_roofline_format_measured(const struct lsk_roofline *roofline)
{
	if (!roofline->measured_read)
		return NULL;
	return lsk_format(
		"The memory controllers read %.3g GB/s and wrote %.3g GB/s, for the whole machine.",
		roofline->measured_read / 1e9, roofline->measured_write / 1e9);
}

json_t *lsk_roofline_measured_to_json(const struct lsk_roofline *roofline)
{
	if (!roofline || !roofline->measured_read)
		return json_null();
	return json_pack("{s:f, s:f}", "read_bytes_per_second", roofline->measured_read,
			 "written_bytes_per_second", roofline->measured_write);
}

void lsk_roofline_print(const struct lsk_roofline *roofline, enum lsk_output_format format,
			FILE *out)
{
	struct lsk_table *roofs = roofs_table(roofline), *points = points_table(roofline);
	g_autofree char *verdict =
		roofline->points.count ? lsk_roofline_verdict(roofline, true) : NULL;
	unsigned int threads = roofline->peaks.threads;

	lsk_table_set_field(roofs, "threads", json_integer(threads));
	lsk_table_set_field(roofs, "bits", json_integer(roofline->bits));
	lsk_table_set_field(roofs, "emulated", json_boolean(roofline->peaks.emulated));
	lsk_table_set_field(roofs, "traffic", lsk_json_text(roofline->traffic));
	lsk_table_set_field(roofs, "measured_bandwidth", lsk_roofline_measured_to_json(roofline));
	lsk_table_set_field(roofs, "verdict", lsk_json_text(verdict));
	lsk_table_set_field(roofs, "points", lsk_table_to_json(points));
	if (format == LSK_OUTPUT_TEXT)
		fprintf(out,
			"%sRoofs of %u thread%s, with their ridge points for FP%u in FLOP/byte:\n\n",
			roofline->peaks.emulated ? LSK_PROSE_EMULATED "\n" : "", threads,
			threads == 1 ? "" : "s", roofline->bits);
	lsk_table_print(format == LSK_OUTPUT_CSV && verdict ? points : roofs, format, out);
	if (format == LSK_OUTPUT_TEXT && verdict) {
		if (roofline->traffic) {
			g_autofree char *note = lsk_roofline_format_traffic(roofline);

			fputc('\n', out);
			lsk_prose_print(out, 0, note);
		}
		fputc('\n', out);
		lsk_table_print(points, format, out);
		fputc('\n', out);
		lsk_prose_print(out, 0, verdict);
	}
	lsk_table_free(points);
	lsk_table_free(roofs);
}
