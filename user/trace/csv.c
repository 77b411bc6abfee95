// SPDX-License-Identifier: GPL-2.0
#include "trace/csv.h"

#include <inttypes.h>
#include <string.h>

#define BUFFER_BYTES (1U << 20)
#define UTF16_BYTES  (1U << 16) /* At a time. As UTF-8 they grow by half at most. */

int lsk_csv_open(struct lsk_csv *csv, const struct lsk_input *input, char delimiter)
{
	unsigned char start[4] = { 1, 1, 1, 1 };
	const char *encoding = NULL;

	*csv = (struct lsk_csv){ .input = input, .delimiter = delimiter, .next_line = 1 };
	lsk_input_read(input, 0, start, LSK_MIN(sizeof(start), input->size));
	if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\xd0\xcf\x11\xe0", 4) == 0)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s is a workbook or an archive; save it as plain text, such as CSV",
			input->name);
	if (memcmp(start, "\x1f\x8b", 2) == 0 || memcmp(start, "\x28\xb5\x2f\xfd", 4) == 0)
		return lsk_fail(LSK_ERR_DATA,
				"%s is compressed; unpack it into a pipe, and give '-'",
				input->name);

	if (memcmp(start, "\xef\xbb\xbf", 3) == 0)
		csv->offset = 3;
	else if (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0)
		encoding = "UTF-16";
	else if (start[0] && !start[1] && start[2] && !start[3])
		encoding = "UTF-16LE";
	else if (!start[0] && start[1] && !start[2] && start[3])
		encoding = "UTF-16BE";
	if (encoding) {
		csv->converter = iconv_open("UTF-8", encoding);
		if ((intptr_t)csv->converter == -1)
			return lsk_fail(LSK_ERR_SYSTEM, "cannot convert %s: %m; save it as UTF-8",
					input->name);
		csv->is_utf16 = true;
	}
	csv->buffer = lsk_alloc(BUFFER_BYTES + 1);
	return 0;
}

void lsk_csv_close(struct lsk_csv *csv)
{
	if (csv->is_utf16)
		iconv_close(csv->converter);
	free(csv->buffer);
	lsk_vec_free(&csv->cells);
}

static int utf16_fill(struct lsk_csv *csv)
{
	size_t size = LSK_MIN(UTF16_BYTES, csv->input->size - csv->offset);
	size_t left = size, room = BUFFER_BYTES - csv->end;
	char *raw = lsk_alloc(size), *in = raw, *out = csv->buffer + csv->end;

	/* It stops at a character that the block cuts or that is wrong, and starts there again. */
	if (lsk_input_read(csv->input, csv->offset, raw, size))
		iconv(csv->converter, &in, &left, &out, &room);
	free(raw);
	if (left == size)
		return lsk_fail(LSK_ERR_DATA, "%s is not UTF-16 throughout; save it as UTF-8",
				csv->input->name);
	csv->offset += size - left;
	csv->end = out - csv->buffer;
	return 0;
}

/* Afterwards the buffer holds more than the longest row, or all that is left. */
static int buffer_fill(struct lsk_csv *csv)
{
	int err = 0;

	while (!err && csv->end - csv->at <= LSK_CSV_ROW_MAX + 1 &&
	       csv->offset < csv->input->size) {
		size_t size;

		csv->end -= csv->at;
		memmove(csv->buffer, csv->buffer + csv->at, csv->end);
		csv->at = 0;
		size = LSK_MIN(BUFFER_BYTES - csv->end, csv->input->size - csv->offset);
		if (csv->is_utf16) {
			err = utf16_fill(csv);
		} else if (lsk_input_read(csv->input, csv->offset, csv->buffer + csv->end, size)) {
			csv->offset += size;
			csv->end += size;
		} else {
			err = lsk_fail(LSK_ERR_SYSTEM, "cannot read all of %s", csv->input->name);
		}
		csv->buffer[csv->end] = '\0';
	}
	return err;
}

/* The length of the blank at @text. Spreadsheets and web pages leave no-break spaces about. */
static inline size_t blank_length(const char *text, char delimiter)
{
	if ((unsigned char)text[0] > ' ' && (unsigned char)text[0] < 0x80)
		return 0;
	if (text[0] == ' ' || (text[0] == '\t' && delimiter != '\t') || text[0] == '\x1a')
		return 1;
	if (strncmp(text, "\xc2\xa0", 2) == 0)
		return 2;
	return strncmp(text, "\xef\xbb\xbf", 3) == 0 || strncmp(text, "\xe2\x80\x8b", 3) == 0 ? 3 :
												0;
}

static inline char *blanks_skip(char *text, char delimiter)
{
	for (size_t length; (length = blank_length(text, delimiter));)
		text += length;
	return text;
}

static inline char *blanks_trim(const char *start, char *end)
{
	for (;;) {
		if (end > start && (end[-1] == ' ' || end[-1] == '\t'))
			end--;
		else if (end - start >= 2 && end[-1] == '\xa0' && end[-2] == '\xc2')
			end -= 2;
		else
			return end;
	}
}

/* Moves the text between quotes to @out. Returns what follows them, or NULL if they never end. */
static char *quoted_take(struct lsk_csv *csv, char *in, char **out)
{
	for (; *in; in++) {
		if (*in == '"' && *++in != '"')
			return in;
		csv->next_line += *in == '\n';
		*(*out)++ = *in;
	}
	return NULL;
}

static int row_refuse(const struct lsk_csv *csv, const char *in)
{
	if (in && in < csv->buffer + csv->end && !*in)
		return lsk_fail(LSK_ERR_DATA,
				"%s is neither a capture nor text: line %" PRIu64 " has a NUL byte",
				csv->input->name, csv->line);
	return lsk_fail(LSK_ERR_DATA,
			"%s: line %" PRIu64 " has a quote that is not closed, or over %u bytes",
			csv->input->name, csv->line, LSK_CSV_ROW_MAX);
}

int lsk_csv_next(struct lsk_csv *csv)
{
	const char delimiter = csv->delimiter;
	int err = buffer_fill(csv);
	char *in = csv->buffer + csv->at;
	char last;

	if (err || csv->at == csv->end)
		return err;
	csv->cells.count = 0;
	csv->line = csv->next_line++;

	do {
		char *cell = in = blanks_skip(in, delimiter);
		char *out = cell;

		/* ="123" is how one keeps a spreadsheet from rounding a number. */
		if (in[0] == '"' || (in[0] == '=' && in[1] == '"'))
			in = quoted_take(csv, in + 1 + (in[0] == '='), &out);
		if (!in)
			return row_refuse(csv, NULL);
		while (*in != delimiter && ((unsigned char)*in > '\r' || !strchr("\r\n", *in)))
			*out++ = *in++;
		last = *in++;
		*blanks_trim(cell, out) = '\0';
		lsk_vec_push(&csv->cells, blanks_skip(cell, delimiter));
	} while (last == delimiter);

	in -= !last;
	if ((!last && in < csv->buffer + csv->end) ||
	    in - (csv->buffer + csv->at) > LSK_CSV_ROW_MAX)
		return row_refuse(csv, in);
	csv->at = in - csv->buffer + (last == '\r' && *in == '\n');
	return 1;
}

int lsk_csv_next_line(struct lsk_csv *csv, lsk_line *line, size_t limit)
{
	int err = buffer_fill(csv);
	char last;

	if (err || csv->at == csv->end)
		return err;
	csv->line = csv->next_line;
	line->count = 0;

	do {
		size_t length = strcspn(csv->buffer + csv->at, "\r\n");

		if (line->count + length > limit)
			return lsk_fail(LSK_ERR_DATA, "%s: line %" PRIu64 " has over %zu bytes",
					csv->input->name, csv->line, limit);
		lsk_vec_reserve(line, line->count + length + 1);
		memcpy(line->items + line->count, csv->buffer + csv->at, length);
		line->count += length;
		csv->at += length;
		last = csv->buffer[csv->at];
		if (!last && csv->at < csv->end)
			return row_refuse(csv, csv->buffer + csv->at);
		err = buffer_fill(csv);
	} while (!err && !last && csv->at < csv->end);

	line->items[line->count] = '\0';
	if (last) {
		csv->at += 1 + (last == '\r' && csv->buffer[csv->at + 1] == '\n');
		csv->next_line++;
	}
	return err ?: 1;
}

char *lsk_line_trim(char *text)
{
	text = blanks_skip(text, ' ');
	*blanks_trim(text, text + strlen(text)) = '\0';
	return text;
}
