# SPDX-License-Identifier: GPL-2.0
# The tool with one of its containers replaced by GLib's. An object comes before the library's.

$(BUILD)/tests/bench/glib/lowskid-%: $(BUILD)/tests/bench/glib/%.o $(MAIN) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LSK_LDLIBS)
