version: 2
project_name: pinpoint
builds:
  - main: ./cmd/bot
    binary: bot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README*, CHANGELOG.md, .env.example, docs, examples]
checksum:
  name_template: checksums.txt
