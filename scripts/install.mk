# SPDX-License-Identifier: GPL-2.0
# With DESTDIR it only copies files. Without, it also installs what it lacks and has DKMS build the
# module, for this kernel and each later one. The tool loads the module when it first needs it.

PREFIX ?= /usr/local
MODULE_SOURCE := $(DESTDIR)/usr/src/lowskid-$(VERSION)

.PHONY: install install-files uninstall

install:
ifeq ($(DESTDIR),)
	@[ "$$(id -u)" = 0 ] || { echo "This needs root: sudo make install" >&2; exit 1; }
	@scripts/need build install
	@[ -e "$(KDIR)" ] || scripts/need linux-headers-$(shell uname -r)
	@! dkms status lowskid/$(VERSION) | grep -q . || dkms remove lowskid/$(VERSION) --all
endif
	+@$(MAKE) --no-print-directory install-files
ifeq ($(DESTDIR),)
	dkms install lowskid/$(VERSION)
	@echo "Installed. Next: sudo lowskid doctor, then sudo lowskid selftest"
endif

install-files: $(BUILD)/lowskid
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/lowskid"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/lowskid" uapi/lowskid/*.h
	rm -rf "$(MODULE_SOURCE)"
	install -d "$(MODULE_SOURCE)"
	cp -r dkms.conf Kbuild VERSION kmod uapi "$(MODULE_SOURCE)"

uninstall:
ifeq ($(DESTDIR),)
	@! dkms status lowskid/$(VERSION) | grep -q . || dkms remove lowskid/$(VERSION) --all
endif
	rm -rf "$(DESTDIR)$(PREFIX)/bin/lowskid" "$(DESTDIR)$(PREFIX)/include/lowskid" \
		"$(MODULE_SOURCE)"
