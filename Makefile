# The entry points. Each part keeps its own rules in a build.mk, and adds to the lists below.
VERSION := 0.1.0

# The guest's CPU. `make riscv64` is `make ARCH=riscv64 guest`.
ARCH ?= x86_64
CROSS_x86_64 := $(if $(filter x86_64,$(shell uname -m)),,x86_64-linux-gnu-)
CROSS_riscv64 := riscv64-linux-gnu-
# CC=clang builds the guest too, where that is for this machine's own CPU and system.
GUEST_IS_NATIVE := $(filter $(ARCH)-Linux,$(shell uname -m)-$(shell uname -s))
GUEST_CC := $(if $(and $(GUEST_IS_NATIVE),$(findstring clang,$(CC))),$(CC),$(CROSS_$(ARCH))gcc)
for_gcc = $(if $(findstring clang,$(GUEST_CC)),,$(1))
GUEST_AR := $(CROSS_$(ARCH))ar

# build/ is laid out like an installation, so that sonde finds the guest beside itself.
SONDE := build/bin/sonde
GUEST_IMAGE := build/share/sonde/$(ARCH)
GUEST_OBJ := build/obj/$(ARCH)

# A warning stops only the builds for the project's own checks, or one with WERROR=1.
WERROR ?= $(filter test-build interop-build,$(MAKECMDGOALS))
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror) -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

HOST_TARGETS :=    # the host tool and library
GUEST_TARGETS :=   # the kernel and programs, for ARCH
TEST_TARGETS :=    # what `make test` needs beyond those
INTEROP_TARGETS := # what `make test-interop` needs beyond what `make test` does
BENCH_TARGETS :=   # what `make bench` needs beyond the first two
LINT_TARGETS :=    # checks that `make lint` runs

MAKEFLAGS += --no-print-directory --no-builtin-rules
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# `make V=1` shows whole commands.
ifndef V
.SILENT:
endif

# $(call tidy,NAME,SOURCES,FLAGS) has `make lint` run clang-tidy on SOURCES.
define tidy_rules
LINT_TARGETS += $(2:%=build/lint/$(1)/%.ok)
build/lint/$(1)/%.ok: % .clang-tidy
	mkdir -p $$(@D)
	clang -MM -MP -MT $$@ -MF $$@.d $(3) $$<
	clang-tidy --quiet $$< -- $(3) >$$@.log 2>&1 || { cat $$@.log; exit 1; }
	touch $$@
endef
tidy = $(eval $(call tidy_rules,$(1),$(2),$(3)))

include $(wildcard $(addsuffix /build.mk,kernel libc userland toolchain toolchain/* tests tests/* meta meta/*))
-include $(shell find build/obj build/lint -name '*.d' 2>/dev/null)

.PHONY: all host guest riscv64 demo test test-interop test-distro bench lint clean
.PHONY: test-build interop-build bench-build lint-checks

all: host guest
host: $(HOST_TARGETS)
guest: $(GUEST_TARGETS)
test-build: all $(TEST_TARGETS)
interop-build: test-build $(INTEROP_TARGETS)
bench-build: all $(BENCH_TARGETS)
lint-checks: $(LINT_TARGETS)

riscv64:
	$(MAKE) ARCH=riscv64 guest

demo:
	meta/setup build
	$(MAKE) $(PARALLEL) all
	meta/demo

test:
	meta/setup build test
	$(MAKE) $(PARALLEL) test-build
	tests/run

test-interop:
	meta/setup build test interop
	$(MAKE) $(PARALLEL) interop-build
	tests/run --interop

SUITE := trixie
test-distro:
	meta/setup distro
	meta/test-distro '$(SUITE)'

bench:
	meta/setup build test bench
	$(MAKE) $(PARALLEL) bench-build
	meta/bench/run

lint:
	meta/setup build test lint
	$(MAKE) $(PARALLEL) --keep-going lint-checks

clean:
	rm -rf build
