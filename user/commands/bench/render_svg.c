// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/render_svg.h"

#include <math.h>
#include <string.h>

#include "base/cpuid.h"
#include "render/markup.h"
#include "render/prose.h"

#define WIDTH	   860
#define HEIGHT	   320
#define LEFT	   70
#define RIGHT	   600
#define TOP	   50
#define BOTTOM	   270
#define LINE	   18
#define MARKS_MOST 7

struct axis {
	double low;
	double high;
	bool is_logarithmic;
	double start; /* In the picture. */
	double end;
};

char *lsk_value_format(double value, const char *unit)
{
	if (strcmp(unit, "bytes") == 0 && value >= 1 << 20)
		return lsk_format("%g MiB", value / (1 << 20));
	if (strcmp(unit, "bytes") == 0 && value >= 1 << 10)
		return lsk_format("%g KiB", value / (1 << 10));
	return lsk_format(value >= 100 ? "%.0f %s" : "%.3g %s", value, unit);
}

static double axis_place(const struct axis *axis, double value)
{
	double part = axis->is_logarithmic ? log(value / axis->low) / log(axis->high / axis->low) :
					     (value - axis->low) / (axis->high - axis->low);

	return axis->start + (isfinite(part) ? fmax(part, 0) : 0.5) * (axis->end - axis->start);
}

/* Round values along it. Returns how many. */
static size_t axis_marks(const struct axis *axis, double marks[MARKS_MOST + 1])
{
	double span = axis->high - axis->low, step = pow(10, floor(log10(span / MARKS_MOST)));
	double factor = exp2(ceil(log2(axis->high / axis->low) / MARKS_MOST));
	size_t count = 1;

	for (int i = 0; span / step > MARKS_MOST; i++)
		step *= i % 3 == 1 ? 2.5 : 2;
	marks[0] = axis->is_logarithmic ? exp2(ceil(log2(axis->low))) :
		   span > 0		? ceil(axis->low / step) * step :
					  axis->low;
	for (; span > 0 && count <= MARKS_MOST; count++) {
		marks[count] =
			axis->is_logarithmic ? marks[count - 1] * factor : marks[count - 1] + step;
		if (marks[count] > axis->high)
			break;
	}
	return count;
}

static void text_print(FILE *out, double x, double y, const char *anchor, const char *text)
{
	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
	lsk_markup_print(out, text);
	fputs("</text>\n", out);
}

static void grid_print(const struct lsk_curve *curve, const struct axis *x, const struct axis *y,
		       FILE *out)
{
	double marks[MARKS_MOST + 1];

	for (size_t i = axis_marks(x, marks); i--;) {
		g_autofree char *label = strcmp(curve->x_name, "bytes") == 0 ?
						 lsk_value_format(marks[i], "bytes") :
						 lsk_format("%.10g", marks[i]);

		fprintf(out, "<path d=\"M%.1f %dV%d\" stroke=\"#e4e7ec\"/>\n",
			axis_place(x, marks[i]), TOP, BOTTOM);
		text_print(out, axis_place(x, marks[i]), BOTTOM + LINE, "middle", label);
	}
	for (size_t i = axis_marks(y, marks); i--;) {
		g_autofree char *label = lsk_format("%g", marks[i]);

		fprintf(out, "<path d=\"M%d %.1fH%d\" stroke=\"#e4e7ec\"/>\n", LEFT,
			axis_place(y, marks[i]), RIGHT);
		text_print(out, LEFT - 8, axis_place(y, marks[i]) + 4, "end", label);
	}
	text_print(out, (LEFT + RIGHT) / 2.0, BOTTOM + 2 * LINE, "middle", curve->x_name);
	text_print(out, LEFT - 8, TOP - 12, "end", curve->y_name);
}

static void points_print(const struct lsk_curve *curve, FILE *out)
{
	struct axis x = { INFINITY, -INFINITY, curve->is_logarithmic, LEFT, RIGHT };
	struct axis y = { curve->is_logarithmic ? 1 : 0, 0, curve->is_logarithmic, BOTTOM, TOP };

	lsk_vec_for_each(point, &curve->points) {
		x.low = fmin(x.low, point->x);
		x.high = fmax(x.high, point->x);
		y.high = fmax(y.high, 1.05 * point->y);
	}
	y.high = y.high > y.low ? y.high : y.low + 1;
	grid_print(curve, &x, &y, out);
	fputs("<polyline fill=\"none\" stroke=\"#3a6bc5\" stroke-width=\"1.5\" points=\"", out);
	lsk_vec_for_each(point, &curve->points)
		fprintf(out, "%.1f,%.1f ", axis_place(&x, point->x), axis_place(&y, point->y));
	fputs("\"/>\n", out);
	lsk_vec_for_each(point, &curve->points)
		fprintf(out,
			"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\" fill=\"#3a6bc5\"><title>%.10g: %.2f</title></circle>\n",
			axis_place(&x, point->x), axis_place(&y, point->y), point->x, point->y);
}

void lsk_curves_print_svg(const struct lsk_curve *curves, size_t count, FILE *out)
{
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" font-family=\"sans-serif\" font-size=\"13\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, HEIGHT * count);
	for (const struct lsk_curve *curve = curves; curve < curves + count; curve++) {
		double y = TOP;

		fprintf(out, "<g transform=\"translate(0 %td)\">\n", HEIGHT * (curve - curves));
		text_print(out, LEFT, LINE, "start", curve->title);
		if (lsk_cpuid_is_emulated())
			text_print(out, LEFT, 2 * LINE, "start", LSK_PROSE_EMULATED);
		if (curve->points.count)
			points_print(curve, out);
		else
			text_print(out, LEFT, TOP + LINE, "start", curve->skipped ?: "");
		lsk_vec_for_each(value, &curve->values) {
			g_autofree char *text = lsk_value_format(value->value, value->unit);
			g_autofree char *line = lsk_format("%s: %s", value->name, text);

			y += LINE;
			text_print(out, RIGHT + LINE, y, "start", line);
		}
		fputs("</g>\n", out);
	}
	fputs("</svg>\n", out);
}
