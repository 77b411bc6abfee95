// SPDX-License-Identifier: GPL-2.0
#include "symbols/origin.h"

const struct lsk_image *lsk_function_code(struct lsk_function *function)
{
	const struct lsk_jit_function *made = lsk_function_jit(function);
	const struct lsk_extent *extent = function->extent;
	struct lsk_binary *binary = function->binary;
	struct lsk_function_extras *extras;
	uint8_t *bytes = NULL;

	if (binary->image || !extent)
		return binary->image;
	extras = lsk_function_extras(function);
	if (extras->code_read)
		return extras->code;
	extras->code_read = true;
	if (made && made->code)
		bytes = g_memdup2(made->code, extent->end - extent->start);
	else if (binary->object.kernel)
		bytes = lsk_kernel_read_code(&binary->objects->kernel_files, extent);
	if (bytes)
		extras->code = lsk_image_of_code(extent->start, bytes, extent->end - extent->start);
	return extras->code;
}

const struct lsk_image *lsk_site_debug_image(const struct lsk_site *site, uint64_t *address)
{
	const struct lsk_extent *extent = site->function->extent;
	struct lsk_binary *binary = site->function->binary;
	const struct lsk_kernel_file *file;

	*address = site->frame.address;
	if (!binary->object.kernel || !extent)
		return binary->image;
	file = lsk_kernel_describe(&binary->objects->kernel_files, extent, address);
	*address += site->frame.address - extent->start;
	return file ? file->image : NULL;
}

char *lsk_site_source(const struct lsk_site *site, unsigned int *number)
{
	const struct lsk_jit_function *made = lsk_function_jit(site->function);
	const struct lsk_inlined *call = site->inlined_call;
	const struct lsk_image *image;
	uint64_t address;

	*number = call ? call->call_line : 0;
	if (made)
		return lsk_jitdump_source(made, site->frame.address, number);
	if (!call) {
		image = lsk_site_debug_image(site, &address);
		return image ? lsk_image_source(image, address, number) : NULL;
	}
	if (!call->call_file || !call->call_line)
		return NULL;
	if (*call->call_file == '/' || !call->directory || *call->directory != '/')
		return lsk_strdup(call->call_file);
	return lsk_format("%s/%s", call->directory, call->call_file);
}
