# Installing, and the source tarball.
PREFIX ?= /usr/local
# Through the environment, so that no character in them needs quoting.
export PREFIX DESTDIR

MAN_FOLDER := build/share/man/man1
COMPLETION := build/share/bash-completion/completions/sonde
PKG_CONFIG_FILE := build/lib/pkgconfig/libsonde.pc
TARBALL := build/dist/sonde-$(VERSION).tar.gz
HOST_TARGETS += $(COMPLETION) $(PKG_CONFIG_FILE)

$(COMPLETION): $(SONDE)
	rm -rf $(MAN_FOLDER)
	mkdir -p $(MAN_FOLDER) $(@D)
	$(SONDE) manual --man $(MAN_FOLDER) --bash $@

$(PKG_CONFIG_FILE): meta/install/libsonde.pc.in Makefile
	mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# The guests that have a compiler here. With none, as on macOS, the commands that read still work.
has_compiler = $(filter $(1)-%,$(shell $(CROSS_$(1))gcc -dumpmachine 2>/dev/null | grep linux))
GUESTS ?= $(foreach cpu,$(notdir $(patsubst %/,%,$(wildcard kernel/arch/*/))),\
	$(if $(call has_compiler,$(cpu)),$(cpu)))

.PHONY: install install-build uninstall dist dist-core $(TARBALL)

# The core as two files, which both targets hand out.
dist-core:

install-build: host dist-core

install:
	$(MAKE) $(PARALLEL) install-build
	for cpu in $(GUESTS); do $(MAKE) $(PARALLEL) ARCH=$$cpu guest || exit; done
	meta/install/install

uninstall:
	meta/install/install --remove

dist: dist-core $(TARBALL)

$(TARBALL):
	mkdir -p $(@D)
	meta/install/tarball sonde-$(VERSION) $@
