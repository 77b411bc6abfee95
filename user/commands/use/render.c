// SPDX-License-Identifier: GPL-2.0
#include "commands/use/render.h"

#include <math.h>
#include <string.h>

#include "render/prose.h"

bool lsk_usage_is_shown(const struct lsk_use *use, const struct lsk_usage *usage)
{
	const struct lsk_gauge *last = &usage->last;

	if (last->resource == LSK_RESOURCE_ONE_CPU)
		return usage == use->bottleneck;
	if (last->resource == LSK_RESOURCE_DISK || last->resource == LSK_RESOURCE_NETWORK)
		return fmax(last->work[0], last->work[1]) != 0 || usage->errors > 0;
	return true;
}

char *lsk_usage_title(const struct lsk_usage *usage)
{
	static const struct {
		const char *all;
		const char *one;
	} titles[LSK_RESOURCES] = {
		[LSK_RESOURCE_MEMORY] = { "memory", NULL },
		[LSK_RESOURCE_GROUP_MEMORY] = { "a memory limit", "the memory limit of cgroup" },
		[LSK_RESOURCE_GROUP_CPU] = { "a CPU limit", "the CPU limit of cgroup" },
		[LSK_RESOURCE_GROUP_TASKS] = { "a task limit", "the task limit of cgroup" },
		[LSK_RESOURCE_DISK] = { "the disks", "disk" },
		[LSK_RESOURCE_NETWORK] = { "the network", "interface" },
		[LSK_RESOURCE_CPUS] = { "the CPU", NULL },
		[LSK_RESOURCE_ONE_CPU] = { "a CPU", "CPU" },
	};
	enum lsk_resource resource = usage->first.resource;

	if (!titles[resource].one || strcmp(usage->first.name, "all") == 0)
		return lsk_strdup(titles[resource].all);
	return lsk_format("%s %s", titles[resource].one, usage->first.name);
}

/* Beside another verdict, it is not called the bottleneck. */
static void bottleneck_print(const struct lsk_use *use, bool stands_alone, FILE *out)
{
	const struct lsk_usage *bottleneck = use->bottleneck;
	g_autofree char *title = lsk_usage_title(bottleneck);
	size_t bursts = bottleneck->bursts.count;

	if (bottleneck->first.resource == LSK_RESOURCE_ONE_CPU)
		fprintf(out, "The machine has idle CPUs, but %s was fully used", title);
	else if (!stands_alone)
		fprintf(out, "On this machine, %s was saturated", title);
	else
		fprintf(out, "The bottleneck is %s, which was saturated", title);
	fprintf(out, " for %.1f s of the %.1f s run.", bottleneck->saturated_seconds, use->seconds);
	if (bottleneck->saturated_seconds < use->seconds / 2)
		fprintf(out, " That came in %zu burst%s, so the average utilization looks low.",
			bursts, bursts == 1 ? "" : "s");
}

static void advice_print(const struct lsk_gauge *bottleneck, FILE *out)
{
	switch (bottleneck->resource) {
	case LSK_RESOURCE_CPUS:
		fputs(" 'lowskid record -a' and 'lowskid report' show which code ran.", out);
		break;
	case LSK_RESOURCE_ONE_CPU:
		fprintf(out,
			" 'lowskid record -C %s' and 'lowskid report' show which code ran there.",
			bottleneck->name);
		break;
	case LSK_RESOURCE_GROUP_CPU:
	case LSK_RESOURCE_GROUP_MEMORY:
	case LSK_RESOURCE_GROUP_TASKS:
		fputs(" Raise the limit, or use less.", out);
		break;
	default:
		fputs(" 'lowskid record --off-cpu' and 'lowskid offcpu' show which code waited for it.",
		      out);
	}
}

/* Appends "@before A, B." if any resource is picked. */
static void picked_print(const struct lsk_use *use, bool (*picks)(const struct lsk_usage *usage),
			 const struct lsk_usage *except, const char *before, FILE *out)
{
	size_t count = 0;

	lsk_vec_for_each(usage, &use->usages) {
		g_autofree char *title = NULL;

		if (usage == except || !lsk_usage_is_shown(use, usage) || !picks(usage))
			continue;
		title = lsk_usage_title(usage);
		fprintf(out, "%s %s", count++ ? "," : before, title);
	}
	if (count)
		fputc('.', out);
}

static bool usage_saturates(const struct lsk_usage *usage)
{
	return usage->bursts.count;
}

static bool usage_errs(const struct lsk_usage *usage)
{
	return usage->errors > 0;
}

static bool usage_is_unknown(const struct lsk_usage *usage)
{
	return isnan(usage->utilization) && isnan(usage->saturation);
}

char *lsk_use_verdict(const struct lsk_use *use, bool with_advice)
{
	char *text = NULL;
	size_t size;
	FILE *out = lsk_text_stream(&text, &size);

	if (use->bottleneck)
		bottleneck_print(use, with_advice, out);
	else if (use->seconds < 1)
		fprintf(out, "A run of %.2f s is too short to tell whether anything saturates.",
			use->seconds);
	else
		fprintf(out, "No resource that could be read was saturated in %.1f s.",
			use->seconds);
	picked_print(use, usage_saturates, use->bottleneck, " Also saturated:", out);
	picked_print(use, usage_errs, NULL, " There were errors on", out);
	picked_print(use, usage_is_unknown, NULL, " Nothing is known of", out);
	if (with_advice && use->bottleneck)
		advice_print(&use->bottleneck->first, out);
	fclose(out);
	return text;
}

static void figure_put(struct lsk_table *table, enum lsk_output_format format, double value,
		       void (*put)(struct lsk_table *table, double value))
{
	if (format == LSK_OUTPUT_TEXT && !isfinite(value))
		lsk_table_put_text(table, "unknown");
	else
		put(table, value);
}

static void whole_put(struct lsk_table *table, double value)
{
	if (isfinite(value))
		lsk_table_put_integer(table, llround(value));
	else
		lsk_table_put_none(table);
}

static json_t *bursts_to_json(const struct lsk_use *use)
{
	json_t *bursts = json_array();

	lsk_vec_for_each(usage, &use->usages) {
		lsk_vec_for_each(burst, &usage->bursts)
			json_array_append_new(
				bursts, json_pack("{ss so sf sf}", "resource",
						  lsk_resource_kinds[usage->first.resource].name,
						  "name", lsk_json_text(usage->first.name), "begin",
						  burst->begin, "end", burst->end));
	}
	return bursts;
}

void lsk_use_print(const struct lsk_use *use, enum lsk_output_format format, FILE *out)
{
	struct lsk_table *table = lsk_table_new("resources");
	const struct lsk_usage *bottleneck = use->bottleneck;
	g_autofree char *verdict = lsk_use_verdict(use, true);

	lsk_table_add_column(table, "resource", "Resource");
	lsk_table_add_column(table, "name", "Name");
	lsk_table_add_column(table, "utilization", "Used");
	lsk_table_add_column(table, "peak", "Peak");
	lsk_table_add_column(table, "saturation", "Saturation");
	lsk_table_add_column(table, "saturation_unit", "");
	lsk_table_add_column(table, "errors", "Errors");
	lsk_table_add_column(table, "bursts", "Bursts");
	lsk_table_add_column(table, "saturated_seconds", "Seconds");
	lsk_vec_for_each(usage, &use->usages) {
		const struct lsk_resource_kind *kind = &lsk_resource_kinds[usage->first.resource];

		if (format == LSK_OUTPUT_TEXT && !lsk_usage_is_shown(use, usage))
			continue;
		lsk_table_put_text(table, kind->name);
		lsk_table_put_text(table, usage->first.name);
		figure_put(table, format, usage->utilization, lsk_table_put_percent);
		figure_put(table, format, usage->peak, lsk_table_put_percent);
		figure_put(table, format, usage->saturation, lsk_table_put_real);
		lsk_table_put_text(table, kind->unit);
		figure_put(table, format, usage->errors, whole_put);
		lsk_table_put_count(table, usage->bursts.count);
		lsk_table_put_real(table, usage->saturated_seconds);
	}
	lsk_table_set_field(table, "seconds", lsk_json_real(use->seconds));
	lsk_table_set_field(table, "bursts", bursts_to_json(use));
	lsk_table_set_field(table, "verdict", lsk_json_text(verdict));
	lsk_table_set_field(table, "saturated",
			    bottleneck ?
				    json_pack("{ss so}", "resource",
					      lsk_resource_kinds[bottleneck->first.resource].name,
					      "name", lsk_json_text(bottleneck->first.name)) :
				    json_null());
	lsk_table_print(table, format, out);
	if (format == LSK_OUTPUT_TEXT) {
		fputc('\n', out);
		lsk_prose_print(out, 0, verdict);
	}
	lsk_table_free(table);
}
