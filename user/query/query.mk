# SPDX-License-Identifier: GPL-2.0
# The names of the system calls come from the kernel's headers, as an array's initializers.

$(BUILD)/user/query/syscalls.inc:
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) -dM -E -include asm/unistd_64.h -x c /dev/null | \
		sed -nE 's/^#define __NR_(\w+) ([0-9]+)$$/[\2] = "\1",/p' >$@

$(BUILD)/user/query/syscalls.o: $(BUILD)/user/query/syscalls.inc
$(BUILD)/user/query/syscalls.o: LSK_CPPFLAGS += \
	-DLSK_SYSCALLS_FILE='"$(abspath $(BUILD))/user/query/syscalls.inc"'
