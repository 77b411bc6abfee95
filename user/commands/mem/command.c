// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "cli/reading.h"
#include "commands/mem/render.h"

struct request {
	struct lsk_reading reading;
	unsigned int keys;
	const char *type;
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
		{ "mem", LSK_BY_LEVEL },	{ "typeoff", LSK_BY_FIELD },
		{ "line", LSK_BY_CACHELINE },	{ "dcacheline", LSK_BY_CACHELINE },
		{ "instruction", LSK_BY_INSN }, { "symbol_daddr", LSK_BY_VARIABLE },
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

static int keys_take(const struct lsk_given *given, void *field)
{
	unsigned int *keys = field;

	for (const char *list = given->text;; list++) {
		size_t length = strcspn(list, ",");
		enum lsk_access_key key = key_find(list, length);

		if (key == LSK_ACCESS_KEYS)
			return lsk_fail(LSK_ERR_USAGE,
					"--sort has no key '%.*s'; 'lowskid mem --help' lists them",
					(int)length, list);
		*keys |= key == LSK_BY_FIELD ? LSK_BY_DATA_TYPE : 1U << key;
		list += length;
		if (!*list)
			return 0;
	}
}

static void tables_choose(struct lsk_memory *memory, const struct request *request,
			  enum lsk_output_format format)
{
	static const unsigned int usual[] = { LSK_BY(LEVEL), LSK_BY(VARIABLE), LSK_BY_DATA_TYPE,
					      LSK_BY(SRCLINE) | LSK_BY(INSN) };
	size_t count = format == LSK_OUTPUT_TEXT ? LSK_ARRAY_SIZE(usual) : 1;

	memory->with_sharing = request->shared || request->type;
	if (request->type)
		lsk_vec_push(&memory->groupings, (struct lsk_accesses){ .keys = LSK_LAYOUT_KEYS });
	if (request->keys)
		lsk_vec_push(&memory->groupings, (struct lsk_accesses){ .keys = request->keys });
	if (request->keys || memory->with_sharing)
		return;
	for (size_t i = 0; i < count; i++)
		lsk_vec_push(&memory->groupings, (struct lsk_accesses){ .keys = usual[i] });
	memory->with_sharing = format != LSK_OUTPUT_CSV;
}

static int memory_show(struct request *request, enum lsk_output_format format)
{
	struct lsk_reading *reading = &request->reading;
	struct lsk_memory memory = { 0 };
	lsk_layout_vec layouts = { 0 };
	int err;

	tables_choose(&memory, request, format);
	err = lsk_memory_read(&memory, &reading->reader);
	if (!err && request->type)
		err = lsk_layouts_make(&layouts, &memory, request->type);
	reading->filter_shown = !err && format != LSK_OUTPUT_CSV;
	if (!err && request->type)
		lsk_layouts_print(&layouts, &memory, format, request->limit, stdout);
	else if (!err)
		lsk_memory_print(&memory, format, request->limit, stdout);
	lsk_layouts_free(&layouts);
	lsk_memory_free(&memory);
	return err;
}

static int mem_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err;

	if (request->keys && request->shared && cmdline->format == LSK_OUTPUT_CSV)
		err = lsk_fail(LSK_ERR_USAGE, "CSV holds one table; choose --sort or --shared");
	else if (request->type && (request->keys || request->shared))
		err = lsk_fail(LSK_ERR_USAGE,
			       "--type has a table of its own; leave out --sort and --shared");
	else
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = memory_show(request, cmdline->format);
	lsk_reading_close(&request->reading);
	return err;
}

static const struct lsk_option options[] = {
	{ "sort", 's', "KEYS",
	  "group by any of level, latency, variable, type, field, address, cacheline, page, symbol, dso, srcline, insn, comm, tid and cpu, with commas between",
	  LSK_TAKE(struct request, keys, keys_take) },
	{ "type", 0, "NAME", "draw the layout of a struct or class, with each field's share",
	  LSK_TEXT(struct request, type) },
	{ "shared", 0, NULL, "show the cache lines that cores contend for",
	  LSK_FLAG(struct request, shared) },
	{ "limit", 0, "N", "rows of each table in text, or 0 for all (10)",
	  LSK_LIMIT(struct request, limit) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_mem = {
	.name = "mem",
	.summary = "which data was slow: cache levels, fields, false sharing",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Show what the sampled loads and stores touched, and how long they took. "
		"Without options it shows levels, variables, fields, instructions and contended cache lines.",
	.examples = "lowskid record --mem -- ./server\n"
		    "lowskid mem --sort type,field\n"
		    "lowskid mem --type Order\n"
		    "lowskid mem --shared",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .limit = 10),
	.run = mem_run,
};
