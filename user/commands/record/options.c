// SPDX-License-Identifier: GPL-2.0
#include "commands/record/options.h"

#include <string.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/files/file.h"
#include "base/text.h"
#include "cli/target_options.h"

#define PAGE_BYTES     4096
#define MAX_FREQUENCY  10000000
#define USUAL_MAX_RATE 50000
#define MIN_LATENCY    3
#define MAX_LATENCY    65535

#define TAKE(member, function) LSK_TAKE(struct lsk_request, member, function)
#define BITS(member, bits)     LSK_BITS(struct lsk_request, member, bits)
#define NUMBER(member, from, to) \
	LSK_NUMBER(struct lsk_request, member, from, to), .flags = LSK_LAST_WINS
/* A number without K, M or G counts in @unit. */
#define SIZE(member, unit, from, to)                                              \
	TAKE(member, size_take), .number = (unit), .least = (from), .most = (to), \
				 .flags = LSK_LAST_WINS

static int bits_parse(const struct lsk_given *given, const struct lsk_bits_name *names,
		      const char *list, uint32_t *bits)
{
	g_autofree char *copy = lsk_strdup(list);

	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, ",");
		const struct lsk_bits_name *known = names;

		while (known->name && strcasecmp(known->name, word) != 0)
			known++;
		if (!known->name)
			return lsk_fail(LSK_ERR_USAGE,
					"%s has no '%s'; see 'lowskid record --help'", given->name,
					word);
		*bits |= known->bits;
	}
	return 0;
}

static int branches_take(const struct lsk_given *given, void *field)
{
	return bits_parse(given, lsk_branch_names, given->text, field);
}

static int mem_take(const struct lsk_given *given, void *field)
{
	static const struct lsk_bits_name names[] = {
		{ "load", LSK_MEM_LOADS },
		{ "store", LSK_MEM_STORES },
		{ 0 },
	};

	return bits_parse(given, names, given->text ?: "load,store", field);
}

static int kevents_take(const struct lsk_given *given, void *field)
{
	return bits_parse(given, lsk_kevent_names, given->text, field);
}

static int trace_take(const struct lsk_given *given, void *field)
{
	return given->text ? bits_parse(given, lsk_trace_names, given->text, field) : 0;
}

static int call_graph_take(const struct lsk_given *given, void *field)
{
	static const struct method {
		const char *name;
		enum lsk_stacks stacks;
		uint32_t most_bytes;
	} methods[] = {
		{ "unwind", LSK_STACKS_UNWIND, LSK_MAX_LIVE_BYTES },
		{ "dwarf", LSK_STACKS_DWARF, LSK_MAX_SNAPSHOT_BYTES },
		{ "lbr", LSK_STACKS_LBR, 0 },
		{ "fp", LSK_STACKS_FP, 0 },
		{ "none", LSK_STACKS_NONE, 0 },
		{ "no", LSK_STACKS_NONE, 0 },
		{ 0 },
	};
	g_auto(GStrv) words = g_strsplit(given->text, ",", 2);
	const struct method *method = methods;
	struct lsk_request *request = field;
	uint64_t bytes = 0;

	while (method->name && g_strcmp0(method->name, words[0]) != 0)
		method++;
	if (!method->name || (words[1] && !method->most_bytes))
		return lsk_given_refuse(given, "unwind, lbr, fp, dwarf or none");
	if (words[1] &&
	    (!lsk_text_to_bytes(words[1], &bytes) || !bytes || bytes > method->most_bytes))
		return lsk_given_refuse(given, "a size up to %uK, such as %s,16K",
					method->most_bytes >> 10, method->name);
	request->stacks = method->stacks;
	request->config.snapshot_bytes = (bytes + 7) & ~7;
	return 0;
}

static int best_stacks_take(const struct lsk_given *given, void *field)
{
	enum lsk_stacks *stacks = field;

	(void)given;
	if (*stacks == LSK_STACKS_AUTO)
		*stacks = LSK_STACKS_BEST;
	return 0;
}

/* Rounded up to a power of two, as perf does. */
static int size_take(const struct lsk_given *given, void *field)
{
	const struct lsk_option *option = given->option;
	uint32_t *size = field;
	uint64_t bytes;

	if (lsk_text_to_u64(given->text, &bytes))
		bytes = bytes <= option->most ? bytes * option->number : 0;
	else if (!lsk_text_to_bytes(given->text, &bytes))
		bytes = 0;
	if (!bytes || bytes > option->most)
		return lsk_given_refuse(given, "a size up to %uM, such as 256K",
					(unsigned int)(option->most >> 20));
	for (*size = option->least; *size < bytes;)
		*size *= 2;
	return 0;
}

/* A period is fixed, so it stays a fifth below the rate at which either driver throttles. */
static int frequency_take(const struct lsk_given *given, void *field)
{
	g_autofree char *line = NULL;
	uint64_t *frequency = field, limit;

	if (strcmp(given->text, "max") != 0)
		return lsk_take_number(given, field);
	line = lsk_file_read_line("/proc/sys/kernel/perf_event_max_sample_rate");
	if (!line || !lsk_text_to_u64(line, &limit) || !limit || limit > USUAL_MAX_RATE)
		limit = USUAL_MAX_RATE;
	*frequency = limit - limit / 5;
	return 0;
}

static int keep_over_take(const struct lsk_given *given, void *field)
{
	uint64_t *ns = field;

	if (!lsk_text_to_ns(given->text, ns) || !*ns || *ns > INT64_MAX)
		return lsk_given_refuse(given, "a time above 0 with its unit, such as 50us");
	return 0;
}

static int window_take(const struct lsk_given *given, void *field)
{
	uint64_t *ns = field;

	if (!lsk_text_to_ns(given->text, ns) || *ns > LSK_FLIGHT_MAX_WINDOW_NS)
		return lsk_given_refuse(given, "a time of up to 1s, such as 200us");
	return 0;
}

static int max_size_take(const struct lsk_given *given, void *field)
{
	uint64_t *bytes = field;

	if (!lsk_text_to_bytes(given->text, bytes) || *bytes < LSK_FLIGHT_MIN_BYTES ||
	    *bytes > INT64_MAX)
		return lsk_given_refuse(given, "a size of 4M or more");
	return 0;
}

/* Those that top has too. */
#define EVENT_OPTION                                                           \
	{                                                                      \
		"event", 'e', "LIST", "events to sample, such as cycles:uppp", \
			LSK_TEXTS(struct lsk_request, events)                  \
	}
#define COUNT_OPTION                                                                               \
	{                                                                                          \
		"count", 'c', "N", "one sample for this many events", NUMBER(period, 1, INT64_MAX) \
	}
#define FREQ_OPTION                                                                         \
	{                                                                                   \
		"freq", 'F', "HZ",                                                          \
			"choose a fixed, prime period for about this rate, or max (4000)",  \
			TAKE(frequency, frequency_take), .least = 1, .most = MAX_FREQUENCY, \
							 .flags = LSK_LAST_WINS             \
	}
#define BEST_STACKS_OPTION                                               \
	{                                                                \
		NULL, 'g', NULL, "call stacks, by the best method here", \
			TAKE(stacks, best_stacks_take)                   \
	}
#define CALL_GRAPH_OPTION                                                                                                 \
	{                                                                                                                 \
		"call-graph", 0, "HOW",                                                                                   \
			"unwind[,BYTES] (while recording), lbr, fp, dwarf[,BYTES] (stores 8K of stack a sample) or none", \
			LSK_TAKE_WHOLE(call_graph_take), .flags = LSK_LAST_WINS                                           \
	}
#define KERNEL_EVENTS_OPTION                                                           \
	{                                                                              \
		"kernel-events", 'K', "LIST",                                          \
			"default (irq, sched, fault, idle), syscall, smi, freq, none", \
			TAKE(config.kevents, kevents_take), .flags = LSK_REPEATS       \
	}

const struct lsk_option lsk_record_live_options[] = {
	EVENT_OPTION,	   COUNT_OPTION,	 FREQ_OPTION, BEST_STACKS_OPTION,
	CALL_GRAPH_OPTION, KERNEL_EVENTS_OPTION, { 0 },
};

const struct lsk_option lsk_record_sample_options[] = {
	EVENT_OPTION,
	{ "perfmon", 0, "PATH", "add the events of Intel's perfmon files, or perf's pmu-events",
	  LSK_TEXT(struct lsk_request, perfmon), .flags = LSK_LAST_WINS },
	COUNT_OPTION,
	FREQ_OPTION,
	{ "all-user", 0, NULL, "sample only user mode", BITS(only_mode, LSK_COUNT_USER) },
	{ "all-kernel", 0, NULL, "sample only the kernel", BITS(only_mode, LSK_COUNT_KERNEL) },
	BEST_STACKS_OPTION,
	CALL_GRAPH_OPTION,
	{ "kernel-stacks", 0, NULL, "kernel stacks too, at one interrupt per sample",
	  BITS(config.flags, LSK_CAPTURE_KERNEL_STACK) },
	{ "branch-any", 'b', NULL, "keep the last taken branches with each sample",
	  BITS(config.branches, LSK_BRANCH_ANY) },
	{ "branch-filter", 'j', "LIST",
	  "some of them: any, any_call, call, ind_call, any_ret, cond, ind_jmp, jmp, far, u, k",
	  TAKE(config.branches, branches_take), .flags = LSK_REPEATS },
	{ "mem", 0, "load|store", "sample slow loads and stores, for 'lowskid mem'",
	  TAKE(mem_kinds, mem_take), .flags = LSK_REPEATS | LSK_OPTIONAL },
	{ "ldlat", 0, "CYCLES", "only loads that take longer than this (30)",
	  NUMBER(least_latency, MIN_LATENCY, MAX_LATENCY) },
	{ "data", 'd', NULL, "data address, source and latency of precise samples",
	  BITS(config.flags, LSK_CAPTURE_MEMORY) },
	{ "intr-regs", 'I', NULL, "registers of precise samples",
	  BITS(config.flags, LSK_CAPTURE_REGISTERS) },
	{ "no-samples", 0, NULL, "only stamps and kernel events",
	  LSK_FLAG(struct lsk_request, no_samples) },
	{ 0 },
};

const struct lsk_option lsk_record_event_options[] = {
	KERNEL_EVENTS_OPTION,
	{ "off-cpu", 0, NULL, "a stack at each context switch, for 'lowskid offcpu'",
	  BITS(config.kevents, LSK_KEVENT_STACKS) },
	{ "quiet-cores", 0, "LIST",
	  "do not interrupt these CPUs while recording; sample only if asked",
	  LSK_CPUS(struct lsk_request, config.quiet_cpus), .flags = LSK_LAST_WINS },
	{ "stamps-only", 0, NULL, "use no driver, and record only the program's stamps",
	  LSK_FLAG(struct lsk_request, stamps_only) },
	{ "stamp-counters", 0, "LIST",
	  "have stamps read counters, where rdpmc is allowed (cycles,instructions,cache-misses,topdown)",
	  LSK_TEXT(struct lsk_request, stamp_counters), .flags = LSK_LAST_WINS | LSK_OPTIONAL },
	{ 0 },
};

const struct lsk_option lsk_record_message_options[] = {
	{ "message", 0, "FUNCTION",
	  "each call is a message; or BEGIN..END; each may be FUNCTION@FILE, or sdt_PROVIDER:NAME for USDT",
	  LSK_TEXT(struct lsk_request, messages.function), .excludes = "stamp-counters" },
	{ "stage", 0, "LIST", "the time in each of these is a stage, and the rest one more",
	  LSK_TEXTS(struct lsk_request, messages.stages), .needs = "message" },
	{ "message-id", 0, "ARG",
	  "the argument that is its id, such as arg1 or arg2:u32; with BEGIN..END, in every function",
	  LSK_TEXT(struct lsk_request, messages.id), .needs = "message" },
	{ "message-tag", 0, "NAME=ARG", "an argument that the slow ones might share",
	  LSK_TEXTS(struct lsk_request, messages.tags), .needs = "message" },
	{ 0 },
};

const struct lsk_option lsk_record_trace_options[] = {
	{ "pt", 0, "LIST",
	  "trace every branch, for 'lowskid path': u, k, and for timing cyc, mtc or tsc (u, and the finest)",
	  TAKE(trace.flags, trace_take), .flags = LSK_REPEATS | LSK_OPTIONAL },
	{ "pt-filter", 0, "WHAT",
	  "only FUNCTION, FUNCTION@LIBRARY, @LIBRARY, FUNCTION@kernel, @ for the program, or 0xFIRST-0xLAST; most CPUs take two",
	  LSK_TEXTS(struct lsk_request, trace.filters) },
	{ "pt-buffer", 0, "SIZE", "each CPU's trace buffer (32M)",
	  SIZE(trace.bytes, 1, LSK_MIN_TRACE_BYTES, LSK_MAX_TRACE_BYTES) },
	{ 0 },
};

const struct lsk_option lsk_record_flight_options[] = {
	{ "keep-over", 0, "TIME",
	  "keep only the windows around messages that take longer than this, and a sample of the others",
	  TAKE(flight.over_ns, keep_over_take), .flags = LSK_LAST_WINS },
	{ "window", 0, "TIME", "how much to keep before and after each (1ms)",
	  TAKE(flight.window_ns, window_take), .flags = LSK_LAST_WINS, .needs = "keep-over" },
	{ "max-size", 0, "SIZE",
	  "the limit on the file's size; later messages are only counted (1G)",
	  TAKE(flight.max_bytes, max_size_take), .flags = LSK_LAST_WINS, .needs = "keep-over" },
	{ 0 },
};

const struct lsk_option lsk_record_buffer_options[] = {
	{ "mmap-pages", 'm', "SIZE",
	  "each CPU's ring, in pages or with K, M or G (4M; with copies of the stack, more)",
	  SIZE(config.ring_bytes, PAGE_BYTES, LSK_MIN_RING_BYTES, LSK_MAX_RING_BYTES) },
	{ "pebs-buffer", 0, "SIZE", "each CPU's PEBS buffer (64K, and no more under KPTI)",
	  SIZE(config.pebs_bytes, 1, LSK_MIN_PEBS_BYTES, LSK_MAX_PEBS_BYTES) },
	{ "max-rate", 0, "N", "sampling interrupts per second on one CPU (50000)",
	  NUMBER(config.max_rate, LSK_MIN_RATE, LSK_MAX_RATE) },
	{ "max-tasks", 0, "N", "threads that can be followed at once (all that can exist)",
	  NUMBER(config.max_tasks, 1, LSK_MAX_TASKS) },
	{ 0 },
};

static int request_check(const struct lsk_request *request)
{
	const struct lsk_config *config = &request->config;

	if (request->least_latency && !(request->mem_kinds & LSK_MEM_LOADS))
		return lsk_fail(LSK_ERR_USAGE, "--ldlat goes with --mem or --mem=load");
	if (request->only_mode == (LSK_COUNT_USER | LSK_COUNT_KERNEL))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--all-user and --all-kernel exclude each other; for both, give neither");
	if (request->only_mode && (request->no_samples || request->stamps_only))
		return lsk_fail(LSK_ERR_USAGE,
				"this capture has no samples for --all-user or --all-kernel");
	if (request->period && request->frequency)
		return lsk_fail(LSK_ERR_USAGE, "-c and -F both set the period; give one");
	if (config->branches && request->stacks == LSK_STACKS_LBR)
		return lsk_fail(
			LSK_ERR_USAGE,
			"the LBRs hold either branch records or call stacks; with -b or -j, use -g, or --call-graph fp");
	if (config->ring_bytes && config->snapshot_bytes > config->ring_bytes / 4)
		return lsk_fail(LSK_ERR_USAGE,
				"a ring must hold four copies of the stack; give a larger -m");
	if (request->no_samples && lsk_request_names_sampling(request))
		return lsk_fail(LSK_ERR_USAGE,
				"--no-samples does not go with -e, -c, -F, -b, -j or --mem");
	if (request->stamps_only && lsk_request_needs_driver(request))
		return lsk_fail(
			LSK_ERR_USAGE,
			"samples, stacks, kernel events and their limits need a driver; leave out --stamps-only");
	if (request->target.control &&
	    (request->trace.wanted || request->flight.over_ns || request->stamps_only))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--control pauses samples alone, so it does not go with --pt, --keep-over or --stamps-only");
	if (request->target.output_to_stderr && isatty(STDOUT_FILENO))
		return lsk_fail(LSK_ERR_USAGE,
				"a capture is not for a terminal; give -o a file or a pipe");
	return 0;
}

int lsk_record_options_finish(const struct lsk_cmdline *cmdline)
{
	struct lsk_request *request = cmdline->request;
	struct lsk_config *config = &request->config;
	int err = lsk_target_take_cmdline(&request->target, cmdline);

	if (err)
		return err;
	/* As in perf, "-j u" alone takes every kind of branch. */
	if (config->branches && !(config->branches & LSK_BRANCH_ANY))
		config->branches |= LSK_BRANCH_ANY;
	request->kevents_named = lsk_cmdline_has(cmdline, "kernel-events");
	request->trace.wanted = lsk_cmdline_has_any(cmdline, lsk_record_trace_options);
	request->target.output_to_stderr = lsk_path_is_stdout(request->path);
	request->driver_optional = !request->target.all_tasks && !lsk_request_needs_driver(request);
	return request_check(request);
}

void lsk_record_options_free(struct lsk_request *request)
{
	lsk_vec_free(&request->events);
	lsk_target_free(&request->target);
	lsk_vec_free(&request->trace.filters);
	lsk_vec_free(&request->messages.stages);
	lsk_vec_free(&request->messages.tags);
}
