// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/plan.h"

#include "base/json.h"
#include "base/libraries.h"
#include "capture/probes/lookup.h"
#include "symbols/code/exits.h"
#include "symbols/names/mangling.h"

#define SITES_MAX 1024

struct item {
	struct lsk_probed probed;
	struct lsk_probe_action action;
};

struct planner {
	struct lsk_probe_plan *plan;
	const struct lsk_message_request *request;
	struct lsk_probed_files files;
	LSK_VEC(struct item) items;
	struct lsk_argument
		arguments[LSK_PROBE_VALUES]; /* The id's has the number 0 if it is none. */
	bool has_end;
};

static json_t *list_of(const struct planner *planner, const char *key)
{
	return json_object_get(planner->plan->description, key);
}

static int item_add(struct planner *planner, const char *text, size_t length,
		    enum lsk_probe_role role)
{
	g_autofree char *copy = g_strstrip(g_strndup(text, length));
	struct item *item = lsk_vec_push(&planner->items, (struct item){ .action.role = role });
	json_t *stages = list_of(planner, "stages");
	int err = lsk_probed_find(&item->probed, &planner->files, copy);

	if (err)
		return err;
	item->action.kind = item->probed.points.count ? LSK_PROBE_POINT : LSK_PROBE_ENTRY;
	if (role == LSK_PROBE_MESSAGE && item->probed.points.count)
		return lsk_fail(LSK_ERR_USAGE,
				"a USDT probe is one moment; name two, as in --message %s..END",
				copy);
	if (role != LSK_PROBE_STAGE)
		return 0;
	if (json_array_size(stages) == LSK_PROBE_STAGES_MAX)
		return lsk_fail(LSK_ERR_USAGE, "--stage takes %d names at most",
				LSK_PROBE_STAGES_MAX);
	item->action.stage = json_array_size(stages);
	return json_array_append_new(stages, lsk_json_text(item->probed.name));
}

/* How far it is to the first @separator outside a C++ name's brackets, or to the end. */
static size_t name_length(const char *text, const char *separator)
{
	int depth = 0;
	size_t i;

	for (i = 0; text[i]; i++) {
		bool is_parent = text[i] == '.' && strspn(text + i, ".") == 2 && text[i + 2] == '/';

		if (depth <= 0 && !is_parent && g_str_has_prefix(text + i, separator))
			break;
		depth += !!strchr("<(", text[i]) - !!strchr(">)", text[i]);
	}
	return i;
}

static int items_find(struct planner *planner)
{
	const char *text = planner->request->function;
	size_t length = name_length(text, "..");
	int err;

	planner->has_end = text[length];
	err = item_add(planner, text, length,
		       planner->has_end ? LSK_PROBE_BEGIN : LSK_PROBE_MESSAGE);
	if (!err && planner->has_end)
		err = item_add(planner, text + length + 2, strlen(text), LSK_PROBE_END);
	lsk_vec_for_each(list, &planner->request->stages) {
		for (text = *list; !err && text; text = text[length] ? text + length + 1 : NULL) {
			length = name_length(text, ",");
			err = item_add(planner, text, length, LSK_PROBE_STAGE);
		}
	}
	return err;
}

static int arguments_parse(struct planner *planner)
{
	const struct lsk_message_request *request = planner->request;
	int err = request->id ? lsk_argument_parse(&planner->arguments[0], request->id) : 0;

	if (request->tags.count > LSK_STAMP_MAX_TAGS)
		return lsk_fail(LSK_ERR_USAGE, "a message takes %d tags at most",
				LSK_STAMP_MAX_TAGS);
	planner->plan->nr_values = 1 + request->tags.count;
	for (size_t i = 0; !err && i < request->tags.count; i++) {
		const char *tag = request->tags.items[i], *equals = strchr(tag, '=');
		g_autofree char *name = g_strndup(tag, strcspn(tag, "="));

		json_array_append_new(list_of(planner, "tags"), lsk_json_text(name));
		err = lsk_argument_parse(&planner->arguments[1 + i], equals ? equals + 1 : tag);
	}
	return err;
}

static struct lsk_probe_site *site_get(struct planner *planner, const struct lsk_probed_file *file,
				       uint64_t address)
{
	uint64_t offset = lsk_image_address_to_offset(file->image, address);

	lsk_vec_for_each(site, &planner->plan->sites) {
		if (site->offset == offset && strcmp(site->path, file->reachable) == 0)
			return site;
	}
	return lsk_vec_push(&planner->plan->sites,
			    (struct lsk_probe_site){ lsk_strdup(file->reachable), offset,
						     .is_go = file->image->is_go });
}

/* Tags are read where a message begins. So is its id, and also wherever another thread may have it. */
static int values_place(const struct planner *planner, const struct item *item,
			struct lsk_probe_site *site, const struct lsk_usdt *usdt)
{
	bool begins =
		item->action.role == LSK_PROBE_MESSAGE || item->action.role == LSK_PROBE_BEGIN;

	for (unsigned int i = 0; i < planner->plan->nr_values; i++) {
		struct lsk_argument argument = planner->arguments[i];
		int err;

		if (!argument.number || !(begins || (!i && planner->has_end)))
			continue;
		err = usdt ? lsk_fetch_of_usdt(&site->values[i], argument, usdt) :
			     lsk_fetch_of_function(&site->values[i], argument, site->is_go);
		if (err)
			return lsk_fail(err, "cannot take arg%u of %s: %s", argument.number,
					item->probed.name, lsk_error_message());
	}
	return 0;
}

/* Then the call goes on, and ends when that function does. */
static bool callee_is_probed(const struct planner *planner, const char *callee)
{
	g_autofree char *brief = callee ? lsk_mangled_brief(callee) : NULL;

	lsk_vec_for_each(item, &planner->items) {
		if (item->action.role != LSK_PROBE_BEGIN &&
		    g_strcmp0(item->probed.name, brief) == 0)
			return true;
	}
	return false;
}

static int exits_place(struct planner *planner, const struct item *item,
		       const struct lsk_exits *exits)
{
	const struct lsk_exit *jump = NULL;
	g_autofree char *callee = NULL;

	if (!exits->list.count)
		return lsk_fail(
			LSK_ERR_USAGE,
			"%s never returns; name a function that it calls for each message, or two as BEGIN..END",
			item->probed.name);
	lsk_vec_for_each(exit, &exits->list) {
		if (callee_is_probed(planner, exit->callee))
			continue;
		site_get(planner, item->probed.file, exit->address)->is_exit = true;
		jump = exit->is_jump ? exit : jump;
	}
	callee = jump && jump->callee ? lsk_mangled_brief(jump->callee) : NULL;
	if (jump)
		lsk_note("%s can end in a tail call of %s, whose time is then left out",
			 item->probed.name, callee ?: "a pointer");
	return 0;
}

static int function_place(struct planner *planner, const struct item *item,
			  const struct lsk_extent *function)
{
	struct lsk_probe_action action = item->action;
	struct lsk_probe_site *site;
	struct lsk_exits exits;
	int err = lsk_exits_find(&exits, item->probed.file->image, function);

	if (err) {
		lsk_vec_free(&exits.list);
		return lsk_fail(err, "%s cannot be probed safely: %s; name its caller",
				item->probed.name, lsk_error_message());
	}
	action.loops = exits.loops;
	site = site_get(planner, item->probed.file, exits.entry);
	lsk_vec_push(&site->actions, action);
	err = values_place(planner, item, site, NULL);
	if (!err && site->values[0].mask + site->values[1].mask &&
	    (strstr(function->name, ".constprop.") || strstr(function->name, ".isra.")))
		lsk_warn("the compiler has changed the arguments of %s, so they may be others",
			 item->probed.name);
	if (!err && action.role != LSK_PROBE_BEGIN)
		err = exits_place(planner, item, &exits);
	lsk_vec_free(&exits.list);
	return err;
}

static int point_place(struct planner *planner, const struct item *item,
		       const struct lsk_usdt *usdt)
{
	struct lsk_probe_site *site = site_get(planner, item->probed.file, usdt->address);

	site->semaphore = usdt->semaphore;
	lsk_vec_push(&site->actions, item->action);
	return values_place(planner, item, site, usdt);
}

static int sites_place(struct planner *planner)
{
	int err = lsk_library_require(LSK_LIBRARY_ZYDIS, "--message");

	lsk_vec_for_each(item, &planner->items) {
		for (size_t i = 0; !err && i < item->probed.functions.count; i++)
			err = function_place(planner, item, item->probed.functions.items[i]);
		for (size_t i = 0; !err && i < item->probed.points.count; i++)
			err = point_place(planner, item, &item->probed.points.items[i]);
	}
	if (!err && planner->plan->sites.count > SITES_MAX)
		return lsk_fail(LSK_ERR_USAGE,
				"that needs %zu probes, and %d is the most; name fewer",
				planner->plan->sites.count, SITES_MAX);
	return err;
}

static int functions_describe(const struct planner *planner)
{
	json_t *functions = json_array();

	json_object_set_new(planner->plan->description, "functions", functions);
	if (planner->request->id || planner->request->tags.count)
		return lsk_fail(
			LSK_ERR_USAGE,
			"a trace has no arguments for --message-id or --message-tag; leave those out, or --pt");
	lsk_vec_for_each(item, &planner->items) {
		if (item->probed.points.count)
			return lsk_fail(
				LSK_ERR_USAGE,
				"a trace has only calls, and %s is none; name a function, or leave out --pt",
				item->probed.name);
		lsk_vec_for_each(function, &item->probed.functions)
			json_array_append_new(
				functions,
				json_pack("{so sI si si}", "file",
					  lsk_json_text(basename(item->probed.file->path)),
					  "address", (json_int_t)(*function)->start, "role",
					  item->action.role, "stage", item->action.stage));
	}
	return 0;
}

static int request_check(const struct lsk_request *request)
{
	const struct lsk_target *target = &request->target;

	if (!lsk_target_measures_command(target) && !target->pids.count && !target->tids.count)
		return lsk_fail(LSK_ERR_USAGE, "--message needs a command or -p to look '%s' up in",
				request->messages.function);
	if (request->trace.wanted && request->flight.over_ns)
		return lsk_fail(
			LSK_ERR_USAGE,
			"a trace is read only afterwards, so --keep-over cannot see its messages; leave out one of --pt, --message and --keep-over");
	return 0;
}

int lsk_probe_plan_make(struct lsk_probe_plan *plan, const struct lsk_request *request)
{
	struct planner planner = { plan, &request->messages, .files.target = &request->target };
	int err = request_check(request);

	plan->description = json_pack("{s[] s[] sb}", "stages", "tags", "has_ids",
				      request->messages.id != NULL);
	if (!err)
		err = arguments_parse(&planner);
	if (!err)
		err = items_find(&planner);
	if (!err) {
		json_object_set_new(plan->description, "name",
				    lsk_json_text(planner.items.items[0].probed.name));
		json_object_set_new(plan->description, "has_end", json_boolean(planner.has_end));
		json_object_set_new(plan->description, "is_go",
				    json_boolean(planner.items.items[0].probed.file->image->is_go));
		err = request->trace.wanted ? functions_describe(&planner) : sites_place(&planner);
	}

	lsk_vec_for_each(item, &planner.items)
		lsk_probed_free(&item->probed);
	lsk_vec_free(&planner.items);
	lsk_probed_files_free(&planner.files);
	return err;
}

void lsk_probe_plan_free(struct lsk_probe_plan *plan)
{
	lsk_vec_for_each(site, &plan->sites) {
		free(site->path);
		lsk_vec_free(&site->actions);
	}
	lsk_vec_free(&plan->sites);
	json_decref(plan->description);
}
