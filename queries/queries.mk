# The oldest DuckDB that must read our files, and a current one. They come from PyPI.
STOCK_CLIENTS ?= 1.4.4 2.0.1
STOCK_OUT := .build/stock
PYTHON ?= python3

.PHONY: test-stock-clients bench-queries reference-docs keep-queries

$(STOCK_OUT)/duckdb-%/duckdb/__init__.py:
	$(PYTHON) -m pip install --quiet --only-binary :all: --target $(STOCK_OUT)/duckdb-$* duckdb==$*

# Runs each queries/*.sql, and its view under ATTACH, in each client, and compares the rows with ours.
test-stock-clients: setup $(STOCK_CLIENTS:%=$(STOCK_OUT)/duckdb-%/duckdb/__init__.py)
	rm -rf $(STOCK_OUT)/cases
	go test ./queries -count 1 -timeout 30m -run 'TestFixtures|TestExport' -export "$(CURDIR)/$(STOCK_OUT)/cases"
	printf '%s\n' $(STOCK_CLIENTS) | xargs -P 2 -I VERSION \
		env PYTHONPATH=$(STOCK_OUT)/duckdb-VERSION $(PYTHON) queries/stock/check.py $(STOCK_OUT)/cases

bench-queries: setup
	go test ./queries -run '^$$' -bench Query -benchtime 3x -timeout 30m

# Archives a release's SQL and fixtures, so that NAME@VERSION keeps giving its numbers.
keep-queries:
	git archive --format=zip -9 -o queries/earlier/$(RELEASE).zip $(RELEASE) ':(glob)queries/*.sql' queries/steps schema/views schema/macros
	git archive --format=zip -9 -o queries/testdata/earlier/$(RELEASE).zip $(RELEASE):queries/testdata '*.txtar' ':!formats'

# Rewrites the generated parts of docs/queries.md and docs/schema.md.
reference-docs: setup
	go test ./cmd/beastdb -count 1 -run TestReferenceDocs -rewrite-docs
