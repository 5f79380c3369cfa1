version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$
          msg: pure code has no clock; time comes in with the snapshot
        - pattern: ^rand\.(N|Int.*|Uint.*|Float.*|NormFloat64|ExpFloat64|Perm|Shuffle)$
          msg: pure code draws from a seeded source
    depguard:
      rules:
        pure:
          list-mode: lax
          files: ["**/engine/**", "**/layers/target/simulated/**", "!$test"]
          allow: [github.com/qualimaster/qualimaster/engine]
          deny:
            - {pkg: os, desc: pure code does no I/O}
            - {pkg: net, desc: pure code does no I/O}
            - {pkg: log, desc: pure code does no I/O}
            - {pkg: syscall, desc: pure code does no I/O}
            - {pkg: sync, desc: pure code has no goroutines}
            - {pkg: golang.org/x/sync, desc: pure code has no goroutines}
            - {pkg: runtime, desc: pure code gives the same result everywhere}
            - {pkg: crypto/rand, desc: pure code gives the same result every time}
            - {pkg: github.com/qualimaster/qualimaster/, desc: pure code imports only the engine}
        layers-meet-in-cmd:
          list-mode: lax
          files: ["**/layers/**", "!**/layers/adaptation/**", "!**/layers/cluster/**", "!**/layers/data/**", "!**/layers/execution/**", "!$test"]
          allow: [github.com/qualimaster/qualimaster/engine]
          deny: &anything-else
            - {pkg: github.com/qualimaster/qualimaster/, desc: "layers meet on the bus and in the SDK's interfaces; cmd wires them"}
        adaptation:
          list-mode: lax
          files: ["**/layers/adaptation/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/engine
            - github.com/qualimaster/qualimaster/layers/adaptation
          deny: *anything-else
        cluster:
          list-mode: lax
          files: ["**/layers/cluster/**", "!**/layers/cluster/clustertest/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/engine
            - github.com/qualimaster/qualimaster/layers/cluster
          deny: *anything-else
        data:
          list-mode: lax
          files: ["**/layers/data/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/engine
            - github.com/qualimaster/qualimaster/layers/data
            - github.com/qualimaster/qualimaster/plugins/sdk
          deny: *anything-else
        execution:
          list-mode: lax
          files: ["**/layers/execution/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/engine
            - github.com/qualimaster/qualimaster/layers/execution
            - github.com/qualimaster/qualimaster/plugins/sdk
          deny: *anything-else
        families-use-the-sdk-alone:
          list-mode: lax
          files: ["**/plugins/**", "!**/plugins/sdk/**", "!**/plugins/host/**", "!**/plugins/internal/**", "!**/plugins/fpga/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/plugins/sdk
            - github.com/qualimaster/qualimaster/plugins/internal/edges
            - github.com/qualimaster/qualimaster/plugins/internal/eventtime
            - github.com/qualimaster/qualimaster/plugins/internal/pairwise
            - github.com/qualimaster/qualimaster/plugins/internal/stepped
            - github.com/qualimaster/qualimaster/plugins/internal/terms
          deny:
            - {pkg: github.com/qualimaster/qualimaster/, desc: a shipped family is written like anyone else's}
        the-bridge-adds-to-a-family:
          list-mode: lax
          files: ["**/plugins/fpga/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/plugins/sdk
            - github.com/qualimaster/qualimaster/plugins/correlation
            - github.com/qualimaster/qualimaster/plugins/fpga
          deny:
            - {pkg: github.com/qualimaster/qualimaster/, desc: the bridge is written against the SDK and its family}
        plugin-machinery:
          list-mode: lax
          files: ["**/plugins/sdk/**", "**/plugins/host/**", "**/plugins/internal/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/engine
            - github.com/qualimaster/qualimaster/plugins/sdk
            - github.com/qualimaster/qualimaster/plugins/internal
          deny:
            - {pkg: github.com/qualimaster/qualimaster/, desc: the SDK and the plugin host know no family and no layer}
        bindings:
          list-mode: lax
          files: ["**/bindings/**", "!$test"]
          allow:
            - github.com/qualimaster/qualimaster/engine
            - github.com/qualimaster/qualimaster/bindings
          deny:
            - {pkg: github.com/qualimaster/qualimaster/, desc: the bindings know only the engine}
        nats:
          files:
            - "!**/layers/bus/**"
            - "!**/layers/cluster/{jet,line,vault,clustertest}/**"
            - "!**/layers/data/{nats,store,feed}/**"
            - "!**/test/{bench,wide}/**"
            - "!$test"
          deny: [{pkg: github.com/nats-io, desc: "only the bus, the cluster's lines and vault, and the data layer speak NATS"}]
        zookeeper:
          files: ["!**/layers/cluster/keeper/**"]
          deny: [{pkg: github.com/go-zookeeper, desc: only layers/cluster/keeper speaks to ZooKeeper}]
        kafka:
          files: ["!**/layers/data/kafka/**", "!**/test/wide/**", "!$test"]
          deny: [{pkg: github.com/twmb/franz-go, desc: only layers/data/kafka speaks Kafka}]
        plot:
          files: ["!**/cmd/internal/chart/**"]
          deny: [{pkg: gonum.org/v1/plot, desc: only cmd/internal/chart draws}]
        qmd-draws-no-charts:
          files: ["!**/cmd/qmctl/**", "!**/cmd/internal/control/**", "!$test"]
          deny:
            - {pkg: github.com/qualimaster/qualimaster/cmd/internal/chart, desc: "only cmd/internal/control draws, as the fonts would add megabytes to qmd"}
            - {pkg: github.com/qualimaster/qualimaster/cmd/internal/control, desc: only qmctl has its commands}
        viper:
          files: ["!**/cmd/internal/settings/**"]
          deny: [{pkg: github.com/spf13/viper, desc: only cmd/internal/settings reads host settings}]
        lua:
          files: ["!**/bindings/{dialect,module}/**"]
          deny: [{pkg: github.com/yuin/gopher-lua, desc: only the dialect and the qm module run Lua}]
        go-plugin:
          files: ["!**/plugins/sdk/**", "!**/plugins/host/**", "!**/plugins/internal/wire/**"]
          deny: [{pkg: github.com/hashicorp/go-plugin, desc: only the SDK and the plugin host speak go-plugin}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(engine|layers/target/simulated)/

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/qualimaster/qualimaster]
