// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"

json_t *lsk_json_text(const char *text)
{
	json_t *string;
	char *clean;

	if (!text)
		return json_null();
	clean = lsk_text_clean(text);
	string = json_string_nocheck(clean);
	free(clean);
	return string;
}

json_t *lsk_json_count(uint64_t count)
{
	return count > INT64_MAX ? json_real(count) : json_integer(count);
}

json_t *lsk_json_real(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *lsk_json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}
