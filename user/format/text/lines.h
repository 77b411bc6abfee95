/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a text file, with the line ends of any system. */
#ifndef LSK_FORMAT_TEXT_LINES_H
#define LSK_FORMAT_TEXT_LINES_H

#include <iconv.h>

#include "base/containers/vec.h"
#include "format/input.h"

struct lsk_lines {
	char *text; /* Without its line end. It may be changed, and holds until the next. */
	size_t length;
	uint64_t number;
	bool ended; /* Only a file's last line can lack its line end. */

	const struct lsk_input *input;
	size_t limit;
	iconv_t converter; /* NULL for UTF-8. */
	uint64_t offset;
	LSK_VEC(char) buffer;
	size_t at;
};

/*
 * @encoding is a name that iconv knows, or NULL for UTF-8, whose stray bytes are kept for
 * lsk_text_clean() to show. A line may have @limit bytes. Close @lines whether or not this fails.
 */
int lsk_lines_open(struct lsk_lines *lines, const struct lsk_input *input, const char *encoding,
		   size_t limit);
/* 1 for a line, 0 at the end, or an error. */
int lsk_lines_next(struct lsk_lines *lines);
void lsk_lines_close(struct lsk_lines *lines);

/* Takes the blanks off both ends, in place. */
char *lsk_line_trim(char *text);

#endif
