// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/files/create.h"
#include "cli/branching.h"
#include "cli/command.h"
#include "commands/export/render_feedback.h"
#include "commands/export/render_perf.h"
#include "commands/export/render_perfetto.h"
#include "commands/export/render_pprof.h"
#include "query/messages/from_stamps.h"
#include "query/redact.h"
#include "render/estimate.h"
#include "render/trust.h"

struct request {
	struct lsk_reading reading;
	const struct format *format;
	const char *output;
	bool keep_private;
	const char *message;

	struct lsk_messages messages;
	struct lsk_perfetto_cut cut;
	struct lsk_branches branches; /* For formats of samples, only its profile. */
	const struct lsk_object *program;
	struct lsk_redaction redaction;
};

static int cut_choose(struct request *request)
{
	struct lsk_reader *reader = &request->reading.reader;
	struct lsk_perfetto_cut *cut = &request->cut;
	size_t count;
	int err;

	cut->until = UINT64_MAX;
	lsk_filter_clip(lsk_reader_filter(reader), &cut->from, &cut->until);
	if (!request->message)
		return 0;
	err = lsk_messages_read_stamps(&request->messages, reader, NULL);
	if (err)
		return err;
	cut->message = lsk_messages_find(&request->messages, request->message, &count);
	if (!cut->message)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no whole message '%s'; 'lowskid tail --table slow' lists some",
			request->reading.name, request->message);
	if (count > 1)
		lsk_note("%zu messages have that id, and this is the slowest", count);
	cut->from = cut->message->begin;
	cut->until = cut->message->begin + cut->message->ticks;
	return 0;
}

static int timeline_prepare(struct request *request)
{
	uint32_t kernel_events = request->reading.reader.description->kernel_events;

	if (request->reading.reader.description->emulated)
		lsk_note("the CPU was emulated, so these events say nothing about silicon");
	if (kernel_events && !(kernel_events & LSK_KEVENT_SCHED))
		lsk_warn(
			"interrupts, faults and system calls are left out, as only the scheduler's "
			"events can place them; record with sched in -K");
	return cut_choose(request);
}

static int samples_prepare(struct request *request)
{
	struct lsk_profile *profile = &request->branches.profile;

	lsk_profile_read(profile, &request->reading.reader);
	if (!profile->samples)
		return lsk_fail(LSK_ERR_DATA, "%s has no samples%s", request->reading.name,
				profile->filter ? " that the filters keep" : "");
	lsk_trust_warn(profile);
	return 0;
}

static int feedback_prepare(struct request *request)
{
	struct lsk_reading *reading = &request->reading;
	struct lsk_branches *branches = &request->branches;
	int err;

	err = lsk_reading_read_branches(reading, branches);
	if (!err)
		err = lsk_branches_require(branches, &reading->reader);
	if (err)
		return err;
	if (!lsk_branches_are_complete(branches->profile.description))
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"an optimiser needs every kind of branch; record with -b, not -j");
	request->program =
		lsk_branches_busiest_object(branches, lsk_reader_filter(&reading->reader));
	if (!request->program)
		return lsk_fail(
			LSK_ERR_DATA,
			"no branch record is in a program that can be read; see --symfs and --dsos");
	lsk_trust_warn(&branches->profile);
	lsk_estimate_warn(branches);
	lsk_note("this is the profile of %s; --dsos chooses another file", request->program->path);
	return 0;
}

static int llvm_prepare(struct request *request)
{
	if (lsk_branches_come_from_trace(request->reading.reader.description))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"llvm-profgen reads samples, and this is a trace; use --to bolt, or record with -b");
	return feedback_prepare(request);
}

static int kallsyms_prepare(struct request *request)
{
	if (lsk_stream_chunk_next(request->reading.reader.stream, LSK_CHUNK_KSYMS, NULL))
		return 0;
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"%s has no kernel symbols, which 'lowskid record' keeps if it samples the kernel",
		request->reading.name);
}

static int perfetto_write(struct request *request, FILE *out)
{
	return lsk_perfetto_print(&request->reading.reader, &request->cut, out);
}

static int perf_write(struct request *request, FILE *out)
{
	if (lsk_stream_chunk_next(request->reading.reader.stream, LSK_CHUNK_KSYMS, NULL))
		lsk_warn(
			"perf names kernel code by the kernel that it runs on; give its --kallsyms the file from 'lowskid export --to kallsyms'");
	if (!lsk_description_has_nodes(request->reading.reader.description))
		lsk_note("%s does not say which NUMA node a CPU is in, so perf is told of one node",
			 request->reading.name);
	lsk_perf_data_print(&request->reading.reader, out);
	return 0;
}

static int kallsyms_write(struct request *request, FILE *out)
{
	lsk_kallsyms_print(request->reading.reader.stream, out);
	return 0;
}

static int pprof_write(struct request *request, FILE *out)
{
	return lsk_pprof_print(&request->branches.profile, out);
}

static int bolt_write(struct request *request, FILE *out)
{
	lsk_bolt_print(&request->branches, request->program, out);
	return 0;
}

static int llvm_write(struct request *request, FILE *out)
{
	lsk_profgen_print(&request->reading.reader, request->program, out);
	return 0;
}

#define FORMAT(name, file, use) name, file, use " (" file ")"

static const struct format {
	const char *name;
	const char *file;
	const char *summary;
	/* It runs before the file is opened, so that a refusal leaves none. */
	int (*prepare)(struct request *request);
	int (*write)(struct request *request, FILE *out);
	bool has_tasks; /* It would name tasks that have no samples. */
	enum lsk_relevance relevance;
} formats[] = {
	{ FORMAT("perfetto", "trace.json",
		 "stages, kernel events, samples and calls, for ui.perfetto.dev"),
	  timeline_prepare, perfetto_write, true, LSK_RELEVANT_TO_ALL },
	{ FORMAT("perf", "perf.data", "for perf report and perf script"), samples_prepare,
	  perf_write, true, LSK_RELEVANT_TO_SAMPLES },
	{ FORMAT("kallsyms", "kallsyms", "for their --kallsyms"), kallsyms_prepare,
	  .write = kallsyms_write },
	{ FORMAT("pprof", "profile.pb.gz", "for go tool pprof and profile stores"), samples_prepare,
	  .write = pprof_write },
	{ FORMAT("bolt", "profile.bolt", "for llvm-bolt PROGRAM -pa -p FILE"), feedback_prepare,
	  .write = bolt_write },
	{ FORMAT("llvm", "profile.script", "for llvm-profgen --perfscript FILE"), llvm_prepare,
	  .write = llvm_write },
};

static int format_take(const struct lsk_given *given, void *field)
{
	const struct format **format = field;

	for (*format = formats; *format < formats + LSK_ARRAY_SIZE(formats); (*format)++) {
		if (strcmp(given->text, (*format)->name) == 0)
			return 0;
	}
	return lsk_fail(LSK_ERR_USAGE,
			"there is no format '%s'; 'lowskid export --help' lists them", given->text);
}

static bool formats_item(size_t index, const char **name, const char **help)
{
	if (index >= LSK_ARRAY_SIZE(formats))
		return false;
	*name = formats[index].name;
	*help = formats[index].summary;
	return true;
}

static int request_check(const struct request *request, const struct lsk_cmdline *cmdline)
{
	const struct format *format = request->format;

	if (!format)
		return lsk_fail(LSK_ERR_USAGE,
				"export needs --to FORMAT; 'lowskid export --help' lists them");
	if (request->keep_private && !format->has_tasks)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--to %s has no place for arguments or unrelated tasks; leave out --keep-private",
			format->name);
	if (request->message && format->write != perfetto_write)
		return lsk_fail(LSK_ERR_USAGE,
				"--message cuts a timeline, and goes with --to perfetto");
	lsk_vec_for_each(filter, &request->reading.filter_options) {
		if (format->write == perfetto_write && filter->id != LSK_FILTER_TIME)
			return lsk_fail(
				LSK_ERR_USAGE,
				"a timeline has every event; leave out the filters but --time");
	}
	if ((format->write == bolt_write || format->write == llvm_write) &&
	    lsk_cmdline_has(cmdline, "symbols hide"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"an optimiser takes the profile of a whole file, which --dsos chooses; leave out -S and --hide");
	if (format->write == kallsyms_write &&
	    (request->reading.filter_options.count || request->reading.symfs))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--to kallsyms writes all of the capture's kernel symbols; leave out the filters and --symfs");
	return 0;
}

static int capture_export(struct request *request)
{
	const struct format *format = request->format;
	const char *path = request->output;
	int err = format->prepare(request);
	FILE *out;

	if (err)
		return err;
	if (format->has_tasks && !request->keep_private)
		lsk_reader_redact(&request->reading.reader, &request->redaction, format->relevance);
	if (!path && isatty(STDOUT_FILENO))
		path = format->file;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	err = format->write(request, out);
	if (!err)
		return lsk_output_close(out, path);
	lsk_output_discard(out);
	return err;
}

static int export_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err = request_check(request, cmdline);

	if (!err)
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = capture_export(request);
	lsk_branches_free(&request->branches);
	lsk_messages_free(&request->messages);
	lsk_reading_close(&request->reading);
	lsk_redaction_free(&request->redaction);
	return err;
}

static const struct lsk_option options[] = {
	{ "to", 0, "FORMAT", "one of those below", LSK_TAKE(struct request, format, format_take) },
	{ "output", 'o', "FILE",
	  "where to write it (standard output, but the format's own file if that is a terminal)",
	  LSK_TEXT(struct request, output) },
	{ "message", 0, "ID",
	  "in perfetto, only the time of this message, or the slowest, with its flow between threads",
	  LSK_TEXT(struct request, message), .excludes = "time" },
	{ "keep-private", 0, NULL, "in perfetto and perf, also name the unrelated tasks",
	  LSK_FLAG(struct request, keep_private) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_export = {
	.name = "export",
	.summary = "a capture in another tool's format",
	.synopsis = "--to FORMAT [OPTION]... [FILE]",
	.description = "Write a capture in another tool's format.",
	.examples = "lowskid export --to perfetto -o trace.json",
	.list_title = "Formats",
	.list_item = formats_item,
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	LSK_REQUEST(struct request, .format = NULL),
	.run = export_run,
};
