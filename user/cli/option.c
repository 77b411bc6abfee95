// SPDX-License-Identifier: GPL-2.0
#include "cli/option.h"

#include <inttypes.h>
#include <string.h>

#include <glib.h>

#include "base/cpuset.h"
#include "base/text.h"

/* x86 keeps an integer's low bytes first, so one copy serves every width. */
static int integer_store(const struct lsk_given *given, void *field, uint64_t value)
{
	memcpy(field, &value, given->option->size);
	return 0;
}

int lsk_take_set(const struct lsk_given *given, void *field)
{
	return integer_store(given, field, given->option->number);
}

int lsk_take_bits(const struct lsk_given *given, void *field)
{
	uint64_t bits = 0;

	memcpy(&bits, field, given->option->size);
	return integer_store(given, field, bits | given->option->number);
}

int lsk_take_number(const struct lsk_given *given, void *field)
{
	const struct lsk_option *option = given->option;
	uint64_t value;

	if (!lsk_text_to_u64(given->text, &value) || value < option->least || value > option->most)
		return lsk_given_refuse(given, "a whole number from %" PRIu64 " to %" PRIu64,
					option->least, option->most);
	return integer_store(given, field, value);
}

char *lsk_choices_format(const char *const *names, size_t count)
{
	GString *text = g_string_new(NULL);
	const char *last = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!names[i])
			continue;
		if (last)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "", last);
		last = names[i];
	}
	g_string_append_printf(text, "%s%s", text->len ? " or " : "", last ?: "");
	return g_string_free(text, FALSE);
}

int lsk_take_choice(const struct lsk_given *given, void *field)
{
	const struct lsk_option *option = given->option;
	g_autofree char *choices = NULL;

	for (size_t i = 0; i < option->nr_choices; i++) {
		if (g_strcmp0(option->choices[i], given->text) == 0)
			return integer_store(given, field, i);
	}
	choices = lsk_choices_format(option->choices, option->nr_choices);
	return lsk_given_refuse(given, "%s", choices);
}

int lsk_take_duration(const struct lsk_given *given, void *field)
{
	if (!lsk_text_to_ns(given->text, field))
		return lsk_given_refuse(given, "a time with its unit, such as 50us");
	return 0;
}

int lsk_take_text(const struct lsk_given *given, void *field)
{
	*(const char **)field = given->text ?: "";
	return 0;
}

int lsk_take_directory(const struct lsk_given *given, void *field)
{
	if (!g_file_test(given->text, G_FILE_TEST_IS_DIR))
		return lsk_fail(LSK_ERR_USAGE, "%s takes a directory, and '%s' is none",
				given->name, given->text);
	return lsk_take_text(given, field);
}

int lsk_take_texts(const struct lsk_given *given, void *field)
{
	LSK_VEC(const char *) texts;

	memcpy(&texts, field, sizeof(texts));
	lsk_vec_push(&texts, given->text);
	memcpy(field, &texts, sizeof(texts));
	return 0;
}

int lsk_take_ids(const struct lsk_given *given, void *field)
{
	g_autofree char *copy = lsk_strdup(given->text);
	LSK_VEC(uint32_t) ids;

	for (char *rest = copy; rest;) {
		uint64_t id;

		if (!lsk_text_to_u64(strsep(&rest, ","), &id) || !id || id > INT32_MAX)
			return lsk_given_refuse(given, "ids from 1 to %d, with commas between",
						INT32_MAX);
		memcpy(&ids, field, sizeof(ids));
		lsk_vec_push(&ids, id);
		memcpy(field, &ids, sizeof(ids));
	}
	return 0;
}

int lsk_take_cpus(const struct lsk_given *given, void *field)
{
	return lsk_cpuset_parse(field, given->text);
}
