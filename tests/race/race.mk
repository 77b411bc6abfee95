# SPDX-License-Identifier: GPL-2.0
# The stamp ring's two sides under ThreadSanitizer. What they merely call comes from the library.

# It cannot be linked with a library that has another sanitizer.
ifeq ($(findstring -fsanitize,$(CFLAGS)),)
test-programs: $(BUILD)/tests/race/stamps
endif

$(BUILD)/tests/race/stamps: tests/race/stamps.c user/capture/stamps/ring.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LSK_CPPFLAGS) $(LSK_CFLAGS) -O1 -g -fsanitize=thread -o $@ $^ $(LSK_LDLIBS)
