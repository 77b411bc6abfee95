# SPDX-License-Identifier: GPL-2.0
# With DESTDIR it only copies files. Without, it also installs what it lacks and has DKMS build the
# module, for this kernel and each later one. The tool loads the module when it first needs it.

PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
ROOT := $(DESTDIR)$(PREFIX)
MODULE_SOURCE := $(DESTDIR)/usr/src/lowskid-$(VERSION)

.PHONY: install install-tool install-module uninstall deb

install:
ifeq ($(DESTDIR),)
	@[ "$$(id -u)" = 0 ] || { echo "This needs root: sudo make install" >&2; exit 1; }
	@scripts/need build install
	@[ -e "$(KDIR)" ] || scripts/need linux-headers-$(shell uname -r)
	@! dkms status lowskid/$(VERSION) | grep -q . || dkms remove lowskid/$(VERSION) --all
endif
	+@$(MAKE) --no-print-directory install-tool install-module
ifeq ($(DESTDIR),)
	dkms install lowskid/$(VERSION)
	@echo "Installed. Next: sudo lowskid doctor, then sudo lowskid selftest"
endif

install-tool: $(BUILD)/lowskid
	install -D -m 755 $< "$(ROOT)/bin/lowskid"
	install -D -m 644 -t "$(ROOT)/include/lowskid" uapi/lowskid/*.h
	install -D -m 644 -t "$(ROOT)/share/doc/lowskid" README.md
	install -D -m 644 -t "$(ROOT)/share/doc/lowskid/docs" docs/*
	install -D -m 644 packaging/lowskid.bash "$(ROOT)/share/bash-completion/completions/lowskid"
	install -D -m 644 -t "$(DESTDIR)$(ZSH_COMPLETIONS)" packaging/_lowskid
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' packaging/lowskid.pc.in | \
		install -D -m 644 /dev/stdin "$(ROOT)/share/pkgconfig/lowskid.pc"
	umask 022 && packaging/manual $< "$(ROOT)/share/man/man1"

install-module:
	rm -rf "$(MODULE_SOURCE)"
	install -d "$(MODULE_SOURCE)"
	cp -r --parents dkms.conf Kbuild VERSION kmod uapi user/pmu/models "$(MODULE_SOURCE)"

uninstall:
ifeq ($(DESTDIR),)
	@! dkms status lowskid/$(VERSION) | grep -q . || dkms remove lowskid/$(VERSION) --all
endif
	rm -rf "$(MODULE_SOURCE)" "$(DESTDIR)$(ZSH_COMPLETIONS)/_lowskid" \
		"$(ROOT)"/{bin,include,share/doc,share/bash-completion/completions}/lowskid \
		"$(ROOT)"/share/{pkgconfig/lowskid.pc,man/man1/lowskid{,-*}.1}

deb:
	@scripts/need build full-deb
	@packaging/deb $(BUILD)/deb
