PREFIX ?= /usr/local
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
TOKENIZER := engine/internal/tokenizer
TAGS :=

.DEFAULT_GOAL := build
.PHONY: build demo test install dist setup clean

# Each part keeps its own targets beside its code. They may add to TAGS.
include $(wildcard */*.mk */*/*.mk)

build: setup
	go build -trimpath -tags '$(TAGS)' -ldflags '-s -w -X beastdb/engine/lab/internal/build.Version=$(VERSION)' -o bin/beastdb ./cmd/beastdb

demo: build
	bin/beastdb run quickstart
	bin/beastdb query detection_by_layer.sql

test: setup
	go test -timeout 30m ./...

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/beastdb "$(DESTDIR)$(PREFIX)/bin/beastdb"

dist: build
	@set -e; name=beastdb-$(VERSION)-$$(go env GOOS)-$$(go env GOARCH); \
	rm -rf dist; mkdir -p dist/$$name; \
	cp -R bin/beastdb README.md LICENSE docs dist/$$name; \
	tar -czf dist/$$name.tar.gz -C dist $$name; rm -r dist/$$name; \
	echo dist/$$name.tar.gz

setup: .build/lib/libtemplates.a
	@.ci/require go cc

# One script builds both Rust libraries, and this one last. Go would not notice that it must link again.
.build/lib/libtemplates.a: go.mod $(wildcard $(addprefix $(TOKENIZER)/,build.sh Cargo.lock templates/Cargo.* templates/src/*.rs))
	@.ci/require go cc
	@$(TOKENIZER)/build.sh $(@D)
	@rm -f bin/beastdb

clean:
	rm -rf .build bin dist
