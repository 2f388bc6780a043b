# The tools from npm that linters and browser tests use. The product is built without them.
NODE_MODULES := tests/node_modules/.package-lock.json
NODE_BIN := tests/node_modules/.bin
INTEROP_TARGETS += $(NODE_MODULES)
BENCH_TARGETS += $(NODE_MODULES)

$(NODE_MODULES): tests/package.json tests/package-lock.json
	cd tests && npm ci --ignore-scripts --loglevel=error
	touch $@

PRETTIER := $(NODE_BIN)/prettier --config tests/prettier.json --log-level warn
PRETTIER_FILES := 'toolchain/viewer/**/*.{js,css}' 'tests/viewer/**/*.js'

.PHONY: lint-javascript lint-types format-javascript
LINT_TARGETS += lint-javascript lint-types

lint-javascript: $(NODE_MODULES)
	$(NODE_BIN)/eslint --config tests/eslint.config.js --max-warnings 0 .
	$(PRETTIER) --check $(PRETTIER_FILES)

lint-types: $(NODE_MODULES)
	$(NODE_BIN)/tsc --project toolchain/viewer

format: format-javascript
format-javascript: $(NODE_MODULES)
	$(PRETTIER) --write $(PRETTIER_FILES)
