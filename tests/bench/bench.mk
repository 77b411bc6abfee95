# SPDX-License-Identifier: GPL-2.0
# The tool with one of its containers replaced by GLib's. An object comes before the library's.

GLIB_BENCH := $(BUILD)/tests/bench/glib
HEAP_USERS = $(shell grep -l lsk_heap_ $(filter-out user/base/%,$(SOURCES)))

$(GLIB_BENCH)/lowskid-map: $(GLIB_BENCH)/map.o $(MAIN) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LSK_LDLIBS)

# Part of the heap is inline, so its users are compiled again.
$(GLIB_BENCH)/lowskid-heap: tests/bench/glib/heap.h $(MAIN) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LSK_CPPFLAGS) $(LSK_CFLAGS) $(CFLAGS) $(LDFLAGS) -include $< -o $@ $(HEAP_USERS) \
		$(MAIN) $(LIBRARY) $(LSK_LDLIBS)
