# Checks on the whole tree.
PROJECT_FILES = $(shell find .ci kernel libc userland tests toolchain meta -type f \
	-not -path '*/node_modules/*')
C_FILES = $(filter %.c %.h %.cpp,$(PROJECT_FILES))
SHELL_FILES = $(shell grep -lIE '^.(!.*[/ ](ba)?sh$$| shellcheck shell=)' $(PROJECT_FILES))

.PHONY: format lint-format lint-shell lint-layers
LINT_TARGETS += lint-format lint-shell lint-layers

format:
	clang-format -i $(C_FILES)

lint-format:
	clang-format --dry-run -Werror $(C_FILES)

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint-layers:
	meta/check-layers
