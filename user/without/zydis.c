// SPDX-License-Identifier: GPL-2.0
/* Without Zydis, no code can be read, as if its file were missing. */
#include "base/libraries.h"
#include "symbols/code/code.h"
#include "symbols/code/epilogue.h"
#include "symbols/code/operands.h"
#include "symbols/code/syntax.h"
#include "symbols/code/loop_traits.h"
#include "symbols/data/transfer.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void warn_once(bool *warned, const char *what)
{
	if (!*warned && lsk_library_require(LSK_LIBRARY_ZYDIS, what))
		lsk_warn("%s", lsk_error_message());
	*warned = true;
}

bool lsk_flow_read(struct lsk_flow *flow, const struct lsk_image *image, uint64_t start,
		   uint64_t end)
{
	static bool warned;

	warn_once(&warned,
		  "checking stacks against the code, and restoring their missing callers,");
	return false;
}

void lsk_flow_free(struct lsk_flow *flow)
{
}

bool lsk_code_decode(const struct lsk_image *image, uint64_t address,
		     struct lsk_instruction *instruction)
{
	return false;
}

bool lsk_code_decode_bytes(const uint8_t *code, size_t size, uint64_t address, bool is_32_bit,
			   struct lsk_instruction *instruction)
{
	return false;
}

/* Unwinding needs this, and the usual return is one byte. */
bool lsk_code_is_return(const struct lsk_image *image, uint64_t address)
{
	const uint8_t ret = 0xc3;
	size_t size;
	const uint8_t *code = lsk_image_code(image, address, &size);

	return code && *code == ret;
}

bool lsk_code_is_nop(const struct lsk_image *image, uint64_t address)
{
	return false;
}

const struct lsk_operation *lsk_operation_read(struct lsk_transfer_context *context,
					       uint64_t address)
{
	return NULL;
}

bool lsk_transfer_run(struct lsk_transfer_context *context, struct lsk_register_state *state,
		      const struct lsk_operation *operation, struct lsk_memory_operands *operands)
{
	return false;
}

void lsk_transfer_find_accesses(const struct lsk_image *image, uint64_t address,
				struct lsk_memory_operands *operands)
{
	*operands = (struct lsk_memory_operands){ 0 };
}

bool lsk_epilogue_find(struct lsk_epilogue *epilogue, const struct lsk_image *image,
		       uint64_t address)
{
	return false;
}

char *lsk_code_disassemble(const struct lsk_image *image, uint64_t address, enum lsk_syntax syntax)
{
	static bool warned;

	warn_once(&warned, "showing instructions");
	return NULL;
}

char *lsk_code_disassemble_bytes(const uint8_t *code, size_t size, uint64_t address, size_t *length)
{
	return NULL;
}

uint64_t lsk_code_data_address(const struct lsk_image *image, uint64_t address)
{
	return 0;
}

void lsk_operands_add(struct lsk_operands *operands, const struct lsk_frame *frame,
		      uint64_t samples)
{
	static bool warned;

	warn_once(&warned, "finding the code's precision and the width of its loads");
	operands->samples += samples;
	operands->unread += samples;
}

struct lsk_loop_traits lsk_loop_traits_read(const struct lsk_frame *frame,
					    const uint64_t *registers)
{
	return (struct lsk_loop_traits){ 0 };
}
