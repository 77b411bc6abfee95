# SPDX-License-Identifier: GPL-2.0
# Builds the programs that tests profile: one from each .c or .S file here. The user's CFLAGS do
# not apply, since the tests' answers depend on the code that comes out.

WORKLOAD_CFLAGS := -std=gnu11 -O2 -g -fomit-frame-pointer -Wall -Wextra -Werror -D_GNU_SOURCE -Iuapi
WORKLOAD_SOURCES := $(wildcard tests/workloads/*.c tests/workloads/*.S)

.PHONY: workloads
workloads: $(patsubst tests/%,build/%,$(basename $(WORKLOAD_SOURCES)))

build/workloads/%: tests/workloads/%.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -pthread -Wl,-z,now -o $@ $<

build/workloads/%: tests/workloads/%.S
	@mkdir -p $(@D)
	$(CC) -g -static -nostdlib -Wl,--build-id -o $@ $<
