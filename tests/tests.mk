# SPDX-License-Identifier: GPL-2.0
# Each source under tests/unit is a cmocka program, each under tests/tools a program that tests call,
# and each tests/fuzz/*.c a libFuzzer target. tests/support/c serves them all.

SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/c/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(shell find tests/unit -name '*.c'))
TOOL_SOURCES := $(wildcard tests/tools/*.c tests/tools/captures/*.c)
TEST_TOOLS := $(patsubst %.c,$(BUILD)/tests/tools/%,$(notdir $(TOOL_SOURCES)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

.PHONY: test-programs test-host test-sanitized fuzzers fuzzers-here

$(BUILD)/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(COMPILE) -iquote tests -c -o $@ $<

# The tools that write captures. They are built beside the others, to be on the tests' PATH.
$(BUILD)/tests/tools/%.o: tests/tools/captures/%.c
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

-include $(UNIT_TESTS:=.d) $(SUPPORT:.o=.d) $(wildcard $(BUILD)/tests/*/*.d)
