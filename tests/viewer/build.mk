# The tools from npm that linters and browser tests use. The product is built without them.
NODE_MODULES := tests/node_modules/.package-lock.json
NODE_BIN := tests/node_modules/.bin
INTEROP_TARGETS += $(NODE_MODULES)
BENCH_TARGETS += $(NODE_MODULES)

$(NODE_MODULES): tests/package.json tests/package-lock.json
	cd tests && npm ci --ignore-scripts --loglevel=error
	touch $@

.PHONY: lint-javascript
LINT_TARGETS += lint-javascript

lint-javascript: $(NODE_MODULES)
	$(NODE_BIN)/eslint --config tests/eslint.config.js --max-warnings 0 .
