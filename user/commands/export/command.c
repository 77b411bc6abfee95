// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/text.h"
#include "cli/branching.h"
#include "cli/command.h"
#include "commands/export/perf_data.h"
#include "commands/export/render_feedback.h"
#include "commands/export/render_perfetto.h"
#include "commands/export/render_pprof.h"
#include "query/redact.h"
#include "render/estimate.h"
#include "render/trust.h"

static const char usage[] =
	"Usage: lowskid export --to FORMAT [OPTION]... [FILE]\n"
	"Write a capture in another tool's format.\n"
	"\n"
	"      --to FORMAT       one of those below\n"
	"  -o, --output FILE     where to write it (standard output, but the format's own\n"
	"                        file if that is a terminal)\n"
	"      --keep-private    in perfetto and perf, also name the unrelated tasks\n" LSK_READING_HELP
		LSK_FILTER_HELP "\n"
	"Formats:\n";

enum {
	OPTION_TO = 256,
	OPTION_KEEP_PRIVATE
};

/* What a format needs is checked first, so that a refusal leaves no file. */
struct source {
	struct lsk_reading *reading;
	struct lsk_branching branching;
	const struct lsk_object *program;
	struct lsk_redaction redaction;
};

static int timeline_prepare(struct source *source)
{
	uint32_t kernel_events = source->reading->reader.description->kernel_events;

	if (source->reading->reader.description->emulated)
		lsk_note("the CPU was emulated, so these events say nothing about silicon");
	if (kernel_events && !(kernel_events & LSK_KEVENT_SCHED))
		lsk_warn(
			"interrupts, faults and system calls are left out, as only the scheduler's "
			"events can place them; record with sched in -K");
	return 0;
}

static int samples_prepare(struct source *source)
{
	struct lsk_profile *profile = &source->branching.profile;

	lsk_profile_read(profile, &source->reading->reader);
	if (!profile->samples)
		return lsk_fail(LSK_ERR_DATA, "%s has no samples%s", source->reading->name,
				profile->filter ? " that the filters keep" : "");
	lsk_trust_warn(profile);
	return 0;
}

static int feedback_prepare(struct source *source)
{
	struct lsk_reading *reading = source->reading;
	struct lsk_branching *branching = &source->branching;
	int err;

	err = lsk_branching_read(branching, reading) ?: lsk_branching_require(branching, reading);
	if (err)
		return err;
	if (!lsk_branches_are_complete(branching->profile.description))
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"an optimiser needs every kind of branch; record with -b, not -j");
	source->program = lsk_branches_busiest_object(&branching->branches,
						      lsk_reader_filter(&reading->reader));
	if (!source->program)
		return lsk_fail(
			LSK_ERR_DATA,
			"no branch record is in a program that can be read; see --symfs and --dsos");
	lsk_trust_warn(&branching->profile);
	lsk_estimate_warn(&branching->branches);
	lsk_note("this is the profile of %s; --dsos chooses another file", source->program->path);
	return 0;
}

static int llvm_prepare(struct source *source)
{
	const struct lsk_description *description = source->reading->reader.description;

	if (description->trace.flags && !description->branches)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"llvm-profgen reads samples, and this is a trace; use --to bolt, or record with -b");
	return feedback_prepare(source);
}

static int kallsyms_prepare(struct source *source)
{
	if (lsk_stream_chunk_next(source->reading->reader.stream, LSK_CHUNK_KSYMS, NULL))
		return 0;
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"%s has no kernel symbols, which 'lowskid record' keeps if it samples the kernel",
		source->reading->name);
}

static int perfetto_write(const struct source *source, FILE *out)
{
	return lsk_perfetto_print(&source->reading->reader, out);
}

static int perf_write(const struct source *source, FILE *out)
{
	if (lsk_stream_chunk_next(source->reading->reader.stream, LSK_CHUNK_KSYMS, NULL))
		lsk_warn(
			"perf names kernel code by the kernel that it runs on; give its --kallsyms the file from 'lowskid export --to kallsyms'");
	if (!lsk_description_has_nodes(source->reading->reader.description))
		lsk_note("%s does not say which NUMA node a CPU is in, so perf is told of one node",
			 source->reading->name);
	lsk_perf_data_print(&source->reading->reader, out);
	return 0;
}

static int kallsyms_write(const struct source *source, FILE *out)
{
	size_t size;
	char *text = lsk_stream_chunks_join(source->reading->reader.stream, LSK_CHUNK_KSYMS, &size);

	for (char *rest = text; rest && *rest;) {
		char *module = strsep(&rest, "\n");

		lsk_text_print(out, strsep(&module, "\t"));
		fputs(module ? "\t" : "", out);
		lsk_text_print(out, module ?: "");
		fputc('\n', out);
	}
	free(text);
	return 0;
}

static int pprof_write(const struct source *source, FILE *out)
{
	return lsk_pprof_print(&source->branching.profile, out);
}

static int bolt_write(const struct source *source, FILE *out)
{
	lsk_bolt_print(&source->branching.branches, source->program, out);
	return 0;
}

static int llvm_write(const struct source *source, FILE *out)
{
	lsk_profgen_print(&source->reading->reader, source->program, out);
	return 0;
}

static const struct format {
	const char *name;
	const char *file;
	const char *summary;
	int (*prepare)(struct source *source);
	int (*write)(const struct source *source, FILE *out);
	bool has_tasks; /* It would name tasks that have no samples. */
	enum lsk_relevance relevance;
} formats[] = {
	{ "perfetto", "trace.json", "stages, kernel events, samples and calls, for ui.perfetto.dev",
	  timeline_prepare, perfetto_write, true, LSK_RELEVANT_TO_ALL },
	{ "perf", "perf.data", "for perf report and perf script", samples_prepare, perf_write, true,
	  LSK_RELEVANT_TO_SAMPLES },
	{ "kallsyms", "kallsyms", "for their --kallsyms", kallsyms_prepare,
	  .write = kallsyms_write },
	{ "pprof", "profile.pb.gz", "for go tool pprof and profile stores", samples_prepare,
	  .write = pprof_write },
	{ "bolt", "profile.bolt", "for llvm-bolt PROGRAM -pa -p FILE", feedback_prepare,
	  .write = bolt_write },
	{ "llvm", "profile.script", "for llvm-profgen --perfscript FILE", llvm_prepare,
	  .write = llvm_write },
};

struct request {
	struct lsk_reading reading;
	const struct format *format;
	const char *output;
	bool keep_private;
};

static int format_take(struct request *request, const char *name)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(formats); i++) {
		request->format = &formats[i];
		if (strcmp(name, formats[i].name) == 0)
			return 0;
	}
	return lsk_fail(LSK_ERR_USAGE,
			"there is no format '%s'; 'lowskid export --help' lists them", name);
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case OPTION_TO:
		return format_take(request, optarg);
	case OPTION_KEEP_PRIVATE:
		request->keep_private = true;
		return 0;
	case 'o':
		request->output = optarg;
		return 0;
	default:
		return lsk_reading_option(&request->reading, option);
	}
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "to", required_argument, NULL, OPTION_TO },
		{ "output", required_argument, NULL, 'o' },
		{ "keep-private", no_argument, NULL, OPTION_KEEP_PRIVATE },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage,
						  ":o:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
						  options, option_take };

	return lsk_reading_parse(&request->reading, &syntax, request, argc, argv);
}

static void formats_print(void)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(formats); i++)
		printf("  %-10s %s (%s)\n", formats[i].name, formats[i].summary, formats[i].file);
	fputs("\nExample:\n  lowskid export --to perfetto -o trace.json\n", stdout);
}

static int request_check(const struct request *request)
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
	if (format->write == perfetto_write && request->reading.filter_options.count)
		return lsk_fail(LSK_ERR_USAGE, "a timeline has every event; leave out the filters");
	if ((format->write == bolt_write || format->write == llvm_write) &&
	    (lsk_reading_was_given(&request->reading, 'S') ||
	     lsk_reading_was_given(&request->reading, LSK_OPTION_HIDE)))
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

static int capture_export(const struct request *request, struct source *source)
{
	const struct format *format = request->format;
	const char *path = request->output;
	int err = format->prepare(source);
	FILE *out;

	if (err)
		return err;
	if (format->has_tasks && !request->keep_private)
		lsk_reader_redact(&source->reading->reader, &source->redaction, format->relevance);
	if (!path && isatty(STDOUT_FILENO))
		path = format->file;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	err = format->write(source, out);
	if (!err)
		return lsk_output_close(out, path);
	lsk_output_discard(out);
	return err;
}

int lsk_cmd_export(int argc, char **argv)
{
	struct request request = { 0 };
	struct source source = { .reading = &request.reading };
	int err = options_parse(&request, argc, argv);

	if (err == LSK_HELP_GIVEN)
		formats_print();
	if (err)
		return LSK_MIN(err, 0);
	err = request_check(&request);
	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv);
	if (!err)
		err = capture_export(&request, &source);
	lsk_branching_free(&source.branching);
	lsk_reading_close(&request.reading);
	lsk_redaction_free(&source.redaction);
	return err;
}
