PREFIX ?= /usr/local
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
TOKENIZERS := .build/lib/libtokenizers.a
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

setup:
	@.ci/require go cc
	@test -f $(TOKENIZERS) || engine/internal/tokenizer/build.sh $(dir $(TOKENIZERS))

clean:
	rm -rf .build bin dist
