// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/render.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "render/prose.h"
#include "render/trust.h"
#include "render/profile/srcline.h"

#define UNKNOWN_CPU_FORMAT \
	"the data sources of this CPU (family 0x%x, model 0x%x) are not known to this lowskid and are not decoded; it can read those of 'perf mem record'"

static const char *const kind_names[] = {
	[LSK_SHARING_UNKNOWN] = NULL,
	[LSK_SHARING_FALSE] = "false",
	[LSK_SHARING_TRUE] = "true",
};

static bool keys_have(unsigned int keys, enum lsk_access_key key)
{
	return keys >> key & 1;
}

/* Text leaves out what @whole has none of. */
static void tally_columns_add(struct lsk_table *table, const struct lsk_access_tally *whole)
{
	lsk_table_add_column(table, "samples", "Samples");
	lsk_table_add_column(table, "latency", NULL);
	lsk_table_add_column(table, "mean_latency", whole->latency ? "Cycles" : NULL);
	lsk_table_add_column(table, "hitm", whole->hitm ? "HITM" : NULL);
	lsk_table_add_column(table, "tlb_misses", whole->tlb_misses ? "TLB misses" : NULL);
	lsk_table_add_column(table, "locked", whole->locked ? "Locked" : NULL);
}

static void tally_put(struct lsk_table *table, const struct lsk_access_tally *tally)
{
	lsk_table_put_count(table, tally->samples);
	lsk_table_put_count(table, tally->latency);
	lsk_table_put_real(table, lsk_access_tally_mean_latency(tally) ?: NAN);
	lsk_table_put_count(table, tally->hitm);
	lsk_table_put_count(table, tally->tlb_misses);
	lsk_table_put_count(table, tally->locked);
}

static void key_columns_add(struct lsk_table *table, unsigned int keys, const char *offset_name)
{
	static const char *const titles[LSK_ACCESS_KEYS] = {
		[LSK_BY_LEVEL] = "Level",  [LSK_BY_VARIABLE] = "Variable",
		[LSK_BY_TYPE] = "Type",	   [LSK_BY_CACHELINE] = "Line",
		[LSK_BY_PAGE] = "Page",	   [LSK_BY_SYMBOL] = "Symbol",
		[LSK_BY_DSO] = "Object",   [LSK_BY_SRCLINE] = "Source",
		[LSK_BY_COMM] = "Command", [LSK_BY_TID] = "TID",
		[LSK_BY_CPU] = "CPU",
	};

	if (keys & LSK_BY_LOCATION)
		lsk_table_add_column(table, "pid", "PID");
	for (enum lsk_access_key key = 0; key < LSK_ACCESS_KEYS; key++) {
		if (!keys_have(keys, key))
			continue;
		if (key == LSK_BY_LATENCY) {
			lsk_table_add_column(table, "latency_from", "From");
			lsk_table_add_column(table, "latency_to", "To");
		} else if (key == LSK_BY_FIELD) {
			lsk_table_add_column(table, "field", "Field");
			lsk_table_add_column(table, offset_name,
					     keys & LSK_BY(TID) ? NULL : "Offset");
		} else if (key == LSK_BY_ADDRESS) {
			lsk_table_add_column(table, "data_address", "Address");
		} else if (key == LSK_BY_INSN) {
			lsk_table_add_column(table, "address", NULL);
			lsk_table_add_column(table, "location", "Location");
			lsk_table_add_column(table, "insn", "Instruction");
		} else if (key == LSK_BY_SRCLINE) {
			lsk_srcline_add_columns(table, "srcline", titles[key]);
		} else {
			lsk_table_add_column(table, lsk_access_key_names[key], titles[key]);
		}
	}
}

/* For ids and CPUs, where -1 is none. */
static void id_put(struct lsk_table *table, int32_t id)
{
	if (id < 0)
		lsk_table_put_none(table);
	else
		lsk_table_put_integer(table, id);
}

static void location_put(struct lsk_table *table, uint64_t address, uint64_t unit)
{
	if (address)
		lsk_table_put_address(table, address - address % unit);
	else
		lsk_table_put_none(table);
}

static void latency_put(struct lsk_table *table, uint64_t from)
{
	if (from) {
		lsk_table_put_count(table, from);
		lsk_table_put_count(table, 2 * from - 1);
	} else {
		lsk_table_put_none(table);
		lsk_table_put_none(table);
	}
}

static void variable_put(struct lsk_table *table, const struct lsk_access_fields *fields)
{
	g_autofree char *name = lsk_format("%s+0x%" PRIx64, fields->variable->name, fields->offset);

	lsk_table_put_text(
		table, fields->variable->known && fields->offset ? name : fields->variable->name);
}

static void field_put(struct lsk_table *table, const struct lsk_field *field)
{
	lsk_table_put_text(table,
			   field->steps.count && !field->has_offset ? "[unknown]" : field->name);
	if (field->has_offset)
		lsk_table_put_count(table, field->offset);
	else
		lsk_table_put_none(table);
}

static void instruction_put(struct lsk_table *table, const struct lsk_frame *frame)
{
	g_autofree char *location = lsk_frame_format(frame);

	lsk_table_put_address(table, frame->address);
	lsk_table_put_text(table, location);
	lsk_table_put_text(table, lsk_frame_instruction(frame));
}

static void key_put(struct lsk_table *table, const struct lsk_access_fields *fields,
		    enum lsk_access_key key)
{
	switch (key) {
	case LSK_BY_LEVEL:
		lsk_table_put_text(table, lsk_level_name(fields->level));
		break;
	case LSK_BY_LATENCY:
		latency_put(table, fields->latency);
		break;
	case LSK_BY_VARIABLE:
		variable_put(table, fields);
		break;
	case LSK_BY_TYPE:
		lsk_table_put_text(table, fields->type);
		break;
	case LSK_BY_FIELD:
		field_put(table, fields->field);
		break;
	case LSK_BY_ADDRESS:
		location_put(table, fields->address, 1);
		break;
	case LSK_BY_CACHELINE:
		location_put(table, fields->address, LSK_CACHE_LINE);
		break;
	case LSK_BY_PAGE:
		location_put(table, fields->address, LSK_PAGE);
		break;
	case LSK_BY_SYMBOL:
		lsk_table_put_text(table, lsk_symbol_label(fields->symbol));
		break;
	case LSK_BY_DSO:
		lsk_table_put_text(table, fields->dso->name);
		break;
	case LSK_BY_SRCLINE:
		lsk_srcline_put(table, fields->srcline);
		break;
	case LSK_BY_INSN:
		instruction_put(table, fields->insn);
		break;
	case LSK_BY_COMM:
		lsk_table_put_text(table, fields->comm);
		break;
	case LSK_BY_TID:
		id_put(table, fields->tid);
		break;
	case LSK_BY_CPU:
		id_put(table, fields->cpu);
		break;
	case LSK_ACCESS_KEYS:
		break;
	}
}

static void keys_put(struct lsk_table *table, unsigned int keys,
		     const struct lsk_access_fields *fields)
{
	if (keys & LSK_BY_LOCATION)
		id_put(table, fields->pid);
	for (enum lsk_access_key key = 0; key < LSK_ACCESS_KEYS; key++) {
		if (keys_have(keys, key))
			key_put(table, fields, key);
	}
}

static struct lsk_table *rows_build(unsigned int keys, struct lsk_access_row *const *rows,
				    size_t count)
{
	struct lsk_table *table = lsk_table_new("rows");

	lsk_table_add_column(table, "event", NULL);
	lsk_table_add_column(table, "store", NULL);
	lsk_table_add_column(table, "percent", "Share");
	tally_columns_add(table, count ? &rows[0]->whole->tally : &(struct lsk_access_tally){ 0 });
	key_columns_add(table, keys, "offset");
	for (size_t i = 0; i < count; i++) {
		lsk_table_put_text(table, rows[i]->fields.event);
		lsk_table_put_flag(table, rows[i]->fields.store);
		lsk_table_put_percent(table, rows[i]->percent);
		tally_put(table, &rows[i]->tally);
		keys_put(table, keys, &rows[i]->fields);
	}
	return table;
}

static void rest_print(size_t count, size_t shown, FILE *out)
{
	char number[LSK_NUMBER_MAX];

	if (shown < count)
		fprintf(out, "... and %s more\n", lsk_count_format(number, count - shown));
}

static void grouping_print(const struct lsk_accesses *grouping, const struct lsk_access_row *whole,
			   size_t limit, FILE *out)
{
	struct lsk_access_row **rows = grouping->rows.items, **end = lsk_vec_end(&grouping->rows);
	struct lsk_table *table;
	size_t count = 0;

	while (rows[0]->whole != whole)
		rows++;
	while (rows + count < end && rows[count]->whole == whole)
		count++;
	/* A histogram is short, and its tail matters most. */
	if (grouping->keys == LSK_BY(LATENCY))
		limit = count;

	table = rows_build(grouping->keys, rows, LSK_MIN(count, limit));
	fputc('\n', out);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	rest_print(count, limit, out);
	lsk_table_free(table);
}

static void whole_print(const struct lsk_memory *memory, const struct lsk_access_row *whole,
			size_t limit, FILE *out)
{
	char number[LSK_NUMBER_MAX];

	fputc('\n', out);
	lsk_text_print(out, whole->fields.event);
	fprintf(out, ": %s %s; shares are of their %s\n",
		lsk_count_format(number, whole->tally.samples),
		whole->fields.store ? "stores" : "samples",
		whole->tally.latency ? "latency" : "number");
	lsk_vec_for_each(grouping, &memory->groupings)
		grouping_print(grouping, whole, limit, out);
}

static struct lsk_table *users_build(const struct lsk_shared_line *lines, size_t count)
{
	struct lsk_table *table = lsk_table_new("users");

	lsk_table_add_column(table, "cacheline", NULL);
	lsk_table_add_column(table, "sharing", NULL);
	lsk_table_add_column(table, "offset", "Offset");
	lsk_table_add_column(table, "store", NULL);
	lsk_table_add_column(table, NULL, "Access");
	tally_columns_add(table, count ? &lines->tally : &(struct lsk_access_tally){ 0 });
	key_columns_add(table, LSK_SHARING_USER_KEYS, "field_offset");
	lsk_srcline_add_columns(table, "srcline", "Source");
	for (size_t i = 0; i < count; i++) {
		lsk_vec_for_each(user, &lines[i].users) {
			const struct lsk_access_fields *fields = &(*user)->fields;

			lsk_table_put_address(table, lines[i].address);
			lsk_table_put_text(table, kind_names[lines[i].kind]);
			lsk_table_put_count(table, fields->address % LSK_CACHE_LINE);
			lsk_table_put_flag(table, fields->store);
			lsk_table_put_text(table, fields->store ? "store" : "load");
			tally_put(table, &(*user)->tally);
			keys_put(table, LSK_SHARING_USER_KEYS, fields);
			lsk_srcline_put(table, lsk_frame_srcline(fields->insn));
		}
	}
	return table;
}

static void line_print(const struct lsk_shared_line *line, size_t limit, FILE *out)
{
	struct lsk_table *table = users_build(line, 1);
	char hitm[LSK_NUMBER_MAX], handovers[LSK_NUMBER_MAX];

	fprintf(out, "\nLine 0x%" PRIx64, line->address);
	if (line->pid != LSK_ID_HIDDEN)
		fprintf(out, " of process %" PRIu32, line->pid);
	fprintf(out, ": %s HITM, %s handovers, %zu thread%s",
		lsk_count_format(hitm, line->tally.hitm),
		lsk_count_format(handovers, line->handovers), line->threads,
		line->threads == 1 ? "" : "s");
	if (line->kind)
		fprintf(out, "; it looks like %s sharing", kind_names[line->kind]);
	fputc('\n', out);
	lsk_table_set_limit(table, limit);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
}

static void sharing_print(const struct lsk_sharing *sharing, size_t limit, FILE *out)
{
	if (!sharing->lines.count) {
		fputs("\nNo contended cache line was seen.\n", out);
		return;
	}
	fputs("\nContended cache lines. A HITM is a load that found the line modified in another core's cache.\n"
	      "A handover is two samples in a row from different threads, of which one wrote.\n",
	      out);
	for (size_t i = 0; i < LSK_MIN(sharing->lines.count, limit); i++)
		line_print(&sharing->lines.items[i], limit, out);
	rest_print(sharing->lines.count, limit, out);
}

static json_t *sharing_to_json(const struct lsk_sharing *sharing)
{
	json_t *lines = json_array();

	lsk_vec_for_each(line, &sharing->lines) {
		struct lsk_table *users = users_build(line, 1);

		json_array_append_new(
			lines, json_pack("{so so so so so so so so so}", "cacheline",
					 lsk_json_address(line->address), "pid",
					 line->pid == LSK_ID_HIDDEN ? json_null() :
								      json_integer(line->pid),
					 "sharing", lsk_json_text(kind_names[line->kind]),
					 "samples", lsk_json_count(line->tally.samples), "stores",
					 lsk_json_count(line->stores), "hitm",
					 lsk_json_count(line->tally.hitm), "handovers",
					 lsk_json_count(line->handovers), "threads",
					 lsk_json_count(line->threads), "users",
					 lsk_table_to_json(users)));
		lsk_table_free(users);
	}
	return lines;
}

static const char *accesses_caveat(const struct lsk_memory *memory)
{
	lsk_vec_for_each(whole, &memory->wholes.rows) {
		if (strstr((*whole)->fields.event, "ldlat"))
			return "; loads faster than ldlat are not sampled, so shares are not hit rates";
	}
	return memory->has_levels ? "" : "; none has a data source (cache level)";
}

static void untyped_print(const struct lsk_memory *memory, FILE *out)
{
	uint64_t all = memory->accesses + memory->by_instruction;
	g_autoptr(GString) reasons = g_string_new(NULL);
	char number[LSK_NUMBER_MAX];

	for (enum lsk_untyped reason = LSK_TYPED + 1; reason < LSK_UNTYPED_REASONS; reason++) {
		if (memory->untyped[reason])
			g_string_append_printf(reasons, "; in %s, %s",
					       lsk_count_format(number, memory->untyped[reason]),
					       lsk_untyped_text(reason));
	}
	lsk_topic_print(out, "Types", "%.1f%% are known%s",
			100.0 * (double)memory->untyped[LSK_TYPED] / (double)all, reasons->str);
}

static json_t *untyped_to_json(const struct lsk_memory *memory)
{
	json_t *counts = json_object();

	for (enum lsk_untyped reason = LSK_TYPED + 1; reason < LSK_UNTYPED_REASONS; reason++)
		json_object_set_new(counts, lsk_untyped_name(reason),
				    lsk_json_count(memory->untyped[reason]));
	return counts;
}

void lsk_memory_print_header(const struct lsk_memory *memory, FILE *out)
{
	char number[LSK_NUMBER_MAX];

	lsk_trust_print(&memory->profile, out);
	if (memory->accesses)
		lsk_topic_print(
			out, "Accesses", "%s samples have a data address or a data source%s",
			lsk_count_format(number, memory->accesses), accesses_caveat(memory));
	if (memory->by_instruction)
		lsk_topic_print(out, "Accesses",
				"%s samples have no data address, but are at a load or a store",
				lsk_count_format(number, memory->by_instruction));
	if (memory->unknown_cpu)
		lsk_topic_print(out, "Levels", UNKNOWN_CPU_FORMAT, memory->unknown_cpu->family,
				memory->unknown_cpu->model);
	if (memory->keys & LSK_BY_DATA_TYPE)
		untyped_print(memory, out);
}

void lsk_memory_print_table(const struct lsk_memory *memory, struct lsk_table *table,
			    enum lsk_output_format format, FILE *out)
{
	if (format == LSK_OUTPUT_CSV)
		lsk_trust_warn(&memory->profile);
	if (memory->unknown_cpu)
		lsk_warn(UNKNOWN_CPU_FORMAT, memory->unknown_cpu->family,
			 memory->unknown_cpu->model);
	lsk_trust_set_fields(&memory->profile, table);
	lsk_table_set_field(table, "accesses",
			    lsk_json_count(memory->accesses + memory->by_instruction));
	if (memory->keys & LSK_BY_DATA_TYPE)
		lsk_table_set_field(table, "untyped", untyped_to_json(memory));
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

static void text_print(const struct lsk_memory *memory, size_t limit, FILE *out)
{
	const struct lsk_access_row *whole = NULL;

	lsk_memory_print_header(memory, out);
	for (size_t i = 0; memory->groupings.count && i < memory->groupings.items->rows.count;
	     i++) {
		if (whole == memory->groupings.items->rows.items[i]->whole)
			continue;
		whole = memory->groupings.items->rows.items[i]->whole;
		whole_print(memory, whole, limit, out);
	}
	if (memory->with_sharing && !memory->has_levels && !memory->sharing.lines.count)
		fprintf(out,
			"\nThese samples have no data source, so they cannot show contended cache lines%s.\n",
			memory->unknown_cpu ? "" : "; record with --mem");
	else if (memory->with_sharing)
		sharing_print(&memory->sharing, limit, out);
}

void lsk_memory_print(const struct lsk_memory *memory, enum lsk_output_format format, size_t limit,
		      FILE *out)
{
	const struct lsk_accesses *first = memory->groupings.items;
	const struct lsk_sharing *sharing = &memory->sharing;
	struct lsk_table *table;

	if (format == LSK_OUTPUT_TEXT) {
		text_print(memory, limit ?: SIZE_MAX, out);
		return;
	}
	if (first)
		table = rows_build(first->keys, first->rows.items, first->rows.count);
	else if (format == LSK_OUTPUT_CSV)
		table = users_build(sharing->lines.items, sharing->lines.count);
	else
		table = rows_build(0, NULL, 0);

	if (memory->with_sharing && format == LSK_OUTPUT_JSON)
		lsk_table_set_field(table, "shared_lines", sharing_to_json(sharing));
	lsk_memory_print_table(memory, table, format, out);
}
