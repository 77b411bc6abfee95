// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/arguments.h"

#include <stdio.h>

#include "base/error.h"

static uint64_t mask_of(unsigned int bytes)
{
	return bytes < sizeof(uint64_t) ? (1ULL << 8 * bytes) - 1 : UINT64_MAX;
}

/* The groups of a pattern that matches all of @text, or none. The first is the whole. */
static GStrv text_match(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

int lsk_argument_parse(struct lsk_argument *argument, const char *text)
{
	g_auto(GStrv) parts = text_match("arg([1-9][0-9]?)(?::u(8|16|32|64))?$", text);

	if (!parts)
		return lsk_fail(
			LSK_ERR_USAGE,
			"'%s' is no argument; give one such as arg1, or arg2:u32 for an int", text);
	argument->number = strtoul(parts[1], NULL, 10);
	argument->bytes = parts[2] ? strtoul(parts[2], NULL, 10) / 8 : sizeof(uint64_t);
	return 0;
}

int lsk_fetch_of_function(struct lsk_fetch *fetch, struct lsk_argument argument, bool is_go)
{
	static const char *const in_c[] = { "di", "si", "dx", "cx", "r8", "r9" };
	static const char *const in_go[] = {
		"ax", "bx", "cx", "di", "si", "r8", "r9", "r10", "r11"
	};
	size_t count = is_go ? LSK_ARRAY_SIZE(in_go) : LSK_ARRAY_SIZE(in_c);

	if (argument.number > count)
		return lsk_fail(LSK_ERR_USAGE, "only arg1 to arg%zu are in registers", count);
	snprintf(fetch->text, sizeof(fetch->text), "%%%s",
		 (is_go ? in_go : in_c)[argument.number - 1]);
	fetch->mask = mask_of(argument.bytes);
	return 0;
}

/* The kernel has one name for each register, whatever its width. Newly allocated, or NULL. */
static char *register_name(const char *name)
{
	g_auto(GStrv) parts =
		text_match("(?|(r[0-9]+)[bwd]?|[re]?(si|di|bp|sp)l?|[re]?([a-d])[xl])$", name);

	return parts ? lsk_format("%s%s", parts[1], parts[1][1] ? "" : "x") : NULL;
}

/* Each is SIZE@OPERAND, in the assembler's syntax. */
int lsk_fetch_of_usdt(struct lsk_fetch *fetch, struct lsk_argument argument,
		      const struct lsk_usdt *usdt)
{
	g_auto(GStrv) operands = g_strsplit(usdt->arguments, " ", 0), parts = NULL;
	g_autofree char *base = NULL;
	const char *operand;

	if (argument.number > g_strv_length(operands))
		return lsk_fail(LSK_ERR_USAGE, "it has %u arguments", g_strv_length(operands));
	operand = operands[argument.number - 1];
	parts = text_match(
		"-?([1248])@(?|(\\$)(-?[0-9]{1,19})()|(%)()(\\w+)|()(-?[0-9]{0,10})\\(%(\\w+)\\))$",
		operand);
	base = parts && *parts[2] != '$' ? register_name(parts[4]) : NULL;
	if (!parts || (!base && *parts[2] != '$'))
		return lsk_fail(LSK_ERR_UNSUPPORTED, "a uprobe cannot read its argument '%s'",
				operand);

	if (*parts[2] == '$')
		snprintf(fetch->text, sizeof(fetch->text), "\\%s", parts[3]);
	else if (*parts[2] == '%')
		snprintf(fetch->text, sizeof(fetch->text), "%%%s", base);
	else
		snprintf(fetch->text, sizeof(fetch->text), "%+ld(%%%s)", strtol(parts[3], NULL, 10),
			 base);
	fetch->mask = mask_of(argument.bytes) & mask_of(*parts[1] - '0');
	return 0;
}
