// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/cpuid.h"
#include "capture/count.h"
#include "cli/command.h"
#include "cli/options.h"
#include "commands/skid/render.h"

static const char usage[] =
	"Usage: lowskid skid [OPTION]...\n"
	"Measure how far an event's samples land from their cause, plain and at each precise level.\n"
	"\n"
	"      --loop NAME       what the loop has once a round: load, miss (of every cache) or branch\n"
	"  -e, --event NAME      an event that this causes, without modifiers (the loop's own)\n"
	"  -C, --cpu N           where to run (the first that is allowed)\n"
	"      --format FORMAT   text, json or csv\n"
	"\n"
	"Examples:\n"
	"  lowskid skid\n"
	"  lowskid skid --loop miss -e mem_load_retired.l2_miss\n";

static const char *const levels[] = { "u", "up", "upp", "uppp" };

enum {
	OPTION_LOOP = 256,
	OPTION_FORMAT
};

struct request {
	enum lsk_skid_loop loop;
	const char *event;
	uint64_t cpu;
	enum lsk_table_format format;
};

static int event_take(struct request *request, const char *event)
{
	const char *terms = strchr(event, '/');
	const char *terms_end = terms ? strchr(terms + 1, '/') : NULL;

	if (request->event || event[strcspn(event, ",/")] == ',' ||
	    (terms_end && strchr(terms_end, ',')))
		return lsk_fail(LSK_ERR_USAGE, "skid measures one event; run it once for each");
	if (strchr(event, ':') || (terms_end && terms_end[1]))
		return lsk_fail(LSK_ERR_USAGE,
				"skid tries each precision itself; leave the modifiers off '%s'",
				event);
	request->event = event;
	return 0;
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case OPTION_LOOP:
		for (request->loop = 0; request->loop < LSK_SKID_LOOPS; request->loop++) {
			if (strcmp(optarg, lsk_skid_loop_names[request->loop]) == 0)
				return 0;
		}
		return lsk_fail(LSK_ERR_USAGE, "--loop takes load, miss or branch, not '%s'",
				optarg);
	case 'e':
		return event_take(request, optarg);
	case 'C':
		return lsk_option_number("-C", optarg, 0, LSK_MAX_CPUS - 1, &request->cpu);
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

static int request_run(const struct request *request)
{
	struct lsk_target target = { 0 };
	struct lsk_skid *skids;
	struct lsk_cores cores;
	const char *event;
	int err;

	lsk_cpuset_add(&target.cpus, request->cpu);
	err = lsk_count_cores(&cores, &target);
	if (err)
		return err;
	event = request->event ?: lsk_skid_event(request->loop, &cores.kinds[0].caps);
	skids = lsk_alloc_array(LSK_ARRAY_SIZE(levels), sizeof(*skids));
	for (size_t i = 0; !err && i < LSK_ARRAY_SIZE(levels); i++) {
		skids[i].event =
			lsk_format("%s%s%s", event, strchr(event, '/') ? "" : ":", levels[i]);
		lsk_skid_measure(&skids[i], request->loop, request->cpu);
		if (skids[i].refusal && !i)
			err = lsk_fail(LSK_ERR_UNSUPPORTED, "%s", skids[i].refusal);
		else if (skids[i].refusal)
			lsk_note("%s", skids[i].refusal);
	}
	if (!err)
		lsk_skid_print(skids, LSK_ARRAY_SIZE(levels), request->loop,
			       lsk_cpuid_is_emulated(), request->format, stdout);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(levels); i++) {
		free(skids[i].event);
		free(skids[i].refusal);
	}
	free(skids);
	return err;
}

int lsk_cmd_skid(int argc, char **argv)
{
	static const struct option options[] = {
		{ "loop", required_argument, NULL, OPTION_LOOP },
		{ "event", required_argument, NULL, 'e' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, ":e:C:h", options, option_take };
	struct lsk_cpuset allowed;
	struct request request = { 0 };
	int err = lsk_cpuset_get_affinity(&allowed, 0);

	request.cpu = lsk_cpuset_next(&allowed, -1);
	if (!err)
		err = lsk_options_parse(&syntax, &request, argc, argv);
	if (!err && optind < argc)
		err = lsk_fail(LSK_ERR_USAGE, "skid runs its own loops, and takes no '%s'",
			       argv[optind]);
	return err ? LSK_MIN(err, 0) : request_run(&request);
}
