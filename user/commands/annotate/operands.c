// SPDX-License-Identifier: GPL-2.0
#include "commands/annotate/operands.h"

#include <inttypes.h>

#include "symbols/code/listing.h"

char *lsk_instruction_describe(const struct lsk_frame *frame, enum lsk_syntax syntax,
			       struct lsk_variables *variables)
{
	g_autofree char *text = lsk_frame_describe(frame, syntax), *name = NULL;
	uint64_t address = lsk_frame_data_address(frame);

	if (!address)
		return g_steal_pointer(&text);
	name = lsk_variables_format_address(variables, frame->symbol->object, address);
	return lsk_format("%s  # 0x%" PRIx64 "%s%s%s", text, address, name ? " <" : "", name ?: "",
			  name ? ">" : "");
}
