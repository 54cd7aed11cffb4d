version: "2"

run:
  build-tags: [vm]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Who may import whom; docs/architecture.md gives the reasons.
    depguard:
      rules:
        rhythm:
          files: ["**/rhythm/*.go", "!$test"]
          allow: [$gostd]
        capture:
          files: ["**/capture/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sys, keyrhythm/rhythm]
        detector:
          files: ["**/detector/*.go", "!$test"]
          allow: [$gostd, keyrhythm/rhythm, keyrhythm/detector]
        policy:
          files: ["**/policy/*.go", "!$test"]
          allow: [$gostd, keyrhythm/rhythm, keyrhythm/detector]
        account:
          files: ["**/account/*.go", "!$test"]
          allow: [$gostd, keyrhythm/policy]
        profile:
          files: ["**/profile/*.go", "!$test"]
          allow: [$gostd, go.etcd.io/bbolt, golang.org/x, keyrhythm/rhythm, keyrhythm/policy, keyrhythm/account]
        pam:
          files: ["**/pam/*.go", "!$test"]
          allow: [$gostd, C$, keyrhythm/internal/wire]
        evaluate:
          files: ["**/evaluate/*.go", "!$test"]
          deny:
            - { pkg: keyrhythm/capture, desc: evaluate runs on data files alone }
            - { pkg: keyrhythm/profile, desc: evaluate runs on data files alone }
            - { pkg: keyrhythm/daemon, desc: evaluate runs on data files alone }
        daemon:
          files: ["**/daemon/**", "**/cmd/keyrhythmd/*.go", "!$test"]
          deny:
            - { pkg: keyrhythm/evaluate, desc: the daemon links as little as it can }
            - { pkg: keyrhythm/doctor, desc: the daemon links as little as it can }
            - { pkg: keyrhythm/train, desc: the daemon links as little as it can }
            - { pkg: keyrhythm/ssh, desc: the daemon links as little as it can }
            - { pkg: keyrhythm/cli, desc: the daemon links as little as it can }
            - { pkg: keyrhythm/rhythm/simulate, desc: the daemon links as little as it can }
            - { pkg: github.com/spf13, desc: the daemon links as little as it can }
            - { pkg: net/http, desc: the daemon has no network }
        internal:
          files: ["**/internal/**", "!$test"]
          allow: [$gostd, C$, github.com/pelletier, golang.org/x, keyrhythm/internal, keyrhythm/rhythm$, keyrhythm/detector, keyrhythm/policy, keyrhythm/account]
  exclusions:
    # Close on a read-only file, printing to a terminal and the like.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
