// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/topdown.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files/file.h"

#define RUN_MARK      "lowskid_topdown"
#define RUN_VERSION   1
#define RUN_MAX_BYTES (256 << 20)
#define RUN_MAX_NODES 4096

/* An editor on Windows may put a byte order mark first. */
static const char *json_start(const char *text)
{
	return g_str_has_prefix(text, "\ufeff") ? g_utf8_next_char(text) : text;
}

bool lsk_topdown_is_saved_run(const char *path)
{
	struct stat status;
	char start[256] = "";
	FILE *file;

	/* Reading a pipe would use up its bytes. */
	if (stat(path, &status) || !S_ISREG(status.st_mode) || !(file = fopen(path, "re")))
		return false;
	start[fread(start, 1, sizeof(start) - 1, file)] = '\0';
	fclose(file);
	return *json_start(start) == '{' && strstr(start, "\"" RUN_MARK "\"");
}

static const char *member_text(const json_t *object, const char *name)
{
	return json_string_value(json_object_get(object, name));
}

static double member_number(const json_t *object, const char *name)
{
	const json_t *value = json_object_get(object, name);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

static int run_read(json_t **run, const char *path)
{
	size_t size, nodes;
	char *text = lsk_file_read(path, RUN_MAX_BYTES, &size);
	json_error_t error;

	if (!text)
		return LSK_ERR_SYSTEM;
	*run = json_loadb(json_start(text), text + size - json_start(text), 0, &error);
	free(text);
	if (!*run)
		return lsk_fail(LSK_ERR_DATA,
				"%s is not a run that 'topdown -o' saved (line %d: %s)", path,
				error.line, error.text);
	if (member_number(*run, RUN_MARK) > RUN_VERSION)
		return lsk_fail(LSK_ERR_DATA, "%s needs a newer lowskid", path);

	nodes = json_array_size(json_object_get(*run, "nodes"));
	if (member_number(*run, RUN_MARK) != RUN_VERSION || !nodes || nodes > RUN_MAX_NODES ||
	    json_array_size(json_object_get(*run, "cores")) > nodes)
		return lsk_fail(LSK_ERR_DATA, "%s is not a run that 'topdown -o' saved", path);
	return 0;
}

static void core_add(struct lsk_topdown_diff *diff, const json_t *core, int side)
{
	const char *label = member_text(core, "core");
	struct lsk_core_change *change = NULL;

	lsk_vec_for_each(known, &diff->cores) {
		if (!g_strcmp0(known->core, label))
			change = known;
	}
	if (!change)
		change = lsk_vec_push(&diff->cores,
				      (struct lsk_core_change){ label, .slots = { NAN, NAN } });
	change->model[side] = member_text(core, "model");
	change->bottleneck[side] = member_text(core, "bottleneck");
	change->slots[side] = member_number(core, "slots");
}

static void node_add(struct lsk_topdown_diff *diff, const json_t *node, int side)
{
	const char *name = member_text(node, "name"), *core = member_text(node, "core");
	struct lsk_node_change *change = NULL;

	if (!name)
		return;
	lsk_vec_for_each(known, &diff->nodes) {
		if (!g_strcmp0(known->name, name) && !g_strcmp0(known->core, core))
			change = known;
	}
	if (!change)
		change = lsk_vec_push(&diff->nodes,
				      (struct lsk_node_change){ name, core, .percent = { NAN, NAN },
								.slots = { NAN, NAN } });
	change->percent[side] = member_number(node, "percent");
	change->slots[side] = member_number(node, "slots");
	change->matters |=
		!strchr(name, '.') || json_is_true(json_object_get(node, "over_threshold"));
	change->is_uncertain |= member_text(node, "doubt") != NULL;
}

int lsk_topdown_diff_read(struct lsk_topdown_diff *diff, const char *before, const char *after)
{
	*diff = (struct lsk_topdown_diff){ 0 };
	for (int side = 0; side < 2; side++) {
		int err = run_read(&diff->runs[side], side ? after : before);
		const json_t *run = diff->runs[side], *item;
		size_t i;

		if (err)
			return err;
		diff->emulated |= json_is_true(json_object_get(run, "emulated"));
		json_array_foreach(json_object_get(run, "cores"), i, item)
			core_add(diff, item, side);
		json_array_foreach(json_object_get(run, "nodes"), i, item)
			node_add(diff, item, side);
	}
	return 0;
}

void lsk_topdown_diff_free(struct lsk_topdown_diff *diff)
{
	json_decref(diff->runs[0]);
	json_decref(diff->runs[1]);
	lsk_vec_free(&diff->cores);
	lsk_vec_free(&diff->nodes);
}
