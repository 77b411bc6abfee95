// SPDX-License-Identifier: GPL-2.0
/*
 * A line is its thread, CPU and time, and then text that depends only on the block. A trace has few
 * distinct blocks, so each is formatted once, and printing is little more than copying.
 */
#include "commands/path/render_lines.h"

#include <inttypes.h>
#include <string.h>

#include "base/containers/arena.h"
#include "base/text.h"
#include "render/prose.h"
#include "render/pt_trust.h"
#include "symbols/code/syntax.h"

#define FLUSH_BYTES (256U << 10)
#define HEAD_MAX    96
#define NS_DIGITS   9
#define NS_PER_S    1000000000

/* The ends of a block's lines. Each finishes with a newline. */
struct endings {
	size_t size;
	size_t count;
	char text[];
};

struct lsk_path_lines {
	struct lsk_path_printer printer;
	struct lsk_pt_decoder *decoder;
	bool instructions;
	bool any;
	struct lsk_arena arena;
	LSK_VEC(char) buffer;

	char head[HEAD_MAX];
	size_t head_size; /* 0 if it has to be made anew. */
	uint64_t time;
	uint64_t second;
};

struct lsk_path_lines *lsk_path_lines_begin(const struct lsk_path_printer *printer,
					    struct lsk_pt_decoder *decoder, bool instructions)
{
	struct lsk_path_lines *lines = lsk_alloc(sizeof(*lines));

	*lines = (struct lsk_path_lines){ *printer, decoder, .instructions = instructions };
	if (printer->format == LSK_OUTPUT_JSON)
		fprintf(printer->out, "{\"%s\": [", instructions ? "instructions" : "branches");
	else if (printer->format == LSK_OUTPUT_CSV)
		fputs(instructions ? "tid,cpu,time_ns,address,symbol,instruction\n" :
				     "tid,cpu,time_ns,kind,from,from_symbol,to,to_symbol\n",
		      printer->out);
	return lines;
}

static void field_print(FILE *out, enum lsk_output_format format, const char *name,
			const char *text)
{
	json_t *value;

	if (format == LSK_OUTPUT_TEXT) {
		fputc(' ', out);
		lsk_text_print(out, text ?: "-");
	} else if (format == LSK_OUTPUT_CSV) {
		fputc(',', out);
		lsk_csv_print_text(out, text ?: "");
	} else {
		value = lsk_json_text(text);
		fprintf(out, ", \"%s\": ", name);
		json_dumpf(value, out, JSON_ENCODE_ANY);
		json_decref(value);
	}
}

static void place_print(FILE *out, enum lsk_output_format format, const char *const names[2],
			uint64_t address, const struct lsk_frame *frame)
{
	g_autofree char *number = lsk_format("0x%" PRIx64, address);
	g_autofree char *symbol = frame ? lsk_frame_format(frame) : NULL;

	field_print(out, format, names[0], number);
	field_print(out, format, names[1], symbol);
}

static void line_end(FILE *out, enum lsk_output_format format)
{
	fputs(format == LSK_OUTPUT_JSON ? "}\n" : "\n", out);
}

static size_t branch_format(FILE *out, enum lsk_output_format format,
			    const struct lsk_pt_block *block)
{
	if (block->kind == LSK_PT_NO_BRANCH)
		return 0;
	if (format == LSK_OUTPUT_TEXT)
		fprintf(out, " %-11s", lsk_pt_kind_name(block->kind));
	else
		field_print(out, format, "kind", lsk_pt_kind_name(block->kind));
	place_print(out, format, (const char *[]){ "from", "from_symbol" }, block->from.address,
		    block->from.frame);
	if (format == LSK_OUTPUT_TEXT)
		fputs(" =>", out);
	place_print(out, format, (const char *[]){ "to", "to_symbol" }, block->to.address,
		    block->to.frame);
	line_end(out, format);
	return 1;
}

static size_t instructions_format(FILE *out, const struct lsk_path_lines *lines,
				  const struct lsk_pt_block *block)
{
	static const char *const names[] = { "address", "symbol" };
	enum lsk_output_format format = lines->printer.format;
	size_t count = 0, at = 0, length;
	char *text;

	if (lsk_pt_block_is_gap(block)) {
		text = lsk_format("[gap: %s]", lsk_pt_kind_name(block->kind));
		place_print(out, format, names, block->from.address, block->from.frame);
		field_print(out, format, "instruction", text);
		line_end(out, format);
		free(text);
		return 1;
	}
	for (; count < block->instructions && at < block->code_size; count++, at += length) {
		text = lsk_code_disassemble_bytes(
			block->code + at, block->code_size - at,
			lsk_pt_decoder_frame(lines->decoder, &block->start, at)->address, &length);
		if (!text)
			break;
		place_print(out, format, names, block->start.address + at,
			    lsk_pt_decoder_frame(lines->decoder, &block->start, at));
		field_print(out, format, "instruction", text);
		line_end(out, format);
		free(text);
	}
	return count;
}

static struct endings *endings_make(struct lsk_path_lines *lines, const struct lsk_pt_block *block)
{
	g_autofree char *text = NULL;
	struct endings *endings;
	size_t size = 0;
	FILE *out = lsk_text_stream(&text, &size);
	size_t count = lines->instructions ? instructions_format(out, lines, block) :
					     branch_format(out, lines->printer.format, block);

	fclose(out);
	endings = lsk_arena_take(&lines->arena, sizeof(*endings) + size);
	*endings = (struct endings){ size, count };
	memcpy(endings->text, text, size);
	return endings;
}

static void head_make(struct lsk_path_lines *lines, const struct lsk_pt_slice *slice,
		      uint64_t second)
{
	int tid = (int)slice->tid, cpu = slice->cpu;

	if (lines->printer.format == LSK_OUTPUT_TEXT)
		snprintf(lines->head, HEAD_MAX, "%7d [%03d] %" PRIu64 ".%09d", tid, cpu, second, 0);
	else if (lines->printer.format == LSK_OUTPUT_CSV)
		snprintf(lines->head, HEAD_MAX, "%d,%d,%" PRIu64 "%09d", tid, cpu, second, 0);
	else
		snprintf(lines->head, HEAD_MAX,
			 ",{\"tid\": %d, \"cpu\": %d, \"time_ns\": %" PRIu64 "%09d", tid, cpu,
			 second, 0);
	lines->head_size = strlen(lines->head);
	lines->second = second;
}

static void head_update(struct lsk_path_lines *lines, const struct lsk_pt_slice *slice,
			uint64_t time)
{
	uint64_t ns = lsk_stream_time_to_ns(lines->printer.stream, time);
	uint32_t rest = ns % NS_PER_S;
	char *digits;

	if (!lines->head_size || !lines->second || ns / NS_PER_S != lines->second)
		head_make(lines, slice, ns / NS_PER_S);
	lines->time = time;
	digits = lines->head + lines->head_size - NS_DIGITS;
	/* A number in JSON or CSV has no zeroes in front. */
	if (!lines->second && lines->printer.format != LSK_OUTPUT_TEXT) {
		lines->head_size = digits - 1 - lines->head;
		lines->head_size += snprintf(digits - 1, NS_DIGITS + 2, "%u", rest);
		return;
	}
	for (int i = NS_DIGITS; i--; rest /= 10)
		digits[i] = (char)('0' + rest % 10);
}

static void buffer_flush(struct lsk_path_lines *lines)
{
	if (!lines->buffer.count)
		return;
	/* JSON has no comma before the first. */
	if (!lines->any && lines->printer.format == LSK_OUTPUT_JSON)
		lines->buffer.items[0] = '\n';
	lines->any = true;
	fwrite(lines->buffer.items, 1, lines->buffer.count, lines->printer.out);
	lines->buffer.count = 0;
}

static void endings_put(struct lsk_path_lines *lines, const struct endings *endings)
{
	const char *from = endings->text, *end = from + endings->size;
	char *to = lsk_vec_reserve(&lines->buffer, lines->buffer.count + endings->size +
							   endings->count * HEAD_MAX) +
		   lines->buffer.count;

	for (size_t left = endings->count; left; left--) {
		size_t size = left > 1 ? (const char *)memchr(from, '\n', end - from) + 1 - from :
					 end - from;

		to = mempcpy(mempcpy(to, lines->head, lines->head_size), from, size);
		from += size;
	}
	lines->buffer.count = to - lines->buffer.items;
}

bool lsk_path_lines_add(void *context, const struct lsk_pt_slice *slice)
{
	struct lsk_path_lines *lines = context;

	lines->head_size = 0;
	for (const struct lsk_pt_step *step = slice->steps; step < slice->steps + slice->count;
	     step++) {
		if (!step->block->memo)
			step->block->memo = endings_make(lines, step->block);
		if (!lines->head_size || step->time != lines->time)
			head_update(lines, slice, step->time);
		endings_put(lines, step->block->memo);
		if (lines->buffer.count >= FLUSH_BYTES)
			buffer_flush(lines);
	}
	return !ferror(lines->printer.out);
}

void lsk_path_lines_end(struct lsk_path_lines *lines, const struct lsk_pt_totals *totals)
{
	const struct lsk_description *description = lsk_stream_description(lines->printer.stream);
	FILE *out = lines->printer.out;

	buffer_flush(lines);
	if (lines->printer.format == LSK_OUTPUT_JSON) {
		json_t *trust = lsk_pt_trust_to_json(description, totals);

		fputs("], \"trace\": ", out);
		json_dumpf(trust, out, 0);
		fputs("}\n", out);
		json_decref(trust);
	} else {
		lsk_pt_trust_warn(totals);
		if (description->emulated)
			lsk_note(LSK_PROSE_EMULATED);
	}
	lsk_arena_free(&lines->arena);
	lsk_vec_free(&lines->buffer);
	free(lines);
}
