// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/perf_map.h"

#include <ctype.h>
#include <string.h>

static bool number_take(char **line, uint64_t *number)
{
	*line += strspn(*line, " \t");
	if (!isxdigit((unsigned char)**line))
		return false;
	*number = strtoull(*line, line, 16);
	return **line == ' ' || **line == '\t';
}

static void line_read(struct lsk_jit_table *table, char *line, uint64_t time)
{
	uint64_t start, size;

	line[strcspn(line, "\r")] = '\0';
	if (!number_take(&line, &start) || !number_take(&line, &size))
		return;
	line += strspn(line, " \t");
	if (*line)
		lsk_jit_table_add(table,
				  (struct lsk_jit_function){ { start, start + size, .name = line },
							     .time = time });
}

void lsk_perf_map_read(struct lsk_jit_table *table, char *text)
{
	uint64_t time = 0;

	*table = (struct lsk_jit_table){ .bytes = text };
	while (text) {
		char *line = strsep(&text, "\n");

		if (*line == '#')
			time = strtoull(line + 1, NULL, 16);
		else
			line_read(table, line, time);
	}
	lsk_jit_table_finish(table);
}
