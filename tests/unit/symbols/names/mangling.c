// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/names/mangling.h"

/* Namesakes are only looked for among the symbols of one hash. */
static void symbols_of_one_name_have_one_hash(void **state)
{
	static const char *const pairs[][2] = {
		{ "parse", "_Z5parsei" },
		{ "parse@@V2", "_ZL5parsed" },
		{ "parse.cold", "_Z5parse4Book.cold" },
		{ "_ZN4book4Side3topEv", "_ZNKR4book4Side3topEv" },
		{ "_ZN4book4tidyEi", "_ZN4bookL4tidyEd.isra.0" },
		{ "_ZN4BookD0Ev", "_ZN4BookD2Ev" },
		{ "_ZNSt6vectorIiSaIiEE2atEm", "_ZNKSt6vectorIiSaIiEE2atEm" },
		{ "_ZSt3maxIiEvi", "_ZSt3maxIiEvd" },
		{ "_Znwm", "_ZnwmSt11align_val_t" },
		{ "_ZN4book3sum17h1f0c5a1b9e7d2468E", "_ZN4book3sum17habcdef0123456789E.llvm.12" },
		{ "_RNvNtCs1234_4book6orders6cancel", "_RNvNtCs99_4book6orders6cancel" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(pairs); i++) {
		char *first = lsk_mangled_brief(pairs[i][0]),
		     *second = lsk_mangled_brief(pairs[i][1]);

		assert_string_equal(first, second);
		assert_int_equal(lsk_mangled_hash(pairs[i][0]), lsk_mangled_hash(pairs[i][1]));
		free(first);
		free(second);
	}
	assert_int_not_equal(lsk_mangled_hash("_Z5parsei"), lsk_mangled_hash("_Z5matchi"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_of_one_name_have_one_hash),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
