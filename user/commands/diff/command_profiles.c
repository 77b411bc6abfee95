// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/command_profiles.h"

#include <unistd.h>

#include "base/files/create.h"
#include "cli/stack_input.h"
#include "commands/diff/render_profiles.h"
#include "render/flame.h"
#include "render/trust.h"

#define DEFAULT_SVG "diff.svg"

static const char *event_name(const struct lsk_stack_input *input)
{
	return input->profile.description->events[input->event].name;
}

static int input_open(struct lsk_stack_input *input, const struct lsk_profiles_request *request,
		      struct lsk_message_file *file)
{
	struct lsk_stream *stream = g_steal_pointer(&file->reader.stream);

	input->reading = request->reading;
	input->reading.filter_options = (lsk_filter_options){ 0 };
	lsk_vec_for_each(option, &request->reading.filter_options)
		lsk_vec_push(&input->reading.filter_options, *option);
	return lsk_stack_input_open(input, &file->input, stream, request->event, "diff");
}

static void differences_warn(const struct lsk_stack_input *before,
			     const struct lsk_stack_input *after, bool whole_stacks)
{
	if (!before->reading.reader.stream || !after->reading.reader.stream)
		return;
	if (strcmp(event_name(before), event_name(after)) != 0)
		lsk_warn(
			"%s is compared with %s, so shares may differ for that alone; -e chooses the event",
			event_name(before), event_name(after));
	if (whole_stacks &&
	    before->profile.description->call_graph != after->profile.description->call_graph)
		lsk_warn(
			"the stacks were taken in different ways, %s and %s, so shares may differ for that alone",
			lsk_call_graph_name(before->profile.description->call_graph),
			lsk_call_graph_name(after->profile.description->call_graph));
}

static int answer_write(const struct lsk_profiles_request *request,
			const struct lsk_stack_input inputs[LSK_SIDES], struct lsk_flame *flame)
{
	const char *path = request->output;
	struct lsk_diff_run runs[LSK_SIDES];
	lsk_share_changes changes = { 0 };
	FILE *out;

	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		const struct lsk_stack_input *input = &inputs[side];

		runs[side] = (struct lsk_diff_run){
			.name = input->file->name,
			.profile = input->reading.reader.stream ? &input->profile : NULL,
			.event = input->event,
			.samples = input->samples,
			.filter = input->reading.filtered ? &input->reading.reader.filter : NULL,
		};
	}
	if (!path && request->svg && isatty(STDOUT_FILENO))
		path = DEFAULT_SVG;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;

	if (request->folded) {
		lsk_flame_print_folded(flame, true, out);
	} else if (request->svg) {
		lsk_diff_nodes(&changes, flame);
		lsk_profile_diff_print_svg(runs, flame, &changes, out);
	} else {
		lsk_diff_functions(&changes, flame, request->children);
		lsk_profile_diff_print(runs, &changes, request->format, request->limit, out);
	}
	lsk_vec_free(&changes);
	return lsk_output_close(out, path);
}

static int side_read(struct lsk_stack_input *input, const struct lsk_profiles_request *request,
		     struct lsk_flame *flame, enum lsk_side side)
{
	const struct lsk_stream *stream = input->reading.reader.stream;
	const struct lsk_flame_choice choice = {
		.side = side,
		.by_period = !request->folded && input->profile.uneven[input->event],
		.inlines = request->inlines,
	};

	if (stream && request->children && lsk_stacks_require(stream, "--children"))
		return LSK_ERR_UNSUPPORTED;
	if (stream)
		lsk_trust_warn_of(&input->profile, input->file->name);
	return lsk_stack_input_add(input, flame, choice);
}

int lsk_profiles_compare(const struct lsk_profiles_request *request,
			 struct lsk_message_file files[2])
{
	struct lsk_stack_input *inputs = lsk_alloc_array(LSK_SIDES, sizeof(*inputs));
	struct lsk_flame *flame = lsk_flame_new();
	int err = 0;

	if (request->event && !files[0].reader.stream && !files[1].reader.stream)
		err = lsk_fail(LSK_ERR_UNSUPPORTED, "folded stacks name no event; leave out -e");
	for (enum lsk_side side = 0; side < LSK_SIDES && !err; side++)
		err = input_open(&inputs[side], request, &files[side]);
	if (!err && inputs[0].reading.reader.stream && inputs[1].reading.reader.stream)
		lsk_symbols_agree_on_names(inputs[0].profile.symbols, inputs[1].profile.symbols,
					   request->inlines);
	for (enum lsk_side side = 0; side < LSK_SIDES && !err; side++)
		err = side_read(&inputs[side], request, flame, side);
	if (!err) {
		differences_warn(&inputs[0], &inputs[1],
				 request->children || request->svg || request->folded);
		err = answer_write(request, inputs, flame);
	}

	lsk_flame_free(flame);
	for (enum lsk_side side = 0; side < LSK_SIDES; side++)
		lsk_stack_input_close(&inputs[side]);
	free(inputs);
	return err;
}
