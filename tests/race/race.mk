# SPDX-License-Identifier: GPL-2.0
# The stamp ring's two sides under ThreadSanitizer. What they merely call comes from the library.

test-programs: $(BUILD)/tests/race/stamps

$(BUILD)/tests/race/stamps: tests/race/stamps.c user/capture/stamps_ring.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LSK_CPPFLAGS) $(LSK_CFLAGS) -O1 -g -fsanitize=thread -o $@ $^ $(LSK_LDLIBS)
