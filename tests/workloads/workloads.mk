# SPDX-License-Identifier: GPL-2.0
# Builds the programs that tests profile: one from each .c or .S file here or in hardware/, whose
# answers need a PMU. The user's CFLAGS do not apply, since the answers depend on the code that
# comes out.

WORKLOAD_CFLAGS := -std=gnu11 -O2 -g -fomit-frame-pointer -Wall -Wextra -Werror -D_GNU_SOURCE -Iuapi
WORKLOAD_SOURCES := $(wildcard tests/workloads/*.c tests/workloads/hardware/*.[cS])

.PHONY: workloads
workloads: $(addprefix build/workloads/,$(basename $(notdir $(WORKLOAD_SOURCES))))

build/workloads/%: tests/workloads/%.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -pthread -Wl,-z,now -o $@ $<

build/workloads/%: tests/workloads/hardware/%.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -pthread -Wl,-z,now -o $@ $<

build/workloads/%: tests/workloads/hardware/%.S
	@mkdir -p $(@D)
	$(CC) -g -static -nostdlib -Wl,--build-id -o $@ $<
