// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/files/create.h"
#include "cli/stack_input.h"
#include "format/text/folded.h"
#include "render/flame.h"
#include "render/trust.h"

#define DEFAULT_OUTPUT "flame.svg"

static const char *const roots[] = { [LSK_ROOT_COMM] = "comm", [LSK_ROOT_TID] = "tid" };
static const char *const weights[] = { [false] = "samples", [true] = "period" };

struct request {
	struct lsk_stack_input input;
	struct lsk_flame_choice choice;
	const char *output;
	const char *event;
	const char *title;
	bool folded;
};

static int folded_check(const struct request *request, const struct lsk_cmdline *cmdline,
			const char *name)
{
	const char *option =
		request->choice.by_period ?
			"--weight period" :
			lsk_cmdline_has(cmdline, "event by inline no-inline symfs vmlinux");

	if (!option)
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED, "%s needs a capture or perf.data, and %s is neither",
			option, name);
}

/* A picture must agree with report's shares. What reads folded stacks expects sample counts. */
static void weight_choose(struct request *request)
{
	if (!request->input.profile.uneven[request->input.event])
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
	g_autofree char *notes = NULL;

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

/* Refuses a pipe early if its first bytes are neither a capture nor folded stacks. */
static int head_check(const struct lsk_input *head)
{
	return lsk_stream_recognise(head) ? 0 : lsk_folded_check_head(head);
}

static int file_draw(const struct lsk_cmdline *cmdline, struct lsk_input *file)
{
	struct request *request = cmdline->request;
	int err = lsk_input_open_checked(file, request->input.reading.path, head_check);
	struct lsk_stream *stream = NULL;
	struct lsk_flame *flame;

	if (err)
		return err;
	if (lsk_stream_recognise(file)) {
		stream = lsk_stream_open_input(file);
		err = stream ? 0 : LSK_ERR_DATA;
	} else {
		err = folded_check(request, cmdline, file->name);
	}
	if (!err)
		err = lsk_stack_input_open(&request->input, file, stream, request->event, "flame");
	if (err)
		return err;
	if (stream)
		lsk_trust_warn(&request->input.profile);
	if (stream && !lsk_cmdline_has(cmdline, "weight"))
		weight_choose(request);

	flame = lsk_flame_new();
	err = lsk_stack_input_add(&request->input, flame, request->choice);
	if (!err)
		err = flame_write(request, flame);
	lsk_flame_free(flame);
	return err;
}

static int flame_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_input file = { .fd = -1 };
	int err;

	request->folded = cmdline->format == LSK_OUTPUT_FOLDED;
	if (request->title && request->folded)
		return lsk_fail(LSK_ERR_USAGE, "folded stacks have no heading; leave out --title");
	err = lsk_reading_find_path(&request->input.reading, cmdline);
	if (!err)
		err = file_draw(cmdline, &file);
	lsk_stack_input_close(&request->input);
	lsk_input_close(&file);
	return err;
}

static const struct lsk_option options[] = {
	{ "output", 'o', "FILE",
	  "where to write it (standard output, but " DEFAULT_OUTPUT
	  " for an SVG that would go to a terminal)",
	  LSK_TEXT(struct request, output) },
	{ "event", 'e', "NAME", "which event to draw (the first that has samples)",
	  LSK_TEXT(struct request, event) },
	{ "by", 0, "comm|tid", "put each stack under its thread's name, or name and id",
	  LSK_CHOICE(struct request, choice.root, roots) },
	{ "weight", 0, "WEIGHT",
	  "samples, or period for the events that they stand for (samples, but period in an SVG if the periods vary)",
	  LSK_CHOICE(struct request, choice.by_period, weights) },
	{ "inline", LSK_FLAG(struct request, choice.inlines) },
	{ "no-inline", 0, NULL, "give inlined functions no frames of their own",
	  LSK_SET(struct request, choice.inlines, false) },
	{ "title", 0, "TEXT", "the heading", LSK_TEXT(struct request, title) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_flame = {
	.name = "flame",
	.summary = "the call stacks, as a flame graph",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Draw the stacks of a capture or perf.data, or folded stacks, as a flame graph.",
	.examples = "lowskid flame -o profile.svg\n"
		    "lowskid flame --format folded --by comm\n"
		    "lowskid flame stacks.folded -o profile.svg",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, input.reading),
		    LSK_FILTER_GROUPS(struct request, input.reading) },
	.formats = LSK_FORMATS_FLAME,
	.format_help = "svg, or folded for lines of 'root;...;leaf count'",
	LSK_REQUEST(struct request, .choice = { .side = LSK_SIDE_MAIN, .inlines = true }),
	.run = flame_run,
};
