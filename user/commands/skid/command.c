// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/target_options.h"
#include "commands/skid/render.h"

struct request {
	enum lsk_skid_loop loop;
	const char *event;
	int cpu;
	struct lsk_target target; /* For its driver. */
};

static int event_take(const struct lsk_given *given, void *field)
{
	const char *event = given->text, **taken = field;
	const char *terms = strchr(event, '/');
	const char *terms_end = terms ? strchr(terms + 1, '/') : NULL;

	if (*taken || event[strcspn(event, ",/")] == ',' || (terms_end && strchr(terms_end, ',')))
		return lsk_fail(LSK_ERR_USAGE, "skid measures one event; run it once for each");
	if (strchr(event, ':') || (terms_end && terms_end[1]))
		return lsk_fail(LSK_ERR_USAGE,
				"skid tries each precision itself; leave the modifiers off '%s'",
				event);
	*taken = event;
	return 0;
}

static int skid_run(struct lsk_cmdline *cmdline)
{
	const struct request *request = cmdline->request;
	struct lsk_skid skids[LSK_SKID_LEVELS] = { 0 };
	int err;

	if (cmdline->nr_arguments)
		return lsk_fail(LSK_ERR_USAGE, "skid runs its own loops, and takes no '%s'",
				cmdline->arguments[0]);
	err = lsk_skids_measure(skids, request->loop, request->event, request->cpu,
				request->target.driver);
	for (size_t i = 0; !err && i < LSK_SKID_LEVELS; i++) {
		if (skids[i].refusal)
			lsk_note("%s", skids[i].refusal);
	}
	if (!err)
		lsk_skids_print(skids, request->loop, cmdline->format, stdout);
	lsk_skids_free(skids);
	return err;
}

static const struct lsk_option options[] = {
	{ "loop", 0, "NAME",
	  "what the loop does once an iteration: load, miss (of every cache) or branch",
	  LSK_CHOICE(struct request, loop, lsk_skid_loop_names), .flags = LSK_LAST_WINS },
	{ "event", 'e', "NAME", "an event that this causes, without modifiers (the loop's own)",
	  LSK_TAKE(struct request, event, event_take), .flags = LSK_REPEATS },
	{ "cpu", 'C', "N", "where to run (the first that is allowed)",
	  LSK_NUMBER(struct request, cpu, 0, LSK_MAX_CPUS - 1), .flags = LSK_LAST_WINS },
	{ 0 },
};

const struct lsk_subcommand lsk_command_skid = {
	.name = "skid",
	.summary = "how far samples land from their cause, at each precision",
	.synopsis = "[OPTION]...",
	.description =
		"Measure how far an event's samples land from their cause, plain and at each precise level.",
	.examples = "lowskid skid\n"
		    "lowskid skid --loop miss -e mem_load_retired.l2_miss",
	.groups = { { .options = options },
		    { lsk_driver_options, .offset = offsetof(struct request, target) } },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .cpu = -1),
	.run = skid_run,
};
