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
			"%s is compared with %s, so they may differ for that alone; -e chooses the event",
			event_name(before), event_name(after));
	if (whole_stacks &&
	    before->profile.description->call_graph != after->profile.description->call_graph)
		lsk_warn(
			"the stacks were taken in different ways, %s and %s, so shares may differ for that alone",
			lsk_call_graph_name(before->profile.description->call_graph),
			lsk_call_graph_name(after->profile.description->call_graph));
}

/* Without its modifiers. A tracepoint's name has a colon too. */
static char *event_stem(const struct lsk_stack_input *input)
{
	const char *name = event_name(input), *colon = strrchr(name, ':');
	bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhpPHGSD")];

	return has_modifiers ? g_strndup(name, colon - name) : lsk_strdup(name);
}

static bool inputs_count_the_same(const struct lsk_stack_input inputs[LSK_SIDES])
{
	g_autofree char *before = inputs[0].reading.reader.stream ? event_stem(&inputs[0]) : NULL;
	g_autofree char *after = inputs[1].reading.reader.stream ? event_stem(&inputs[1]) : NULL;

	return g_strcmp0(before, after) == 0;
}

static void diff_init(struct lsk_profile_diff *diff, const struct lsk_stack_input inputs[LSK_SIDES],
		      const struct lsk_flame *flame)
{
	*diff = (struct lsk_profile_diff){ 0 };
	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		const struct lsk_stack_input *input = &inputs[side];
		const struct lsk_profile *profile =
			input->reading.reader.stream ? &input->profile : NULL;
		double events = profile ? (double)profile->events[input->event].period : 0;

		diff->runs[side] = (struct lsk_diff_run){
			.name = input->file->name,
			.profile = profile,
			.event = input->event,
			.samples = input->samples,
			.filter = input->reading.filtered ? &input->reading.reader.filter : NULL,
		};
		if (inputs_count_the_same(inputs))
			diff->units.events[side] =
				profile ? events / (double)flame->all.weights[side] : 1;
	}
}

static int answer_write(const struct lsk_profiles_request *request,
			struct lsk_stack_input inputs[LSK_SIDES], struct lsk_flame *flame)
{
	const char *path = request->output;
	struct lsk_profile_diff diff;
	FILE *out;

	if (!path && request->svg && isatty(STDOUT_FILENO))
		path = DEFAULT_SVG;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;

	diff_init(&diff, inputs, flame);
	if (request->folded) {
		lsk_flame_print_folded(flame, true, out);
	} else if (request->svg) {
		lsk_diff_nodes(&diff.changes, flame, diff.units);
		lsk_profile_diff_print_svg(&diff, flame, out);
	} else {
		lsk_diff_functions(&diff.changes, flame, diff.units, request->children);
		if (diff.runs[0].profile && diff.units.events[0] && !request->event &&
		    request->format != LSK_OUTPUT_CSV)
			lsk_diff_own(&diff.own, &inputs[0].reading.reader,
				     &inputs[1].reading.reader);
		lsk_profile_diff_print(&diff, request->format, request->limit, out);
	}
	lsk_vec_free(&diff.changes);
	lsk_vec_free(&diff.own);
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
