// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/render_topdown.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/prose.h"

static double change_percent(const double pair[2])
{
	return 100 * (pair[1] / pair[0] - 1);
}

static bool is_count(double slots)
{
	return slots >= 0 && slots < 0x1p64;
}

static struct lsk_table *nodes_table(const struct lsk_topdown_diff *diff, bool all)
{
	struct lsk_table *table = lsk_table_new("nodes");
	bool is_hybrid = false, has_doubts = false;

	lsk_vec_for_each(node, &diff->nodes) {
		is_hybrid |= node->core != NULL;
		has_doubts |= node->matters && node->is_uncertain;
	}
	lsk_table_add_column(table, "core", is_hybrid ? "Core" : NULL);
	lsk_table_add_column(table, "name", "Node");
	lsk_table_add_column(table, "before_percent", "Before");
	lsk_table_add_column(table, "after_percent", "After");
	lsk_table_add_column(table, "change_points", "Points");
	lsk_table_add_column(table, "before_slots", "Slots before");
	lsk_table_add_column(table, "after_slots", "Slots after");
	lsk_table_add_column(table, "slots_change_percent", "Change");
	lsk_table_add_column(table, "uncertain", has_doubts ? "Uncertain" : NULL);

	lsk_vec_for_each(node, &diff->nodes) {
		if (!all && !node->matters)
			continue;
		lsk_table_put_text(table, node->core);
		lsk_table_put_text(table, node->name);
		lsk_table_put_percent(table, node->percent[0]);
		lsk_table_put_percent(table, node->percent[1]);
		lsk_table_put_real(table, node->percent[1] - node->percent[0]);
		for (int side = 0; side < 2; side++) {
			if (is_count(node->slots[side]))
				lsk_table_put_count(table, node->slots[side]);
			else
				lsk_table_put_none(table);
		}
		lsk_table_put_percent(table, change_percent(node->slots));
		lsk_table_put_flag(table, node->is_uncertain);
	}
	return table;
}

static void core_print(const struct lsk_core_change *core, FILE *out)
{
	const char *before = core->bottleneck[0] ? core->bottleneck[0] : "none";
	const char *after = core->bottleneck[1] ? core->bottleneck[1] : "none";
	char numbers[2][LSK_NUMBER_MAX];
	char *text;

	if (!core->model[0] || !core->model[1])
		text = lsk_strdup("Only one of the runs counted on this kind of core.");
	else if (strcmp(before, after) == 0)
		text = lsk_format("The bottleneck is still %s.", after);
	else
		text = lsk_format("The bottleneck moved from %s to %s.", before, after);
	fputc('\n', out);
	if (core->core) {
		lsk_text_print(out, core->core);
		fputs(" cores: ", out);
	}
	lsk_prose_print(out, 0, text);
	free(text);

	if (is_count(core->slots[0]) && is_count(core->slots[1]))
		fprintf(out, "All slots went from %s to %s (%+.1f%%).\n",
			lsk_count_format(numbers[0], core->slots[0]),
			lsk_count_format(numbers[1], core->slots[1]), change_percent(core->slots));
	if (core->model[0] && core->model[1] && strcmp(core->model[0], core->model[1]) != 0)
		fputs("The runs are from different CPU models, whose slots cannot be compared.\n",
		      out);
}

static json_t *cores_to_json(const struct lsk_topdown_diff *diff)
{
	json_t *cores = json_array();

	lsk_vec_for_each(core, &diff->cores)
		json_array_append_new(
			cores, json_pack("{so so so so so}", "core", lsk_json_text(core->core),
					 "before_bottleneck", lsk_json_text(core->bottleneck[0]),
					 "after_bottleneck", lsk_json_text(core->bottleneck[1]),
					 "before_slots", lsk_json_real(core->slots[0]),
					 "after_slots", lsk_json_real(core->slots[1])));
	return cores;
}

void lsk_topdown_diff_print(const struct lsk_topdown_diff *diff, enum lsk_output_format format,
			    FILE *out)
{
	struct lsk_table *table = nodes_table(diff, format != LSK_OUTPUT_TEXT);

	lsk_table_set_field(table, "emulated", json_boolean(diff->emulated));
	lsk_table_set_field(table, "cores", cores_to_json(diff));
	if (format == LSK_OUTPUT_TEXT && diff->emulated)
		fputs(LSK_PROSE_EMULATED "\n\n", out);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
	if (format != LSK_OUTPUT_TEXT)
		return;
	lsk_vec_for_each(core, &diff->cores)
		core_print(core, out);
}
