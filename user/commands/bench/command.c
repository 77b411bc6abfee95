// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <string.h>

#include "base/files/create.h"
#include "base/text.h"
#include "cli/target_options.h"
#include "commands/bench/probes/probes.h"
#include "commands/bench/render.h"
#include "commands/bench/render_svg.h"
#include "commands/bench/run.h"
#include "format/input.h"

#define POINTS_MAX	  1000
#define SCRATCH_BYTES_MAX (16ULL << 30)
#define NO_CPU		  UINT32_MAX

struct request {
	struct lsk_target target; /* Only its driver. */
	struct lsk_snippet_source source;
	const char *code_path;
	LSK_VEC(const char *) events;
	struct lsk_experiment experiment;
	uint64_t runs;
	uint32_t cpu;
	char *swept;
	LSK_VEC(long long) values;
	unsigned int probes; /* A bit for each. */
	const char *plot;
};

static int scratch_take(const struct lsk_given *given, void *field)
{
	g_auto(GStrv) parts = g_strsplit(given->text, ":", 2);
	struct lsk_experiment *experiment = field;

	experiment->scratch_register = parts[0] ? lsk_register_find(parts[0]) : -1;
	if (experiment->scratch_register < 0 || experiment->scratch_register == LSK_HARNESS_RSP ||
	    (parts[1] && !lsk_text_to_bytes(parts[1], &experiment->scratch_bytes)) ||
	    !experiment->scratch_bytes || experiment->scratch_bytes > SCRATCH_BYTES_MAX)
		return lsk_given_refuse(
			given,
			"a 64-bit register other than rsp, and a size up to 16G, as in rsi:4M");
	return 0;
}

static int sweep_take(const struct lsk_given *given, void *field)
{
	g_autoptr(GRegex) form = g_regex_new(
		"^([A-Za-z_]\\w*)=(-?\\d{1,15})\\.\\.(-?\\d{1,15})(?:([:*])(\\d{1,3}|(?<=:)\\d{1,15}))?$",
		0, 0, NULL);
	g_auto(GStrv) parts = g_regex_split(form, given->text, 0);
	bool has_step = g_strv_length(parts) > 5, multiplies = has_step && *parts[4] == '*';
	long long step = has_step ? strtoll(parts[5], NULL, 10) : 1, value, last;
	struct request *request = field;

	if (g_strv_length(parts) < 4)
		return lsk_given_refuse(given, "NAME=FROM..TO, then :STEP or *FACTOR if not by 1");
	value = strtoll(parts[2], NULL, 10);
	last = strtoll(parts[3], NULL, 10);
	if (value > last || step < 1 + multiplies || (multiplies && value < 1))
		return lsk_given_refuse(given, "a range that rises");
	for (; value <= last; value = multiplies ? value * step : value + step) {
		if (request->values.count == POINTS_MAX)
			return lsk_given_refuse(given, "at most %d values; give it a :STEP",
						POINTS_MAX);
		lsk_vec_push(&request->values, value);
	}
	request->swept = lsk_strdup(parts[1]);
	return 0;
}

static int probes_take(const struct lsk_given *given, void *field)
{
	g_auto(GStrv) names = g_strsplit(given->text ?: "", ",", 0);
	g_autofree char *known = lsk_choices_format(lsk_probe_names, LSK_PROBES);
	unsigned int *probes = field;

	for (char **name = names; *name; name++) {
		unsigned int probe = 0;

		while (probe < LSK_PROBES && strcmp(*name, lsk_probe_names[probe]) != 0)
			probe++;
		if (probe == LSK_PROBES)
			return lsk_given_refuse(given, "any of %s", known);
		*probes |= 1U << probe;
	}
	*probes = *probes ?: (1U << LSK_PROBES) - 1;
	return 0;
}

static int code_read(struct lsk_snippet *snippet, const char *path)
{
	struct lsk_input input;
	int err = lsk_input_open(&input, path);
	char *bytes;

	if (!err && input.size > LSK_BENCH_CODE_MAX / 2)
		err = lsk_fail(LSK_ERR_DATA, "%s has over %u MiB of code", input.name,
			       LSK_BENCH_CODE_MAX >> 21);
	if (!err) {
		bytes = lsk_alloc(input.size + 1);
		g_clear_pointer(&snippet->body, g_bytes_unref);
		snippet->body = g_bytes_new_take(bytes, input.size);
		if (!lsk_input_read(&input, 0, bytes, input.size))
			err = lsk_fail(LSK_ERR_SYSTEM, "cannot read %s", input.name);
		else if (g_str_has_prefix(bytes, "\177ELF") || g_str_has_suffix(path, ".s") ||
			 g_str_has_suffix(path, ".S") || g_str_has_suffix(path, ".asm"))
			err = lsk_fail(
				LSK_ERR_DATA,
				"--code takes bare machine code, as from 'objcopy -O binary -j .text'; for assembly, use --asm \"$(cat FILE)\"");
	}
	lsk_input_close(&input);
	return err;
}

static int point_measure(struct lsk_bench_result *result, struct request *request,
			 const struct lsk_bench_method *method)
{
	struct lsk_experiment *experiment = &request->experiment;
	int err = lsk_snippet_assemble(&experiment->snippet, &request->source);

	if (!err && request->code_path)
		err = code_read(&experiment->snippet, request->code_path);
	experiment->value = request->source.value;
	if (!err)
		err = lsk_bench_measure(result, experiment, method);
	lsk_snippet_free(&experiment->snippet);
	return err;
}

static int plot_write(const struct request *request, const struct lsk_curve *curves, size_t count)
{
	FILE *out;

	if (!request->plot)
		return 0;
	fflush(stdout);
	out = lsk_output_open(request->plot);
	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_curves_print_svg(curves, count, out);
	return lsk_output_close(out, request->plot);
}

static int sweep_run(struct request *request, const struct lsk_bench_method *method,
		     enum lsk_output_format format)
{
	struct lsk_bench_result *results = lsk_alloc_array(request->values.count, sizeof(*results));
	struct lsk_curve curve = { .title = "Cycles for one pass",
				   request->swept,
				   .y_name = "cycles" };
	int err = 0;

	request->source.name = request->swept;
	for (size_t i = 0; !err && i < request->values.count; i++) {
		request->source.value = request->values.items[i];
		err = point_measure(&results[i], request, method);
		if (err)
			lsk_error_set("with %s=%lld, %s", request->swept, request->source.value,
				      lsk_error_message());
		else
			lsk_vec_push(&curve.points,
				     (struct lsk_point){ (double)results[i].value,
							 results[i].series.items[0].median });
	}
	/* The points before a failure are still worth having. */
	if (curve.points.count)
		lsk_sweep_print(results, &curve, &request->experiment, format, stdout);
	if (!err)
		err = plot_write(request, &curve, 1);
	for (size_t i = 0; i < request->values.count; i++)
		lsk_bench_result_free(&results[i]);
	free(results);
	lsk_curve_free(&curve);
	return err;
}

static int snippet_run(struct request *request, enum lsk_output_format format)
{
	struct lsk_bench_method method = { request->runs, .driver = request->target.driver };
	struct lsk_bench_result result = { 0 };
	g_autofree char *events = NULL;
	int err;

	if (request->events.count) {
		lsk_vec_push(&request->events, NULL);
		events = g_strjoinv(",", (char **)request->events.items);
	}
	err = lsk_bench_method_plan(&method, request->experiment.cpu, events);
	if (!err && request->swept) {
		err = sweep_run(request, &method, format);
	} else if (!err) {
		err = point_measure(&result, request, &method);
		if (!err)
			lsk_bench_print(&result, &request->experiment, format, stdout);
	}
	lsk_bench_result_free(&result);
	lsk_bench_method_free(&method);
	return err;
}

static int probes_run(const struct request *request, enum lsk_output_format format)
{
	struct lsk_curve curves[LSK_PROBES] = { 0 };
	size_t count = 0;
	int err = 0;

	for (enum lsk_probe probe = 0; !err && probe < LSK_PROBES; probe++) {
		if (request->probes >> probe & 1)
			err = lsk_probe_run(&curves[count++], probe, request->experiment.cpu);
	}
	if (!err) {
		lsk_probes_print(curves, count, request->experiment.cpu, format, stdout);
		err = plot_write(request, curves, count);
	}
	for (size_t i = 0; i < count; i++)
		lsk_curve_free(&curves[i]);
	return err;
}

static int request_check(const struct request *request, const struct lsk_cmdline *cmdline)
{
	struct lsk_cpuset online;

	lsk_cpuset_of_system(&online, "online");
	if (cmdline->nr_arguments)
		return lsk_fail(
			LSK_ERR_USAGE,
			"bench takes no argument such as '%s'; quote a snippet after --asm, and name a probe as --probe=NAME",
			cmdline->arguments[0]);
	if (!lsk_cmdline_has(cmdline, "asm code probe"))
		return lsk_fail(LSK_ERR_USAGE, "bench needs --asm, --code or --probe");
	if (request->plot && lsk_path_is_stdout(request->plot))
		return lsk_fail(LSK_ERR_USAGE, "standard output has the table; give -o a file");
	if (request->cpu != NO_CPU && !lsk_cpuset_has(&online, (int)request->cpu))
		return lsk_fail(LSK_ERR_USAGE, "CPU %u is not online", request->cpu);
	return 0;
}

static int bench_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err = request_check(request, cmdline);

	request->experiment.cpu = request->cpu == NO_CPU ? sched_getcpu() : (int)request->cpu;
	if (!lsk_cmdline_has(cmdline, "scratch"))
		request->experiment.scratch_register = lsk_register_find("r14");
	if (!err)
		err = request->probes ? probes_run(request, cmdline->format) :
					snippet_run(request, cmdline->format);
	lsk_vec_free(&request->events);
	lsk_vec_free(&request->values);
	free(request->swept);
	return err;
}

static const struct lsk_option options[] = {
	{ "asm", 0, "TEXT", "the snippet in Intel syntax, with ; between instructions",
	  LSK_TEXT(struct request, source.body), .excludes = "code" },
	{ "code", 0, "FILE", "the snippet as bare machine code",
	  LSK_TEXT(struct request, code_path) },
	{ "init", 0, "TEXT", "instructions to run before each run, untimed",
	  LSK_TEXT(struct request, source.init) },
	{ "event", 'e', "LIST", "events to count too, in user mode unless they say otherwise",
	  LSK_TEXTS(struct request, events) },
	{ "unroll", 0, "N", "the snippet is run in N copies and in twice as many (100)",
	  LSK_NUMBER(struct request, experiment.unroll, 1, 1000000) },
	{ "loop", 0, "N", "iterations of the loop around the copies (enough for about 30 us)",
	  LSK_NUMBER(struct request, experiment.loop, 1, UINT32_MAX) },
	{ "runs", 0, "N", "for each set of counters (21)",
	  LSK_NUMBER(struct request, runs, 1, 10000) },
	{ "scratch", 0, "REGISTER[:SIZE]", "the register that points to zeroed memory (r14:1M)",
	  LSK_TAKE(struct request, experiment, scratch_take) },
	{ "sweep", 0, "NAME=FROM..TO",
	  "repeat it with the symbol NAME at each value; add :STEP or *FACTOR if not by 1",
	  LSK_TAKE_WHOLE(sweep_take) },
	{ "probe", 0, "LIST",
	  "ready experiments: cache, tlb, window, mispredict, forwarding, cores (all)",
	  LSK_TAKE(struct request, probes, probes_take), .flags = LSK_OPTIONAL | LSK_REPEATS,
	  .excludes = "asm code init event unroll loop runs scratch sweep driver" },
	{ "cpu", 'C', "N", "where it runs (where lowskid starts)",
	  LSK_NUMBER(struct request, cpu, 0, LSK_MAX_CPUS - 1) },
	{ "output", 'o', "FILE", "the plot as an SVG too", LSK_TEXT(struct request, plot),
	  .needs = "sweep probe" },
	{ 0 },
};

const struct lsk_subcommand lsk_command_bench = {
	.name = "bench",
	.summary = "the cycles and events of a few instructions; ready probes of the core",
	.synopsis = "--asm TEXT [OPTION]...\n--probe[=LIST] [OPTION]...",
	.description =
		"Measure one pass of a snippet, in user mode and in a process of its own. Registers begin as 0.",
	.examples = "lowskid bench --asm 'imul rax, rax'\n"
		    "lowskid bench --asm 'mov rax, [rax]' --init 'mov rax, r14; mov [rax], rax'\n"
		    "lowskid bench --asm '.rept N; nop; .endr' --sweep N=1..16 -o nops.svg\n"
		    "lowskid bench --probe=cache,tlb",
	.groups = { { .options = options },
		    { lsk_driver_options, .offset = offsetof(struct request, target) } },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .experiment = { .unroll = 100, .scratch_bytes = 1 << 20 },
		    .runs = 21, .cpu = NO_CPU),
	.run = bench_run,
};
