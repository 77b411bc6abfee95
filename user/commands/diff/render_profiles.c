// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/render_profiles.h"

#include "render/flame.h"
#include "render/prose.h"
#include "render/trust.h"

static const char *const titles[LSK_SIDES] = { "Before", "After" };
static const char caveat[] =
	"Noise is the change in percentage points that sampling alone can cause, with 95% confidence for "
	"all rows together. Shares add up to 100%, so one that grows makes the others shrink. Compare two "
	"runs of one build to see how much else varies.";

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

static void head_print(const struct lsk_diff_run runs[LSK_SIDES], size_t changed, FILE *out)
{
	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		g_autofree char *text = run_format(&runs[side]);

		lsk_topic_print(out, titles[side], "%s", text);
	}
	if (changed)
		lsk_topic_print(out, "Verdict", "%zu share%s changed by more than noise. %s",
				changed, changed == 1 ? "" : "s", caveat);
	else
		lsk_topic_print(out, "Verdict", "No share changed by more than noise. %s", caveat);
	fputc('\n', out);
}

static void row_put(struct lsk_table *table, const struct lsk_share_change *row)
{
	lsk_table_put_percent(table, row->percents[LSK_SIDE_BASELINE]);
	lsk_table_put_percent(table, row->percents[LSK_SIDE_MAIN]);
	lsk_table_put_real(table, row->change);
	lsk_table_put_real(table, row->noise);
	lsk_table_put_flag(table, row->significant);
	lsk_table_put_text(table, !row->significant ? "noise" : row->change > 0 ? "more" : "less");
	lsk_table_put_text(table, row->name);
}

void lsk_profile_diff_print(const struct lsk_diff_run runs[LSK_SIDES],
			    const lsk_share_changes *functions, enum lsk_output_format format,
			    size_t limit, FILE *out)
{
	struct lsk_table *table = lsk_table_new("rows");
	size_t changed = 0;

	lsk_table_add_column(table, "before_percent", titles[LSK_SIDE_BASELINE]);
	lsk_table_add_column(table, "after_percent", titles[LSK_SIDE_MAIN]);
	lsk_table_add_column(table, "change_points", "Change");
	lsk_table_add_column(table, "noise_points", "Noise");
	lsk_table_add_column(table, "significant", NULL);
	lsk_table_add_column(table, NULL, "Verdict");
	lsk_table_add_column(table, "symbol", "Symbol");
	lsk_vec_for_each(row, functions) {
		row_put(table, row);
		changed += row->significant;
	}
	lsk_table_set_field(table, "before", run_to_json(&runs[LSK_SIDE_BASELINE]));
	lsk_table_set_field(table, "after", run_to_json(&runs[LSK_SIDE_MAIN]));
	lsk_table_set_limit(table, limit);

	if (format == LSK_OUTPUT_TEXT)
		head_print(runs, changed, out);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

/* The widths are those of the later run, so what it lacks has no frame. */
static double gone_percent(struct lsk_flame *flame)
{
	return 100.0 * (double)lsk_flame_gone(flame) /
	       (double)flame->all.weights[LSK_SIDE_BASELINE];
}

void lsk_profile_diff_print_svg(const struct lsk_diff_run runs[LSK_SIDES], struct lsk_flame *flame,
				const lsk_share_changes *nodes, FILE *out)
{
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
		.changes = nodes->items,
	};

	lsk_flame_print_svg(flame, &style, out);
}
