// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "commands/roofline/render.h"
#include "render/assets/assets.h"
#include "render/markup.h"

#define WIDTH  860
#define HEIGHT 440
#define LEFT   64
#define RIGHT  (WIDTH - 20)
#define TOP    24
#define BOTTOM (HEIGHT - 46)
#define LABEL  15 /* The height of one. */

/* The ends of both axes, as powers of ten. */
struct chart {
	FILE *out;
	double left, right, bottom, top;
	/* Where the last slope began, and how far along it its label stood. */
	double slope_y, slope_indent;
};

static double x_of(const struct chart *chart, double intensity)
{
	return LEFT +
	       (log10(intensity) - chart->left) / (chart->right - chart->left) * (RIGHT - LEFT);
}

static double y_of(const struct chart *chart, double rate)
{
	return BOTTOM -
	       (log10(rate) - chart->bottom) / (chart->top - chart->bottom) * (BOTTOM - TOP);
}

static bool point_is_drawn(const struct lsk_roofline_point *point)
{
	return point->bound != LSK_BOUND_NEITHER && isfinite(point->intensity);
}

static void chart_fit(struct chart *chart, const struct lsk_roofline *roofline, double peak)
{
	double least_x = INFINITY, most_x = 0, least_y = peak, most_y = peak;

	lsk_vec_for_each(roof, &roofline->peaks.roofs) {
		least_x = fmin(least_x, roof->bits ? NAN : peak / roof->rate / 10);
		most_x = fmax(most_x, roof->bits ? NAN : peak / roof->rate * 4);
	}
	lsk_vec_for_each(point, &roofline->points) {
		if (!point_is_drawn(point))
			continue;
		least_x = fmin(least_x, point->intensity / 2);
		most_x = fmax(most_x, point->intensity * 4);
		least_y = fmin(least_y, point->flops / point->seconds / 2);
		most_y = fmax(most_y, point->flops / point->seconds);
	}
	chart->left = floor(log10(least_x));
	chart->right = ceil(log10(most_x));
	chart->bottom = floor(
		log10(fmin(least_y, pow(10, chart->left) *
					    lsk_peaks_bandwidth(&roofline->peaks, "DRAM")->rate)));
	chart->top = log10(most_y) + 0.3;
}

static void line_print(const struct chart *chart, const char *class, double x1, double y1,
		       double x2, double y2)
{
	fprintf(chart->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", class, x1, y1, x2,
		y2);
}

static void axes_print(const struct chart *chart)
{
	for (int power = chart->left; power <= chart->right; power++) {
		double x = x_of(chart, pow(10, power));

		line_print(chart, "grid", x, TOP, x, BOTTOM);
		fprintf(chart->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
			x, BOTTOM + 17, pow(10, power));
	}
	for (int power = chart->bottom; power <= chart->top; power++) {
		double y = y_of(chart, pow(10, power));

		line_print(chart, "grid", LEFT, y, RIGHT, y);
		fprintf(chart->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
			LEFT - 8, y + 4, pow(10, power - 9));
	}
	fprintf(chart->out,
		"<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">Arithmetic intensity, FLOP/byte</text>\n"
		"<text x=\"8\" y=\"15\">GFLOP/s</text>\n",
		(LEFT + RIGHT) / 2, HEIGHT - 8);
}

static void roof_print(struct chart *chart, const struct lsk_roof *roof, bool applies, double peak,
		       double widest)
{
	const char *class = applies ? "main" : "roof";
	double least = pow(10, chart->left);

	if (roof->bits) {
		double y = y_of(chart, roof->rate);

		line_print(chart, class, fmax(LEFT, x_of(chart, roof->rate / widest)), y, RIGHT, y);
		fprintf(chart->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">FP%u ",
			RIGHT - 4, y + (roof->rate == peak ? -6 : 14), roof->bits);
	} else {
		double y = y_of(chart, least * roof->rate), x_end = x_of(chart, peak / roof->rate);

		chart->slope_indent =
			fabs(y - chart->slope_y) < LABEL ? chart->slope_indent + 110 : 14;
		chart->slope_y = y;
		line_print(chart, class, LEFT, y, x_end, y_of(chart, peak));
		fprintf(chart->out,
			"<text transform=\"translate(%d %.1f) rotate(%.1f)\" x=\"%.0f\" y=\"-4\">",
			LEFT, y, atan2(y_of(chart, peak) - y, x_end - LEFT) * 180 / M_PI,
			chart->slope_indent);
	}
	lsk_markup_print(chart->out, roof->name);
	fprintf(chart->out, ", %.3g %s</text>\n", roof->rate / 1e9,
		roof->bits ? "GFLOP/s" : "GB/s");
}

static void points_print(const struct chart *chart, const struct lsk_roofline *roofline)
{
	double last_x = -INFINITY, last_y = -INFINITY;

	lsk_vec_for_each(point, &roofline->points) {
		double x, y;

		if (!point_is_drawn(point))
			continue;
		x = x_of(chart, point->intensity);
		/* Without a time, it goes on its roof. */
		y = y_of(chart,
			 isfinite(point->seconds) ?
				 point->flops / point->seconds :
				 fmin(point->intensity / point->ridge, 1) *
					 lsk_peaks_arithmetic(&roofline->peaks, roofline->bits)
						 ->rate);
		fprintf(chart->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"/>\n", x, y,
			point == roofline->points.items ? 6 : 4);
		last_y = fabs(x - last_x) < 100 && fabs(y + LABEL - last_y) < 2 * LABEL ?
				 last_y + LABEL :
				 y + LABEL;
		last_x = x;
		fprintf(chart->out, "<text x=\"%.1f\" y=\"%.1f\">", x + 8, last_y);
		lsk_markup_print_cut(chart->out, point->name, 28);
		fputs("</text>\n", chart->out);
	}
}

void lsk_roofline_print_svg(const struct lsk_roofline *roofline, FILE *out)
{
	const struct lsk_roof *top = lsk_peaks_arithmetic(&roofline->peaks, roofline->bits);
	const struct lsk_roof *slope = lsk_peaks_bandwidth(
		&roofline->peaks,
		roofline->points.count ? roofline->points.items[0].level : "DRAM");
	struct chart chart = { .out = out };
	const struct lsk_roof *other = NULL; /* The top of the other precision, if it may apply. */
	double widest = 0, peak;

	lsk_vec_for_each(point, &roofline->points) {
		if (point_is_drawn(point) && lsk_roofline_point_bits(point) != roofline->bits)
			other = lsk_peaks_arithmetic(&roofline->peaks,
						     roofline->bits == 32 ? 64 : 32);
	}
	peak = other ? fmax(top->rate, other->rate) : top->rate;
	chart_fit(&chart, roofline, peak);
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"roofline\" role=\"img\" aria-label=\"Roofline\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n<style>\n%s</style>\n",
		WIDTH, HEIGHT, WIDTH, HEIGHT, lsk_asset_roofline_css);
	axes_print(&chart);
	lsk_vec_for_each(roof, &roofline->peaks.roofs)
		widest = fmax(widest, roof->bits ? 0 : roof->rate);
	lsk_vec_for_each(roof, &roofline->peaks.roofs) {
		if (!roof->bits || roof->bits == roofline->bits || roof == other)
			roof_print(&chart, roof, roof == top || roof == other || roof == slope,
				   peak, widest);
	}
	points_print(&chart, roofline);
	if (roofline->peaks.emulated)
		fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">Emulated</text>\n", RIGHT,
			HEIGHT - 8);
	fputs("</svg>\n", out);
}
