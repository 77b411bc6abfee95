// SPDX-License-Identifier: GPL-2.0
/* disassemble att|intel FILE: the instruction at each hexadecimal address on standard input. */
#include <err.h>
#include <string.h>

#include "symbols/code/syntax.h"

int main(int argc, char **argv)
{
	struct lsk_image *image = argc == 3 ? lsk_image_open_alone(argv[2], argv[2]) : NULL;
	char line[64];

	if (!image)
		errx(2, "usage: disassemble att|intel FILE <ADDRESSES");
	while (fgets(line, sizeof(line), stdin)) {
		g_autofree char *text = lsk_code_disassemble(
			image, strtoull(line, NULL, 16),
			strcmp(argv[1], "intel") == 0 ? LSK_SYNTAX_INTEL : LSK_SYNTAX_ATT);

		puts(text ?: "(bad)");
	}
	lsk_image_close(image);
	return 0;
}
