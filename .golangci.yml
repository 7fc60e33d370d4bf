version: "2"

run:
  build-tags: [integration, corpus]
  allow-serial-runners: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Which top-level folder may import which. Each rule denies the whole module
    # and lists the exceptions, so a new folder is closed until it is named here.
    # cmd, benchmarks and tests may import anything.
    depguard:
      rules:
        profiles:
          list-mode: lax
          files: ["${base-path}/profiles/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/mounts
            - github.com/mdcp/mdcp/native
            - github.com/mdcp/mdcp/profiles
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: profiles may import only mounts and native
        proxy:
          list-mode: lax
          files: ["${base-path}/proxy/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/mounts$
            - github.com/mdcp/mdcp/proxy
            - github.com/mdcp/mdcp/sandbox
            - github.com/mdcp/mdcp/tsgen
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: proxy may import only mounts, sandbox and tsgen, and never a concrete mount
        native:
          list-mode: lax
          files: ["${base-path}/native/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/mounts
            - github.com/mdcp/mdcp/native
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: native may import only mounts
        mounts:
          list-mode: lax
          files: ["${base-path}/mounts/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/mounts
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: mounts may import no other top-level folder but internal
        sandbox:
          list-mode: lax
          files: ["${base-path}/sandbox/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/sandbox
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: sandbox may import no other top-level folder but internal
        tsgen:
          list-mode: lax
          files: ["${base-path}/tsgen/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/tsgen
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: tsgen may import no other top-level folder but internal
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!$test"]
          allow:
            - github.com/mdcp/mdcp/internal
            - github.com/mdcp/mdcp/mounts$
          deny:
            - pkg: github.com/mdcp/mdcp
              desc: internal may import only the contracts in mounts
