# Built by .ci/dist, which can narrow the targets line to one platform.
version: 2
project_name: mdcp

before:
  hooks:
    - .ci/notices bin/THIRD_PARTY_NOTICES.txt

builds:
  - main: ./cmd/mdcp
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.stamped=v{{ .Version }}"]

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*
      - src: bin/THIRD_PARTY_NOTICES.txt
        strip_parent: true

checksum:
  name_template: checksums.txt

# The commit comes from .ci/dist: GoReleaser reads none in a repository that has no remote.
snapshot:
  version_template: '{{ incpatch .Version }}-snapshot.g{{ envOrDefault "MDCP_COMMIT" .ShortCommit }}'

changelog:
  disable: true

release:
  disable: true
