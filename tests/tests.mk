# SPDX-License-Identifier: GPL-2.0
# Each source under tests/unit is a cmocka program, each tests/tools/*.c a program that tests call,
# and each tests/fuzz/*.c a libFuzzer target. tests/support/*.c serves them all.

SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(shell find tests/unit -name '*.c'))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

.PHONY: test-programs test-host test-sanitized fuzzers fuzzers-here

$(BUILD)/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(COMPILE) -iquote tests -c -o $@ $<

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(SUPPORT) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lcmocka $(LSK_LDLIBS)

$(FUZZERS): %: %.o $(SUPPORT) $(LIBRARY)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -pthread -o $@ $^ -lcmocka $(LSK_LDLIBS)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

test-host: test-programs
	@tests/run unit cli

# The allocator's own reports of leaks are left to the fuzzers: a command that ends frees little.
# The programs that the tests profile come from the plain build.
test-sanitized: test-programs
	+$(MAKE) BUILD=$(BUILD)/sanitized test-programs \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	@LOWSKID_BUILD=$(BUILD)/sanitized ASAN_OPTIONS=detect_leaks=0 tests/run unit cli

fuzzers-here: $(FUZZERS)

fuzzers:
	+$(MAKE) BUILD=$(BUILD)/fuzz CC=clang fuzzers-here \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

-include $(UNIT_TESTS:=.d) $(wildcard $(BUILD)/tests/*/*.d)
