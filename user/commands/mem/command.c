// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "cli/reading.h"
#include "commands/mem/render.h"

static const char usage[] =
	"Usage: lowskid mem [OPTION]... [FILE]\n"
	"Show what the sampled loads and stores touched, and how long they took.\n"
	"\n"
	"  -s, --sort KEYS       group by any of level, latency, variable, address,\n"
	"                        cacheline, page, symbol, dso, srcline, insn, comm, tid\n"
	"                        and cpu, with commas between\n"
	"      --shared          show the cache lines that bounce between cores\n"
	"      --limit N         rows of each table in text, or 0 for all (10)\n"
	"      --format FORMAT   text, json or csv\n" LSK_READING_HELP LSK_FILTER_HELP "\n"
	"With neither --sort nor --shared it shows levels, variables, instructions and\n"
	"the lines that bounce.\n"
	"\n"
	"Examples:\n"
	"  lowskid record --mem -- ./server\n"
	"  lowskid mem --sort level,variable\n"
	"  lowskid mem --shared\n";

enum {
	OPTION_SHARED = 256,
	OPTION_LIMIT,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	unsigned int keys;
	enum lsk_table_format format;
	uint64_t limit;
	bool shared;
};

/* The start of a name will do, as in report. */
static bool name_fits(const char *name, const char *text, size_t length)
{
	return length >= 3 && strncmp(text, name, length) == 0;
}

static enum lsk_access_key key_find(const char *text, size_t length)
{
	static const struct {
		const char *name;
		enum lsk_access_key key;
	} aliases[] = {
		{ "mem", LSK_BY_LEVEL },
		{ "line", LSK_BY_CACHELINE },
		{ "dcacheline", LSK_BY_CACHELINE },
		{ "instruction", LSK_BY_INSN },
		{ "symbol_daddr", LSK_BY_VARIABLE },
	};

	for (enum lsk_access_key key = 0; key < LSK_ACCESS_KEYS; key++) {
		if (name_fits(lsk_access_key_names[key], text, length))
			return key;
	}
	for (size_t i = 0; i < LSK_ARRAY_SIZE(aliases); i++) {
		if (name_fits(aliases[i].name, text, length))
			return aliases[i].key;
	}
	return LSK_ACCESS_KEYS;
}

static int keys_parse(unsigned int *keys, const char *list)
{
	for (*keys = 0;;) {
		size_t length = strcspn(list, ",");
		enum lsk_access_key key = key_find(list, length);

		if (key == LSK_ACCESS_KEYS)
			return lsk_fail(LSK_ERR_USAGE,
					"--sort has no key '%.*s'; 'lowskid mem --help' lists them",
					(int)length, list);
		*keys |= 1U << key;
		if (!list[length])
			return 0;
		list += length + 1;
	}
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 's':
		return keys_parse(&request->keys, optarg);
	case OPTION_SHARED:
		request->shared = true;
		return 0;
	case OPTION_LIMIT:
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &request->limit);
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	}
	return lsk_reading_option(&request->reading, option);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "sort", required_argument, NULL, 's' },
		{ "shared", no_argument, NULL, OPTION_SHARED },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":s:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
					   options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	if (err)
		return err;
	if (request->keys && request->shared && request->format == LSK_TABLE_CSV)
		return lsk_fail(LSK_ERR_USAGE, "CSV holds one table; choose --sort or --shared");
	return lsk_reading_check_limit(&request->reading, OPTION_LIMIT, request->limit,
				       request->format == LSK_TABLE_TEXT);
}

static void tables_choose(struct lsk_memory *memory, const struct request *request)
{
	static const unsigned int usual[] = { LSK_BY(LEVEL), LSK_BY(VARIABLE),
					      LSK_BY(SRCLINE) | LSK_BY(INSN) };
	size_t count = request->format == LSK_TABLE_TEXT ? LSK_ARRAY_SIZE(usual) : 1;

	memory->with_sharing = request->shared;
	if (request->keys)
		lsk_vec_push(&memory->groupings, (struct lsk_accesses){ .keys = request->keys });
	if (request->keys || request->shared)
		return;
	for (size_t i = 0; i < count; i++)
		lsk_vec_push(&memory->groupings, (struct lsk_accesses){ .keys = usual[i] });
	memory->with_sharing = request->format != LSK_TABLE_CSV;
}

static int mem_run(struct request *request)
{
	struct lsk_reading *reading = &request->reading;
	struct lsk_memory memory = { 0 };
	int err = 0;

	tables_choose(&memory, request);
	lsk_memory_read(&memory, &reading->reader);
	if (memory.accesses) {
		reading->filter_shown = request->format != LSK_TABLE_CSV;
		lsk_memory_print(&memory, request->format, request->limit, stdout);
	} else {
		err = lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"no sample of %s%s has a data address; get them with 'lowskid record --mem'",
			lsk_stream_name(reading->reader.stream),
			memory.profile.filter ? " that the filters keep" : "");
	}
	lsk_memory_free(&memory);
	return err;
}

int lsk_cmd_mem(int argc, char **argv)
{
	struct request request = { .limit = 10 };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv) ?: mem_run(&request);
	lsk_reading_close(&request.reading);
	return LSK_MIN(err, 0);
}
