// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "cmd/command.h"
#include "cmd/reading.h"
#include "output/report.h"
#include "output/trust.h"

#define DEFAULT_OUTPUT "flame.svg"

static const char usage[] =
	"Usage: lowskid flame [OPTION]... [FILE]\n"
	"Draw a capture's stacks as a flame graph.\n"
	"\n"
	"  -o, --output FILE     where to write it (standard output, but " DEFAULT_OUTPUT "\n"
	"                        for an SVG that would go to a terminal)\n"
	"      --format FORMAT   svg, or folded for lines of 'root;...;leaf count'\n"
	"  -e, --event NAME      which event to draw (the first that has samples)\n"
	"      --by comm|tid     put each stack under its thread's name, or name and id\n"
	"      --title TEXT      the heading\n" LSK_READING_HELP LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid flame -o profile.svg\n"
	"  lowskid flame --format folded --by comm\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_BY,
	OPTION_TITLE
};

struct request {
	struct lsk_reading reading;
	const char *output;
	const char *event;
	const char *title;
	bool folded;
	bool by_comm;
	bool by_tid;
	bool help;
};

static int option_take(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'o':
		request->output = optarg;
		return 0;
	case 'e':
		request->event = optarg;
		return 0;
	case OPTION_TITLE:
		request->title = optarg;
		return 0;
	case OPTION_FORMAT:
		request->folded = strcmp(optarg, "folded") == 0;
		if (request->folded || strcmp(optarg, "svg") == 0)
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--format takes svg or folded, not '%s'", optarg);
	case OPTION_BY:
		request->by_comm = strcmp(optarg, "comm") == 0;
		request->by_tid = strcmp(optarg, "tid") == 0;
		if (request->by_comm || request->by_tid)
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--by takes comm or tid, not '%s'", optarg);
	case 'h':
		request->help = true;
		return 0;
	}
	return lsk_reading_option(&request->reading, option, argv);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "event", required_argument, NULL, 'e' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "by", required_argument, NULL, OPTION_BY },
		{ "title", required_argument, NULL, OPTION_TITLE },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	int option, err = 0;

	while (!err &&
	       (option = getopt_long(argc, argv, ":o:e:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
				     options, NULL)) != -1)
		err = option_take(request, option, argv);
	return err;
}

/* Samples of different events do not add up. @name may lack its modifiers. Returns the index. */
static int event_choose(const struct lsk_profile *profile, const char *name)
{
	const struct lsk_described_event *events = profile->description->events;
	size_t length = name ? strlen(name) : 0;
	int chosen = -1;

	for (size_t i = 0; i < profile->description->nr_events; i++) {
		if (!profile->events[i].samples ||
		    (name && strncasecmp(events[i].name, name, length) != 0))
			continue;
		if (name && !events[i].name[length])
			return i;
		if (chosen < 0 && (!name || events[i].name[length] == ':'))
			chosen = i;
	}
	if (chosen < 0 && name)
		return lsk_fail(LSK_ERR_DATA,
				"there are no samples of '%s'; 'lowskid report' shows the events",
				name);
	if (chosen < 0)
		return lsk_fail(
			LSK_ERR_DATA,
			"there are no samples to draw; record for longer, or with a shorter period (-c)");
	if (!name && profile->events[chosen].samples < profile->samples)
		lsk_note("the capture has several events; this is 'lowskid flame -e %s'",
			 events[chosen].name);
	return chosen;
}

static struct lsk_flame *flame_build(const struct request *request,
				     const struct lsk_profile *profile, unsigned int event)
{
	struct lsk_flame *flame = lsk_flame_new();

	lsk_vec_for_each(bucket, &profile->buckets) {
		char *thread;

		if (bucket->event != event)
			continue;
		thread = request->by_tid ? lsk_format("%s/%d", bucket->comm, (int)bucket->tid) :
					   NULL;
		lsk_flame_add_stack(flame, request->by_comm ? bucket->comm : thread, bucket->stack,
				    bucket->tally.samples, 0);
		free(thread);
	}
	return flame;
}

static void flame_print(const struct request *request, const struct lsk_profile *profile,
			unsigned int event, FILE *out)
{
	struct lsk_flame *flame = flame_build(request, profile, event);
	char *trust = lsk_trust_format(profile);
	struct lsk_flame_style style = {
		.title = request->title ?: profile->description->events[event].name,
		.subtitle = trust,
		.unit = "samples",
	};

	if (request->folded)
		lsk_flame_print_folded(flame, false, out);
	else
		lsk_flame_print_svg(flame, &style, out);
	free(trust);
	lsk_flame_free(flame);
}

static int flame_write(const struct request *request, const struct lsk_profile *profile)
{
	int event = event_choose(profile, request->event), fd;
	const char *path = request->output;
	bool failed;
	FILE *out;

	if (event < 0)
		return event;
	lsk_trust_warn(profile);
	if (!path && !request->folded && isatty(STDOUT_FILENO))
		path = DEFAULT_OUTPUT;
	if (!path || strcmp(path, "-") == 0) {
		flame_print(request, profile, event, stdout);
		return 0;
	}

	fd = lsk_file_create(path);
	if (fd < 0)
		return fd;
	out = fdopen(fd, "w");
	if (!out) {
		close(fd);
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	}
	flame_print(request, profile, event, out);
	failed = ferror(out);
	if (fclose(out) || failed)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	lsk_note("wrote %s", path);
	return 0;
}

int lsk_cmd_flame(int argc, char **argv)
{
	struct request request = { 0 };
	struct lsk_profile profile;
	int err = options_parse(&request, argc, argv);

	if (err)
		return err;
	if (request.help) {
		fputs(usage, stdout);
		return 0;
	}
	err = lsk_reading_open(&request.reading, argc, argv);
	if (err)
		return err;
	lsk_profile_read(&profile, request.reading.stream, request.reading.symbols);
	err = flame_write(&request, &profile);
	lsk_profile_free(&profile);
	lsk_reading_close(&request.reading);
	return err;
}
