// SPDX-License-Identifier: GPL-2.0
/* Without libcsv, no table can be opened. */
#include "base/libraries.h"
#include "commands/tail/csv/file.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

int lsk_csv_open(struct lsk_csv *csv, const struct lsk_input *input, const char *encoding)
{
	g_autofree char *what =
		lsk_format("%s is not a capture, and reading it as a table", input->name);

	*csv = (struct lsk_csv){ .name = input->name };
	return lsk_library_require(LSK_LIBRARY_CSV, what);
}

int lsk_csv_next(struct lsk_csv *csv)
{
	return 0;
}

void lsk_csv_close(struct lsk_csv *csv)
{
}
