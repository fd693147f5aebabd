version: 2
project_name: slackwater

builds:
  - main: ./cmd/slackwater
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # The go command stamps the tag in as the version, as it does for go install.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [LICENSE, README.md, docs, examples]

checksum:
  name_template: checksums.txt

krews:
  - short_description: Predict and carry out safe node drains
    description: |
      Tells what a node drain, a lost zone or a new workload will do before it
      happens, by running the Kubernetes scheduler on a copy of the cluster.
      Then drains in priority order, and waits for replacements to be Ready.
    caveats: |
      Start with: kubectl slackwater plan drain NODE --ignore-daemonsets
    homepage: https://github.com/slackwater-dev/slackwater
    # The manifest is left in dist/krew, for a pull request to an index.
    skip_upload: true

release:
  github: {owner: slackwater-dev, name: slackwater}
  draft: true
