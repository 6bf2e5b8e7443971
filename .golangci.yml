version: "2"
linters:
  enable:
    - depguard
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
    # Imports point one way: topology <- algos <- sim <- scenarios <- cmd.
    depguard:
      rules:
        topology:
          files: ["${config-path}/topology/**", "!$test"]
          deny: [{pkg: github.com/fabricsim/fabricsim/algos}, {pkg: github.com/fabricsim/fabricsim/sim}, {pkg: github.com/fabricsim/fabricsim/scenarios}, {pkg: github.com/fabricsim/fabricsim/cmd}]
        algos:
          files: ["${config-path}/algos/**", "!$test"]
          deny: [{pkg: github.com/fabricsim/fabricsim/sim}, {pkg: github.com/fabricsim/fabricsim/scenarios}, {pkg: github.com/fabricsim/fabricsim/cmd}]
        sim:
          files: ["${config-path}/sim/**", "!$test"]
          deny: [{pkg: github.com/fabricsim/fabricsim/scenarios}, {pkg: github.com/fabricsim/fabricsim/cmd}]
        scenarios:
          files: ["${config-path}/scenarios/**", "!$test"]
          deny: [{pkg: github.com/fabricsim/fabricsim/cmd}]
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Between internal packages, a name that explains itself needs no comment.
      - {path: /internal/, linters: [revive], text: should have comment}
formatters:
  enable:
    - gofmt
