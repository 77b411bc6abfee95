// SPDX-License-Identifier: GPL-2.0
#include "commands/record/options.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/text.h"
#include "cli/target_options.h"
#include "format/native/layout.h"

#define PAGE_BYTES    4096
#define MAX_FREQUENCY 10000000

#define UNSET		  UINT64_MAX
#define DEFAULT_WINDOW_NS 1000000
#define DEFAULT_MAX_BYTES (1ULL << 30)

#define MIN_LATENCY 3
#define MAX_LATENCY 65535

static const char help[] =
	"Usage: lowskid record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"\n"
	"Without -e it takes the most precise cycles event, the best stacks and the kernel's\n"
	"events. With -e it takes only what is asked for. Stamps are always collected.\n"
	"\n" LSK_TARGET_HELP "  -o, --output FILE       instead of " LSK_FILE_DEFAULT "\n"
	"\n"
	"  -e, --event LIST        events to sample, such as cycles:uppp\n"
	"  -c, --count N           one sample for this many events\n"
	"  -F, --freq HZ           choose a fixed, prime period for about this rate (4000)\n"
	"  -g                      call stacks, by the best method here\n"
	"      --call-graph HOW    lbr, fp, dwarf[,BYTES] (8K of stack a sample) or none\n"
	"      --kernel-stacks     kernel stacks too, at an interrupt a sample\n"
	"  -b, --branch-any        keep the last taken branches with each sample\n"
	"  -j, --branch-filter L   some of them: any, any_call, call, ind_call, any_ret, cond,\n"
	"                          ind_jmp, jmp, far, u, k\n"
	"      --mem[=load|store]  sample slow loads and stores, for 'lowskid mem'\n"
	"      --ldlat CYCLES      only loads that take longer than this (30)\n"
	"  -d, --data              data address, source and latency of precise samples\n"
	"  -I, --intr-regs         registers of precise samples\n"
	"      --no-samples        only stamps and kernel events\n"
	"\n"
	"  -K, --kernel-events L   default (irq, sched, fault, idle), syscall, smi, freq, none\n"
	"      --off-cpu           a stack at each switch, for 'lowskid offcpu'\n"
	"      --quiet-cores LIST  send these CPUs nothing while recording; samples only if asked\n"
	"      --stamps-only       use neither the module nor root\n"
	"      --stamp-counters[=LIST]\n"
	"                          have stamps read counters, where rdpmc is allowed\n"
	"                          (cycles,instructions,cache-misses,topdown)\n"
	"\n"
	"      --pt[=LIST]         trace every branch with Intel PT, for 'lowskid path': u, k, and\n"
	"                          for timing cyc, mtc or tsc (u, and the finest)\n"
	"      --pt-filter WHAT    only FUNCTION, FUNCTION@LIBRARY, @LIBRARY, FUNCTION@kernel, @ for\n"
	"                          the program, or 0xFIRST-0xLAST; most CPUs take two\n"
	"      --pt-buffer SIZE    each CPU's trace buffer (32M)\n"
	"\n"
	"      --keep-over TIME    a flight recorder: keep only the windows around messages that\n"
	"                          take longer than this, and a sample of the others\n"
	"      --window TIME       how much to keep before and after each (1ms)\n"
	"      --max-size SIZE     the bound on its file; later messages are only counted (1G)\n"
	"\n"
	"  -m, --mmap-pages SIZE   each CPU's ring, in pages or with K, M or G (4M; dwarf: 8M)\n"
	"      --pebs-buffer SIZE  each CPU's PEBS buffer (64K, and no more under KPTI)\n"
	"      --max-rate N        sampling interrupts a second on one CPU (50000)\n"
	"      --max-tasks N       threads that can be followed at once (all that can exist)\n"
	"  -N, --no-buildid-cache  keep no copies of the binaries in ~/.cache/lowskid\n"
	"\n"
	"  lowskid record -- ./server\n"
	"  lowskid record -e mem_load_retired.l3_miss:uppp -c 1009 -g -p 4242\n"
	"  lowskid record --pt --keep-over 50us -p 4242\n"
	"  lowskid record --quiet-cores 3 -p 4242 -- sleep 60\n";

enum {
	OPTION_CALL_GRAPH = 256,
	OPTION_KERNEL_STACKS,
	OPTION_MEM,
	OPTION_LDLAT,
	OPTION_NO_SAMPLES,
	OPTION_OFF_CPU,
	OPTION_QUIET_CORES,
	OPTION_STAMPS_ONLY,
	OPTION_STAMP_COUNTERS,
	OPTION_PT,
	OPTION_PT_FILTER,
	OPTION_PT_BUFFER,
	OPTION_KEEP_OVER,
	OPTION_WINDOW,
	OPTION_MAX_SIZE,
	OPTION_PEBS_BUFFER,
	OPTION_MAX_RATE,
	OPTION_MAX_TASKS,
};

static const struct option long_options[] = {
	LSK_TARGET_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "event", required_argument, NULL, 'e' },
	{ "count", required_argument, NULL, 'c' },
	{ "freq", required_argument, NULL, 'F' },
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
	{ "kernel-stacks", no_argument, NULL, OPTION_KERNEL_STACKS },
	{ "branch-any", no_argument, NULL, 'b' },
	{ "branch-filter", required_argument, NULL, 'j' },
	{ "mem", optional_argument, NULL, OPTION_MEM },
	{ "ldlat", required_argument, NULL, OPTION_LDLAT },
	{ "data", no_argument, NULL, 'd' },
	{ "intr-regs", no_argument, NULL, 'I' },
	{ "no-samples", no_argument, NULL, OPTION_NO_SAMPLES },
	{ "kernel-events", required_argument, NULL, 'K' },
	{ "off-cpu", no_argument, NULL, OPTION_OFF_CPU },
	{ "quiet-cores", required_argument, NULL, OPTION_QUIET_CORES },
	{ "stamps-only", no_argument, NULL, OPTION_STAMPS_ONLY },
	{ "stamp-counters", optional_argument, NULL, OPTION_STAMP_COUNTERS },
	{ "pt", optional_argument, NULL, OPTION_PT },
	{ "pt-filter", required_argument, NULL, OPTION_PT_FILTER },
	{ "pt-buffer", required_argument, NULL, OPTION_PT_BUFFER },
	{ "keep-over", required_argument, NULL, OPTION_KEEP_OVER },
	{ "window", required_argument, NULL, OPTION_WINDOW },
	{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "pebs-buffer", required_argument, NULL, OPTION_PEBS_BUFFER },
	{ "max-rate", required_argument, NULL, OPTION_MAX_RATE },
	{ "max-tasks", required_argument, NULL, OPTION_MAX_TASKS },
	{ "no-buildid-cache", no_argument, NULL, 'N' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static const struct lsk_bits_name mem_names[] = {
	{ "load", LSK_MEM_LOADS },
	{ "store", LSK_MEM_STORES },
	{ 0 },
};

static int bits_parse(const struct lsk_bits_name *names, const char *option, const char *list,
		      uint32_t *bits)
{
	for (const char *word = list;; word++) {
		int length = strcspn(word, ",");
		const struct lsk_bits_name *known = names;

		while (known->name &&
		       (strncasecmp(known->name, word, length) != 0 || known->name[length]))
			known++;
		if (!known->name)
			return lsk_fail(LSK_ERR_USAGE,
					"%s has no '%.*s'; see 'lowskid record --help'", option,
					length, word);
		*bits |= known->bits;
		word += length;
		if (!*word)
			return 0;
	}
}

static int snapshot_size_parse(uint32_t *size, const char *text)
{
	uint64_t bytes;

	if (!lsk_text_to_bytes(text, &bytes) || !bytes || bytes > LSK_MAX_SNAPSHOT_BYTES)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--call-graph dwarf takes a size up to %uK, such as dwarf,16K, not '%s'",
			LSK_MAX_SNAPSHOT_BYTES >> 10, text);
	*size = (bytes + 7) & ~7;
	return 0;
}

static int call_graph_parse(struct lsk_request *request, const char *text)
{
	static const char sized[] = "dwarf,";

	request->config.snapshot_bytes = 0;
	request->stacks = LSK_STACKS_DWARF;
	if (strncmp(text, sized, strlen(sized)) == 0)
		return snapshot_size_parse(&request->config.snapshot_bytes, text + strlen(sized));

	if (strcmp(text, "lbr") == 0)
		request->stacks = LSK_STACKS_LBR;
	else if (strcmp(text, "fp") == 0)
		request->stacks = LSK_STACKS_FP;
	else if (strcmp(text, "none") == 0 || strcmp(text, "no") == 0)
		request->stacks = LSK_STACKS_NONE;
	else if (strcmp(text, "dwarf") != 0)
		return lsk_fail(LSK_ERR_USAGE,
				"--call-graph takes lbr, fp, dwarf or none, not '%s'", text);
	return 0;
}

/* A bare number is in units of @unit. The size is rounded up to a power of two, as perf does. */
static int size_parse(const char *option, uint64_t unit, uint32_t least, uint32_t most,
		      uint32_t *size)
{
	uint64_t bytes;

	if (lsk_text_to_u64(optarg, &bytes))
		bytes = bytes <= most ? bytes * unit : 0;
	else if (!lsk_text_to_bytes(optarg, &bytes))
		bytes = 0;
	if (!bytes || bytes > most)
		return lsk_fail(LSK_ERR_USAGE, "%s takes a size up to %uM, such as 256K, not '%s'",
				option, most >> 20, optarg);
	for (*size = least; *size < bytes;)
		*size *= 2;
	return 0;
}

static int limit_parse(const char *option, uint32_t least, uint32_t most, uint32_t *limit)
{
	uint64_t value;
	int err = lsk_option_number(option, optarg, least, most, &value);

	if (!err)
		*limit = value;
	return err;
}

static int flight_option_take(struct lsk_flight_config *flight, int option)
{
	if (option == OPTION_KEEP_OVER) {
		if (lsk_text_to_ns(optarg, &flight->over_ns) && flight->over_ns &&
		    flight->over_ns <= INT64_MAX)
			return 0;
		return lsk_fail(
			LSK_ERR_USAGE,
			"--keep-over takes a time above 0 with its unit, such as 50us, not '%s'",
			optarg);
	}
	if (option == OPTION_WINDOW) {
		if (lsk_text_to_ns(optarg, &flight->window_ns) &&
		    flight->window_ns <= LSK_FLIGHT_MAX_WINDOW_NS)
			return 0;
		return lsk_fail(LSK_ERR_USAGE,
				"--window takes a time of up to 1s, such as 200us, not '%s'",
				optarg);
	}
	if (lsk_text_to_bytes(optarg, &flight->max_bytes) &&
	    flight->max_bytes >= LSK_FLIGHT_MIN_BYTES && flight->max_bytes <= INT64_MAX)
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "--max-size takes a size of 4M or more, not '%s'", optarg);
}

static int flight_check(struct lsk_flight_config *flight)
{
	if (!flight->over_ns && (flight->window_ns != UNSET || flight->max_bytes))
		return lsk_fail(LSK_ERR_USAGE, "--window and --max-size go with --keep-over");
	if (flight->window_ns == UNSET)
		flight->window_ns = DEFAULT_WINDOW_NS;
	if (!flight->max_bytes)
		flight->max_bytes = DEFAULT_MAX_BYTES;
	return 0;
}

static int option_take(void *context, int option)
{
	struct lsk_request *request = context;
	struct lsk_config *config = &request->config;

	switch (option) {
	case 'o':
		request->path = optarg;
		return 0;
	case 'e':
		lsk_vec_push(&request->events, optarg);
		return 0;
	case 'c':
		return lsk_option_number("-c", optarg, 1, INT64_MAX, &request->period);
	case 'F':
		return lsk_option_number("-F", optarg, 1, MAX_FREQUENCY, &request->frequency);
	case 'g':
		if (request->stacks == LSK_STACKS_AUTO)
			request->stacks = LSK_STACKS_BEST;
		return 0;
	case OPTION_CALL_GRAPH:
		return call_graph_parse(request, optarg);
	case OPTION_KERNEL_STACKS:
		config->flags |= LSK_CAPTURE_KERNEL_STACK;
		return 0;
	case 'b':
		config->branches |= LSK_BRANCH_ANY;
		return 0;
	case 'j':
		return bits_parse(lsk_branch_names, "-j", optarg, &config->branches);
	case OPTION_MEM:
		return bits_parse(mem_names, "--mem", optarg ?: "load,store", &request->mem_kinds);
	case OPTION_LDLAT:
		return limit_parse("--ldlat", MIN_LATENCY, MAX_LATENCY, &request->least_latency);
	case 'd':
		config->flags |= LSK_CAPTURE_MEMORY;
		return 0;
	case 'I':
		config->flags |= LSK_CAPTURE_REGISTERS;
		return 0;
	case OPTION_NO_SAMPLES:
		request->no_samples = true;
		return 0;
	case 'K':
		request->kevents_named = true;
		return bits_parse(lsk_kevent_names, "--kernel-events", optarg, &config->kevents);
	case OPTION_OFF_CPU:
		config->kevents |= LSK_KEVENT_STACKS;
		return 0;
	case OPTION_QUIET_CORES:
		return lsk_cpuset_parse(&config->quiet_cpus, optarg);
	case OPTION_STAMPS_ONLY:
		request->stamps_only = true;
		return 0;
	case OPTION_STAMP_COUNTERS:
		request->stamp_counters = optarg ?: "";
		return 0;
	case OPTION_PT:
		request->trace.wanted = true;
		return optarg ? bits_parse(lsk_trace_names, "--pt", optarg, &request->trace.flags) :
				0;
	case OPTION_PT_FILTER:
		request->trace.wanted = true;
		lsk_vec_push(&request->trace.filters, optarg);
		return 0;
	case OPTION_PT_BUFFER:
		request->trace.wanted = true;
		return size_parse("--pt-buffer", 1, LSK_MIN_TRACE_BYTES, LSK_MAX_TRACE_BYTES,
				  &request->trace.bytes);
	case OPTION_KEEP_OVER:
	case OPTION_WINDOW:
	case OPTION_MAX_SIZE:
		return flight_option_take(&request->flight, option);
	case 'm':
		return size_parse("-m", PAGE_BYTES, LSK_MIN_RING_BYTES, LSK_MAX_RING_BYTES,
				  &config->ring_bytes);
	case OPTION_PEBS_BUFFER:
		return size_parse("--pebs-buffer", 1, LSK_MIN_PEBS_BYTES, LSK_MAX_PEBS_BYTES,
				  &config->pebs_bytes);
	case OPTION_MAX_RATE:
		return limit_parse("--max-rate", LSK_MIN_RATE, LSK_MAX_RATE, &config->max_rate);
	case 'N':
		request->keeps_binaries = false;
		return 0;
	case OPTION_MAX_TASKS:
		return limit_parse("--max-tasks", 1, LSK_MAX_TASKS, &config->max_tasks);
	default:
		return lsk_target_option(&request->target, option);
	}
}

static int request_check(struct lsk_request *request)
{
	struct lsk_config *config = &request->config;

	if (request->least_latency && !(request->mem_kinds & LSK_MEM_LOADS))
		return lsk_fail(LSK_ERR_USAGE, "--ldlat goes with --mem or --mem=load");
	if (config->branches && !(config->branches & LSK_BRANCH_ANY))
		config->branches |= LSK_BRANCH_ANY;
	if (request->period && request->frequency)
		return lsk_fail(LSK_ERR_USAGE, "-c and -F both set the period; give one");
	if (config->branches && request->stacks == LSK_STACKS_LBR)
		return lsk_fail(
			LSK_ERR_USAGE,
			"the LBRs hold either branch records or call stacks; with -b or -j, use --call-graph dwarf or fp");
	if (config->ring_bytes && config->snapshot_bytes > config->ring_bytes / 4)
		return lsk_fail(LSK_ERR_USAGE,
				"a ring must hold four copies of the stack; give a larger -m");
	if (request->no_samples && lsk_request_names_sampling(request))
		return lsk_fail(LSK_ERR_USAGE,
				"--no-samples does not go with -e, -c, -F, -b, -j or --mem");
	if (request->stamps_only && lsk_request_needs_driver(request))
		return lsk_fail(
			LSK_ERR_USAGE,
			"samples, stacks, kernel events and their limits need the module; leave out --stamps-only");
	request->target.output_to_stderr = lsk_path_is_stdout(request->path);
	if (request->target.output_to_stderr && isatty(STDOUT_FILENO))
		return lsk_fail(LSK_ERR_USAGE,
				"a capture is not for a terminal; give -o a file or a pipe");
	request->driver_optional = !request->target.all_tasks && !lsk_request_needs_driver(request);
	return flight_check(&request->flight);
}

int lsk_record_options_parse(struct lsk_request *request, int argc, char **argv)
{
	static const struct lsk_syntax syntax = { help,
						  "+:" LSK_TARGET_LETTERS "o:e:c:F:gbj:dIK:m:Nh",
						  long_options, option_take };
	int err;

	*request = (struct lsk_request){ .path = LSK_FILE_DEFAULT,
					 .keeps_binaries = true,
					 .needs_data = true,
					 .flight.window_ns = UNSET };
	err = lsk_options_parse(&syntax, request, argc, argv);
	if (!err)
		err = lsk_target_options_finish(&request->target, argc, argv);
	return err ? err : request_check(request);
}

void lsk_record_options_free(struct lsk_request *request)
{
	lsk_vec_free(&request->events);
	lsk_target_free(&request->target);
	lsk_vec_free(&request->trace.filters);
}
