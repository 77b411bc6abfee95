// SPDX-License-Identifier: GPL-2.0
#include "format/text/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define BLOCK_BYTES	(1U << 16)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int lsk_lines_open(struct lsk_lines *lines, const struct lsk_input *input, const char *encoding,
		   size_t limit)
{
	char start[4] = "";
	iconv_t converter;

	*lines = (struct lsk_lines){ .input = input, .limit = limit };
	lsk_vec_reserve(&lines->buffer, 1)[0] = '\0';
	lsk_input_read(input, 0, start, LSK_MIN(sizeof(start), input->size));
	if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\xd0\xcf\x11\xe0", 4) == 0)
		return lsk_fail(LSK_ERR_DATA, "%s is a workbook or an archive; save it as CSV",
				input->name);
	if (memcmp(start, "\x1f\x8b", 2) == 0 || memcmp(start, "\x28\xb5\x2f\xfd", 4) == 0)
		return lsk_fail(LSK_ERR_DATA,
				"%s is compressed; unpack it into a pipe, and give '-'",
				input->name);

	converter = encoding ? iconv_open("UTF-8", encoding) : NULL;
	if ((intptr_t)converter == -1)
		return lsk_fail(LSK_ERR_USAGE, "'iconv -l' lists no encoding '%s'", encoding);
	lines->converter = converter;
	return 0;
}

void lsk_lines_close(struct lsk_lines *lines)
{
	if (lines->converter)
		iconv_close(lines->converter);
	lsk_vec_free(&lines->buffer);
}

static int block_append(struct lsk_lines *lines)
{
	size_t size = LSK_MIN(BLOCK_BYTES, lines->input->size - lines->offset), room = 4 * size;
	size_t kept = lines->buffer.count - lines->at;
	char block[BLOCK_BYTES], *in = block, *out;

	memmove(lines->buffer.items, lines->buffer.items + lines->at, kept);
	out = lsk_vec_reserve(&lines->buffer, kept + room + 1) + kept;
	if (!lsk_input_read(lines->input, lines->offset, block, size))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot read all of %s", lines->input->name);
	if (lines->converter) {
		/* It stops before a character that the block cuts, or that is wrong. */
		iconv(lines->converter, &in, &size, &out, &room);
	} else {
		out = mempcpy(out, in, size);
		in += size;
	}
	*out = '\0';
	lines->at = 0;
	lines->buffer.count = out - lines->buffer.items;
	lines->offset += in - block;
	if (in == block)
		return lsk_fail(LSK_ERR_DATA, "%s: byte %" PRIu64 " is not in the given encoding",
				lines->input->name, lines->offset + 1);
	return 0;
}

int lsk_lines_next(struct lsk_lines *lines)
{
	size_t length, left;
	char *text;

	/* The byte after the line's end tells CR from CR LF. */
	for (;;) {
		int err;

		text = lines->buffer.items + lines->at;
		length = strcspn(text, "\r\n");
		left = lines->buffer.count - lines->at;
		if (length > lines->limit)
			return lsk_fail(LSK_ERR_DATA, "%s: line %" PRIu64 " has over %zu bytes",
					lines->input->name, lines->number + 1, lines->limit);
		if (length + 1 < left || lines->offset == lines->input->size)
			break;
		err = block_append(lines);
		if (err)
			return err;
	}
	if (!left)
		return 0;
	lines->number++;
	lines->ended = text[length];
	if (!lines->ended && length < left)
		return lsk_fail(LSK_ERR_DATA,
				"%s is neither a capture nor UTF-8: line %" PRIu64
				" has a NUL byte. "
				"If it is UTF-16, convert it with 'iconv -f UTF-16 -t UTF-8'",
				lines->input->name, lines->number);

	lines->at += length + lines->ended + (text[length] == '\r' && text[length + 1] == '\n');
	text[length] = '\0';
	lines->text = text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
	lines->length = text + length - lines->text;
	return 1;
}

/* Spreadsheets and web pages leave no-break and zero-width spaces about, and DOS a Ctrl-Z. */
static const char blanks[][4] = { " ", "\t", "\x1a", "\xc2\xa0", "\xe2\x80\x8b" };

/* The length of the blank that the bytes from @start to @end begin with or, if @last, end with. */
static size_t blank_length(const char *start, const char *end, bool last)
{
	if (start == end || isgraph((unsigned char)(last ? end[-1] : *start)))
		return 0;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(blanks); i++) {
		size_t length = strlen(blanks[i]);

		if (length <= (size_t)(end - start) &&
		    memcmp(last ? end - length : start, blanks[i], length) == 0)
			return length;
	}
	return 0;
}

char *lsk_line_trim(char *text)
{
	char *end = text + strlen(text);
	size_t length;

	while ((length = blank_length(text, end, false)))
		text += length;
	while ((length = blank_length(text, end, true)))
		end -= length;
	*end = '\0';
	return text;
}
