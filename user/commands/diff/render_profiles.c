// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/render_profiles.h"

#include <math.h>

#include "render/flame.h"
#include "render/prose.h"
#include "render/trust.h"

#define OWN_ROWS 5

static const char *const titles[LSK_SIDES] = { "Before", "After" };
static const char caveat[] =
	"Noise is the change that sampling alone can cause, with 95% confidence for all rows together. "
	"Compare two runs of one build to see how much else varies.";

static bool diff_has_counts(const struct lsk_profile_diff *diff)
{
	return diff->units.events[LSK_SIDE_BASELINE];
}

static const struct lsk_described_event *run_event(const struct lsk_diff_run *run)
{
	return run->profile ? &run->profile->description->events[run->event] : NULL;
}

static char *run_format(const struct lsk_diff_run *run)
{
	const struct lsk_described_event *event = run_event(run);
	char samples[LSK_NUMBER_MAX], total[LSK_NUMBER_MAX];
	uint64_t period;

	lsk_count_format(samples, run->samples);
	if (!event)
		return lsk_format("%s, folded stacks whose counts are taken for %s samples",
				  run->name, samples);
	period = run->profile->events[run->event].period;
	return lsk_format("%s, %s samples of %s, which stand for %s%s%s", run->name, samples,
			  event->name,
			  event->slot == LSK_SLOT_TIMER ? lsk_ns_format(total, (double)period) :
							  lsk_count_format(total, period),
			  event->slot == LSK_SLOT_TIMER ? "" : " events",
			  run->profile->description->emulated ? " (emulated)" : "");
}

static json_t *run_to_json(const struct lsk_diff_run *run)
{
	const struct lsk_profile *profile = run->profile;
	json_t *json = profile ? lsk_trust_to_json(profile) :
				 json_pack("{so}", "filter", lsk_trust_filter_to_json(run->filter));

	json_object_set_new(json, "file", lsk_json_text(run->name));
	json_object_set_new(json, "event", lsk_json_text(profile ? run_event(run)->name : NULL));
	json_object_set_new(json, "samples", lsk_json_count(run->samples));
	json_object_set_new(json, "period",
			    profile ? lsk_json_count(profile->events[run->event].period) :
				      json_null());
	return json;
}

static double run_count(const struct lsk_diff_run *run)
{
	return (double)(run->profile ? run->profile->events[run->event].period : run->samples);
}

static void head_print(const struct lsk_profile_diff *diff, FILE *out)
{
	const char *what = diff_has_counts(diff) ? "count" : "share";
	double total = 100 * (run_count(&diff->runs[1]) / run_count(&diff->runs[0]) - 1);
	g_autofree char *first = NULL;
	size_t changed = 0;

	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		g_autofree char *text = run_format(&diff->runs[side]);

		lsk_topic_print(out, titles[side], "%s", text);
	}
	lsk_vec_for_each(row, &diff->changes)
		changed += diff_has_counts(diff) ? row->count_significant : row->significant;
	first = diff_has_counts(diff) ?
			lsk_format("The total changed by %+.1f%%.", total) :
			lsk_strdup(
				"The runs count different things, so only their shares compare, and one that grows makes the others shrink.");
	if (changed)
		lsk_topic_print(out, "Verdict", "%s %zu %s%s changed by more than noise. %s", first,
				changed, what, changed == 1 ? "" : "s", caveat);
	else
		lsk_topic_print(out, "Verdict", "%s No %s changed by more than noise. %s", first,
				what, caveat);
	fputc('\n', out);
}

static struct lsk_table *own_tabulate(const lsk_own_changes *changes)
{
	struct lsk_table *table = lsk_table_new("own");

	lsk_table_add_column(table, "before_ns", titles[LSK_SIDE_BASELINE]);
	lsk_table_add_column(table, "after_ns", titles[LSK_SIDE_MAIN]);
	lsk_table_add_column(table, "change_ns", "Change");
	lsk_table_add_column(table, "waiting_change_ns", "Of it, waiting");
	lsk_table_add_column(table, "symbol",
			     "Your function, with the libraries, kernel and waits under it");
	lsk_vec_for_each(change, changes) {
		lsk_table_put_ns(table, 1e9 * change->seconds[LSK_SIDE_BASELINE]);
		lsk_table_put_ns(table, 1e9 * change->seconds[LSK_SIDE_MAIN]);
		lsk_table_put_ns(table, 1e9 * lsk_own_change_seconds(change));
		lsk_table_put_ns(table, 1e9 * change->waiting_change);
		lsk_table_put_text(table, change->name);
	}
	lsk_table_set_limit(table, OWN_ROWS);
	return table;
}

static struct lsk_table *rows_table_new(const struct lsk_profile_diff *diff)
{
	struct lsk_table *table = lsk_table_new("rows");
	bool has_counts = diff_has_counts(diff);

	lsk_table_add_column(table, NULL, has_counts ? titles[LSK_SIDE_BASELINE] : NULL);
	lsk_table_add_column(table, NULL, has_counts ? titles[LSK_SIDE_MAIN] : NULL);
	lsk_table_add_column(table, NULL, has_counts ? "Change" : NULL);
	lsk_table_add_column(table, NULL, has_counts ? "Noise" : NULL);
	lsk_table_add_column(table, "before_percent",
			     has_counts ? "Share" : titles[LSK_SIDE_BASELINE]);
	lsk_table_add_column(table, "after_percent", has_counts ? "Now" : titles[LSK_SIDE_MAIN]);
	lsk_table_add_column(table, "change_points", has_counts ? NULL : "Change");
	lsk_table_add_column(table, "noise_points", has_counts ? NULL : "Noise");
	lsk_table_add_column(table, "significant", NULL);
	lsk_table_add_column(table, NULL, "Verdict");
	lsk_table_add_column(table, "symbol", "Symbol");
	lsk_table_add_column(table, "before_count", NULL);
	lsk_table_add_column(table, "after_count", NULL);
	lsk_table_add_column(table, "change_count", NULL);
	lsk_table_add_column(table, "noise_count", NULL);
	lsk_table_add_column(table, "count_significant", NULL);
	return table;
}

static const char *row_verdict(const struct lsk_profile_diff *diff,
			       const struct lsk_share_change *row)
{
	if (!(diff_has_counts(diff) ? row->count_significant : row->significant))
		return "noise";
	return (diff_has_counts(diff) ? lsk_count_change(row) : row->change) > 0 ? "more" : "less";
}

static void row_put(struct lsk_table *table, const struct lsk_profile_diff *diff,
		    const struct lsk_share_change *row)
{
	const double counts[] = { row->counts[LSK_SIDE_BASELINE], row->counts[LSK_SIDE_MAIN],
				  lsk_count_change(row), row->count_noise };
	const struct lsk_described_event *event = run_event(diff->runs);

	for (size_t i = 0; i < LSK_ARRAY_SIZE(counts); i++) {
		if (event && event->slot == LSK_SLOT_TIMER)
			lsk_table_put_ns(table, counts[i]);
		else
			lsk_table_put_difference(table, llround(counts[i]));
	}
	lsk_table_put_percent(table, row->percents[LSK_SIDE_BASELINE]);
	lsk_table_put_percent(table, row->percents[LSK_SIDE_MAIN]);
	lsk_table_put_real(table, row->change);
	lsk_table_put_real(table, row->noise);
	lsk_table_put_flag(table, row->significant);
	lsk_table_put_text(table, row_verdict(diff, row));
	lsk_table_put_text(table, row->name);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(counts); i++)
		lsk_table_put_real(table, diff_has_counts(diff) ? round(counts[i]) : NAN);
	lsk_table_put_flag(table, row->count_significant);
}

void lsk_profile_diff_print(const struct lsk_profile_diff *diff, enum lsk_output_format format,
			    size_t limit, FILE *out)
{
	struct lsk_table *table = rows_table_new(diff), *own = own_tabulate(&diff->own);

	lsk_vec_for_each(row, &diff->changes)
		row_put(table, diff, row);
	lsk_table_set_field(table, "before", run_to_json(&diff->runs[LSK_SIDE_BASELINE]));
	lsk_table_set_field(table, "after", run_to_json(&diff->runs[LSK_SIDE_MAIN]));
	lsk_table_set_field(table, "own", lsk_table_to_json(own));
	lsk_table_set_limit(table, limit);

	if (format == LSK_OUTPUT_TEXT)
		head_print(diff, out);
	if (format == LSK_OUTPUT_TEXT && diff->own.count) {
		lsk_table_print(own, format, out);
		fputc('\n', out);
	}
	lsk_table_print(table, format, out);
	lsk_table_free(table);
	lsk_table_free(own);
}

/* The widths are those of the later run, so what it lacks has no frame. */
static double gone_percent(struct lsk_flame *flame)
{
	return 100.0 * (double)lsk_flame_gone(flame) /
	       (double)flame->all.weights[LSK_SIDE_BASELINE];
}

void lsk_profile_diff_print_svg(const struct lsk_profile_diff *diff, struct lsk_flame *flame,
				FILE *out)
{
	const struct lsk_diff_run *runs = diff->runs;
	const struct lsk_diff_run *after = &runs[LSK_SIDE_MAIN];
	g_autofree char *before_text = run_format(&runs[LSK_SIDE_BASELINE]);
	g_autofree char *after_text = run_format(after);
	g_autofree char *subtitle = lsk_format(
		"Before: %s\nAfter: %s\n%s%s%s%s\n%.2f%% of the run before is in stacks that are gone; swap the files to see them.",
		before_text, after_text, after->filter ? "Filter: " : "",
		after->filter ? after->filter->text : "", after->filter ? "\n" : "", caveat,
		gone_percent(flame));
	struct lsk_flame_style style = {
		.title = after->name,
		.subtitle = subtitle,
		.unit = after->profile && after->profile->uneven[after->event] ?
				lsk_flame_period_unit(run_event(after)) :
				"samples",
		.baseline = runs[LSK_SIDE_BASELINE].name,
		.changes = diff->changes.items,
		.events_per_weight = diff->units.events[LSK_SIDE_MAIN],
	};

	if (diff_has_counts(diff))
		style.baseline_scale =
			diff->units.events[LSK_SIDE_BASELINE] / diff->units.events[LSK_SIDE_MAIN];
	lsk_flame_print_svg(flame, &style, out);
}
