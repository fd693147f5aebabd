# CONTRIBUTING.md says when to use which.

ARCH ?= $(shell go env GOARCH)
IMAGE ?= slackwater:$(shell sed -n 's/^appVersion: //p' charts/slackwater/Chart.yaml)

.PHONY: test bench verify format generate lint generated race race-short image dist test-release

test:
	go test -timeout 45m ./...

# The large-cluster benchmarks, or those that BENCH matches, such as Fleet/rolling/70. With -p 1, none takes cores from another.
BENCH ?= ^Benchmark(Fleet|Crowd|Snapshot|NoticeAtScale)$$
# BenchmarkSnapshot compares with a build of this commit.
EARLIER ?= 8c1dfe2
bench: bin/slackwater-$(EARLIER)
	SLACKWATER_BENCH_EARLIER="$(CURDIR)/$<" go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./bench ./bench/spot ./internal/sim/scheduler

bin/slackwater-$(EARLIER):
	source=$$(mktemp -d) && git archive $(EARLIER) | tar -x -C "$$source" && go build -C "$$source" -o "$(CURDIR)/$@" ./cmd/slackwater && rm -r "$$source"

verify: lint generated race

format:
	golangci-lint fmt

generate:
	go generate ./...
	go test ./test/docs -short -update
	go test ./test/compat -update

# This checks the format and the direction of imports too.
lint:
	golangci-lint run --build-tags release,pins ./...
	cd test/lab/karpenter && golangci-lint run

# Generating again must change nothing, whether or not the work is committed.
generated:
	@state() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum 2>/dev/null; }; \
	before=$$(state) && $(MAKE) generate && [ "$$before" = "$$(state)" ] || \
		{ echo "Generated files were out of date, or generating failed: see git diff." >&2; exit 1; }

# The program that the tests start gets the detector too, which doubles the memory that one of them limits.
race:
	go build -race -o bin/slackwater-race ./cmd/slackwater
	SLACKWATER_BIN="$(CURDIR)/bin/slackwater-race" go test -race -timeout 60m -skip TestAgentAndRights/the_agent_is_small/memory ./...

# The detector makes Go compile every dependency again. To keep that quick, other modules are neither instrumented
# nor optimised. The standard library is instrumented, or the detector would not see its atomic operations.
race-short:
	go test -race -short -gcflags='all=-race=false -N -l -dwarf=false' -gcflags=std= -gcflags=./...= ./internal/drain ./internal/controller

image:
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -buildvcs=true -ldflags '-s -w' -o dist/image/slackwater ./cmd/slackwater
	go run ./release/image -binary dist/image/slackwater -arch $(ARCH) -tag $(IMAGE) -out dist/image.tar

dist:
	goreleaser release --snapshot --clean

# This tries what dist and image have left in dist/.
test-release:
	go test -tags release -count 1 -timeout 30m ./test/release
