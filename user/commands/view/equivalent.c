// SPDX-License-Identifier: GPL-2.0
#include "commands/view/equivalent.h"

#include <inttypes.h>
#include <string.h>

static void option_add(json_t *line, const char *name, const char *value)
{
	g_autofree char *option = lsk_format("--%s", name);

	if (!value)
		return;
	json_array_append_new(line, json_string(option));
	json_array_append_new(line, lsk_json_text(value));
}

static const char *choice_of(const struct lsk_choices *choices, int id)
{
	switch (id) {
	case LSK_FILTER_TIDS:
		return choices->tid;
	case LSK_FILTER_CPUS:
		return choices->cpu;
	case LSK_FILTER_DSOS:
		return choices->dso;
	case LSK_FILTER_TIME:
		return choices->time;
	default:
		return NULL;
	}
}

static void reading_add(json_t *line, const struct lsk_content *content,
			const struct lsk_choices *choices)
{
	bool is_flight = content->reader->description->flight_over_ns;

	option_add(line, "symfs", content->reading->symfs);
	option_add(line, "vmlinux", content->reading->vmlinux);
	lsk_vec_for_each(given, &content->reading->filter_options) {
		bool of_messages = given->id == LSK_FILTER_TIME || given->id == LSK_FILTER_PIDS;

		if (choices ? !choice_of(choices, given->id) : of_messages && !is_flight)
			option_add(line, lsk_filter_option_name(given->id), given->value);
	}
}

static void threshold_add(json_t *line, const struct lsk_tail_options *slow)
{
	g_autofree char *over = lsk_format("%" PRIu64 "ns", slow->over_ns);
	g_autofree char *percentile = lsk_format("%g", slow->percentile);

	if (slow->by_time)
		option_add(line, "over", over);
	else if (slow->percentile != LSK_TAIL_PERCENTILE)
		option_add(line, "percentile", percentile);
}

json_t *lsk_equivalent_words(const struct lsk_content *content, const struct lsk_choices *choices,
			     const char *const *words)
{
	static const int chosen[] = { LSK_FILTER_TIDS, LSK_FILTER_CPUS, LSK_FILTER_DSOS,
				      LSK_FILTER_TIME };
	json_t *line = json_pack("[s]", "lowskid");

	for (; *words; words++)
		json_array_append_new(line, lsk_json_text(*words));
	if (content->file && strcmp(content->file, LSK_FILE_DEFAULT) != 0) {
		json_array_append_new(line, json_string("-i"));
		json_array_append_new(line, lsk_json_text(content->file));
	}
	if (content->reading)
		reading_add(line, content, choices);
	if (!choices)
		threshold_add(line, &content->slow);
	for (size_t i = 0; choices && i < LSK_ARRAY_SIZE(chosen); i++)
		option_add(line, lsk_filter_option_name(chosen[i]), choice_of(choices, chosen[i]));
	return line;
}
