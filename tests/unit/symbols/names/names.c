// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "symbols/names/names.h"

static void what_no_signature_tells_apart_still_has_its_own_name(void **state)
{
	static const struct {
		struct lsk_extent extent;
		const char *name;
	} cases[] = {
		{ { .name = "_ZN4BookD0Ev" }, "Book::~Book [deleting]" },
		{ { .name = "_ZN4BookD1Ev" }, "Book::~Book" },
		{ { .name = "wait@V1", .superseded = true }, "wait [compat]" },
		{ { .name = "wait@@V2" }, "wait" },
		{ { .name = "show" }, "show #1" },
		{ { .name = "show", .origin = "[ext4]" }, "show" },
		{ { .name = "show" }, "show #2" },
		{ { .name = "_Z3puti", .stub = true }, "put(int)@plt" },
		{ { .name = "_Z3putd", .stub = true }, "put(double)@plt" },
		{ { .name = "*ABS*", .stub = true }, "*ABS*@plt" },
		{ { .name = "*ABS*", .stub = true }, "*ABS*@plt" },
		{ { .name = "_Z3geti.cold" }, "get(int).cold" },
		{ { .name = "_Z3getd.cold" }, "get(double).cold" },
	};
	struct lsk_symtab symtab = { 0 };
	struct lsk_intern texts = { 0 };
	struct lsk_namesakes namesakes = { &texts, .symtab = &symtab };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++)
		lsk_vec_push(&symtab.extents, cases[i].extent);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		struct lsk_name name = lsk_namesakes_name(&namesakes, &symtab.extents.items[i]);
		char *text = lsk_name_format(&name);

		assert_string_equal(text, cases[i].name);
		assert_true(lsk_name_matches(&name, text) && lsk_name_matches(&name, name.brief));
		free(text);
	}
	lsk_namesakes_free(&namesakes);
	lsk_vec_free(&symtab.extents);
	lsk_intern_free(&texts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_no_signature_tells_apart_still_has_its_own_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
