// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/files/create.h"
#include "cli/command.h"
#include "cli/stack_input.h"
#include "format/text/folded.h"
#include "render/flame.h"
#include "render/trust.h"

#define DEFAULT_OUTPUT "flame.svg"

static const char usage[] =
	"Usage: lowskid flame [OPTION]... [FILE]\n"
	"Draw the stacks of a capture or perf.data, or folded stacks, as a flame graph.\n"
	"\n"
	"  -o, --output FILE     where to write it (standard output, but " DEFAULT_OUTPUT "\n"
	"                        for an SVG that would go to a terminal)\n"
	"      --format FORMAT   svg, or folded for lines of 'root;...;leaf count'\n"
	"  -e, --event NAME      which event to draw (the first that has samples)\n"
	"      --by comm|tid     put each stack under its thread's name, or name and id\n"
	"      --weight WEIGHT   samples, or period for the events that they stand for\n"
	"                        (samples, but period in an SVG if the periods vary)\n"
	"      --no-inline       give inlined functions no frames of their own\n"
	"      --title TEXT      the heading\n" LSK_READING_HELP LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid flame -o profile.svg\n"
	"  lowskid flame --format folded --by comm\n"
	"  lowskid flame stacks.folded -o profile.svg\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_BY,
	OPTION_WEIGHT,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_TITLE
};

struct request {
	struct lsk_stack_input input;
	struct lsk_flame_choice choice;
	const char *output;
	const char *event;
	const char *title;
	bool folded;
	bool weight_given;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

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
		request->choice.root = strcmp(optarg, "comm") == 0 ? LSK_ROOT_COMM : LSK_ROOT_TID;
		if (request->choice.root == LSK_ROOT_COMM || strcmp(optarg, "tid") == 0)
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--by takes comm or tid, not '%s'", optarg);
	case OPTION_WEIGHT:
		request->weight_given = true;
		request->choice.by_period = strcmp(optarg, "period") == 0;
		if (request->choice.by_period || strcmp(optarg, "samples") == 0)
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--weight takes samples or period, not '%s'",
				optarg);
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		request->choice.inlines = option == OPTION_INLINE;
		return 0;
	}
	return lsk_reading_option(&request->input.reading, option);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "event", required_argument, NULL, 'e' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "by", required_argument, NULL, OPTION_BY },
		{ "weight", required_argument, NULL, OPTION_WEIGHT },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "title", required_argument, NULL, OPTION_TITLE },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":o:e:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
					   options, option_take };
	int err = lsk_reading_parse(&request->input.reading, &syntax, request, argc, argv);

	if (!err && request->title && request->folded)
		return lsk_fail(LSK_ERR_USAGE, "folded stacks have no heading; leave out --title");
	return err;
}

static int folded_check(const struct request *request, const char *name)
{
	const char *option = NULL;

	if (request->event)
		option = "--event";
	else if (request->choice.root != LSK_ROOT_NONE)
		option = "--by";
	else if (request->choice.by_period)
		option = "--weight period";
	else if (!request->choice.inlines)
		option = "--no-inline";
	else if (lsk_reading_was_given(&request->input.reading, OPTION_INLINE))
		option = "--inline";
	else if (request->input.reading.symfs)
		option = "--symfs";
	if (!option)
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED, "%s needs a capture or perf.data, and %s is neither",
			option, name);
}

/* A picture must agree with report's shares. What reads folded stacks expects sample counts. */
static void weight_choose(struct request *request)
{
	if (request->weight_given || !request->input.profile.uneven[request->input.event])
		return;
	request->choice.by_period = !request->folded;
	if (request->folded)
		lsk_note(
			"the samples' periods vary; '--weight period' gives the shares that report does");
}

static void svg_print(const struct request *request, struct lsk_flame *flame, FILE *out)
{
	const struct lsk_stack_input *input = &request->input;
	struct lsk_flame_style style = { .title = input->file->name, .unit = "samples" };
	char *notes = NULL;

	if (input->reading.reader.stream) {
		const struct lsk_described_event *event =
			&input->profile.description->events[input->event];

		notes = lsk_trust_format(&input->profile);
		style.title = event->name;
		if (request->choice.by_period)
			style.unit = lsk_flame_period_unit(event);
	} else if (input->reading.filtered) {
		notes = lsk_format("Filter: %s", input->reading.reader.filter.text);
	}
	style.title = request->title ?: style.title;
	style.subtitle = notes;
	lsk_flame_print_svg(flame, &style, out);
	free(notes);
}

static int flame_write(const struct request *request, struct lsk_flame *flame)
{
	const char *path = request->output;
	FILE *out;

	if (!path && !request->folded && isatty(STDOUT_FILENO))
		path = DEFAULT_OUTPUT;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	if (request->folded)
		lsk_flame_print_folded(flame, false, out);
	else
		svg_print(request, flame, out);
	return lsk_output_close(out, path);
}

/* Only a head that is well past the longest line must have a whole stack. */
static int head_check(const struct lsk_input *head)
{
	return lsk_stream_recognise(head) ? 0 : lsk_folded_check_head(head);
}

static int path_draw(struct request *request, struct lsk_input *file)
{
	int err = lsk_input_open_checked(file, request->input.reading.path, head_check);
	struct lsk_stream *stream = NULL;
	struct lsk_flame *flame;

	if (err)
		return err;
	if (lsk_stream_recognise(file)) {
		stream = lsk_stream_open_input(file);
		err = stream ? 0 : LSK_ERR_DATA;
	} else {
		err = folded_check(request, file->name);
	}
	err = err ?: lsk_stack_input_open(&request->input, file, stream, request->event, "flame");
	if (err)
		return err;
	if (stream) {
		lsk_trust_warn(&request->input.profile);
		weight_choose(request);
	}

	flame = lsk_flame_new();
	err = lsk_stack_input_add(&request->input, flame, request->choice) ?:
		      flame_write(request, flame);
	lsk_flame_free(flame);
	return err;
}

int lsk_cmd_flame(int argc, char **argv)
{
	struct request request = { .choice = { .side = LSK_SIDE_MAIN, .inlines = true } };
	struct lsk_input file = { .fd = -1 };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_choose_path(&request.input.reading, argc, argv) ?:
			      path_draw(&request, &file);
	lsk_stack_input_close(&request.input);
	lsk_input_close(&file);
	return LSK_MIN(err, 0);
}
