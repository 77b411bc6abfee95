// SPDX-License-Identifier: GPL-2.0
#include "symbols/own.h"

#include "support/c/unit.h"

static void toolchains_and_dependencies_are_not_own(void **state)
{
	static const char *const others[] = {
		"/usr/include/c++/12/bits/hashtable.h",
		"/opt/rh/gcc-toolset-13/root/usr/include/c++/13/bits/vector.tcc",
		"/usr/lib/gcc/x86_64-linux-gnu/12/include/emmintrin.h",
		"/rustc/82e1608dfa6e0b5569232559e3d385fea5a93112/library/core/src/slice/mod.rs",
		"/home/ann/.cargo/registry/src/index/hashbrown-0.14.3/src/raw/mod.rs",
		"/usr/lib/go-1.19/src/runtime/malloc.go",
		"/home/ann/go/pkg/mod/golang.org/x/net@v0.1.0/http2/server.go",
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(others); i++)
		assert_true(lsk_path_is_library_source(others[i]));
	assert_false(lsk_path_is_library_source("/home/ann/engine/include/book.h"));
	assert_false(lsk_path_is_library_source("./src/db.c"));
}

static void a_program_under_lib_is_own(void **state)
{
	assert_true(lsk_path_is_system_library("/usr/lib/x86_64-linux-gnu/libc.so.6"));
	assert_false(lsk_path_is_system_library("/usr/lib/postgresql/15/bin/postgres"));
	assert_false(lsk_path_is_system_library("/opt/engine/lib/libbook.so"));
}

static void without_lines_the_name_decides(void **state)
{
	assert_true(lsk_name_is_of_runtime("std::vector<int>::push_back"));
	assert_true(lsk_name_is_of_runtime("runtime.mallocgc"));
	assert_false(lsk_name_is_of_runtime("Engine::index"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(toolchains_and_dependencies_are_not_own),
		cmocka_unit_test(a_program_under_lib_is_own),
		cmocka_unit_test(without_lines_the_name_decides),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
