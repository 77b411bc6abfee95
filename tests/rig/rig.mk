# SPDX-License-Identifier: GPL-2.0
# Builds the PMU model and the rig's tools.

RIG_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -D_GNU_SOURCE
RIG_MODEL := $(shell find tests/rig/model -name '*.[ch]' | sort)

# Expanded only when the model is built, since it may have to fetch QEMU.
RIG_MODEL_CFLAGS = -Wno-unused-parameter -iquote tests/rig/model \
	-isystem $(shell tests/rig/fetch qemu)/include \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))

.PHONY: rig
rig: build/rig/tsc-khz build/rig/model.so \
	$(patsubst tests/rig/guest/%.c,build/rig/bin/%,$(wildcard tests/rig/guest/*.c))

build/rig/tsc-khz: tests/rig/host/tsc-khz.c
	@mkdir -p $(@D)
	$(CC) $(RIG_CFLAGS) -o $@ $<

# Optimised as one unit, because the hot path crosses files. QEMU brings GLib.
build/rig/model.so: $(RIG_MODEL)
	@mkdir -p $(@D)
	$(CC) $(RIG_CFLAGS) $(RIG_MODEL_CFLAGS) -O3 -flto -fPIC -fvisibility=hidden -shared \
		-o $@ $(filter %.c,$^) -lZydis

# Static, so that the dynamic loader adds nothing to what they count.
build/rig/bin/%: tests/rig/guest/%.c tests/rig/model/control.h
	@mkdir -p $(@D)
	$(CC) $(RIG_CFLAGS) -static -o $@ $<
