// SPDX-License-Identifier: GPL-2.0
/* Folded stacks, drawn and compared with themselves, which must show no change. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file.h"
#include "format/text/folded.h"
#include "commands/diff/profiles.h"
#include "render/flame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void flame_check(struct lsk_flame *flame)
{
	FILE *out = fopen("/dev/null", "w");
	lsk_share_changes changes = { 0 };

	lsk_flame_print_folded(flame, true, out);
	lsk_flame_print_svg(flame, &(struct lsk_flame_style){ 0 }, out);
	if (flame->all.weights[LSK_SIDE_MAIN])
		lsk_diff_functions(&changes, flame, (struct lsk_diff_units){ 0 }, true);
	lsk_vec_for_each(row, &changes) {
		if (row->significant || row->percents[LSK_SIDE_MAIN] > 100.001)
			abort();
	}
	lsk_vec_free(&changes);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_input input = { .name = "input",
				   .fd = memfd_create("input", MFD_CLOEXEC),
				   .size = size };
	struct lsk_flame *flame = lsk_flame_new();

	if (lsk_file_write_all(input.fd, data, size))
		abort();
	lsk_folded_recognise(&input);
	if (!lsk_flame_add_folded(flame, LSK_SIDE_BASELINE, &input, NULL) &&
	    !lsk_flame_add_folded(flame, LSK_SIDE_MAIN, &input, NULL))
		flame_check(flame);
	lsk_flame_free(flame);
	close(input.fd);
	return 0;
}
