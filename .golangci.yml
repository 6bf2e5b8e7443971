version: "2"
linters:
  enable:
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - misspell
    - modernize
    - revive
    - unconvert
    - unparam
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
