version: "2"

run:
  build-tags: [mount, namespaces] # tests that need root

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      # Who may import whom. Tests may import anything. Every package needs a strict
      # rule: cmd/vowq/imports_test.go fails for one that has none.
      rules:
        library:
          list-mode: strict
          files: ["${base-path}/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/apiclient$
            - github.com/vowq/vowq/internal/wire$
        apiclient:
          list-mode: strict
          files: ["**/internal/apiclient/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/internal/wire/compact$
        compact:
          list-mode: strict
          files: ["**/internal/wire/compact/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/wire$
        once-and-outbox:
          list-mode: strict
          files: ["**/once/*.go", "**/outbox/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq$
            - github.com/vowq/vowq/internal/sqldb$
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/once/internal/record$
        once-record:
          list-mode: strict
          files: ["**/once/internal/record/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/sqldb$
        pgx-adapters: # the only library packages that link a driver
          list-mode: strict
          files: ["**/once/pgxonce/*.go", "**/outbox/pgxoutbox/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq$
            - github.com/vowq/vowq/internal/sqldb$
            - github.com/vowq/vowq/once$
            - github.com/vowq/vowq/once/internal/record$
            - github.com/vowq/vowq/outbox$
            - github.com/jackc/pgx/v5
        vowqtest:
          list-mode: strict
          files: ["**/vowqtest/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/server$
            - github.com/vowq/vowq/internal/wire$
        leaves:
          list-mode: strict
          files: ["**/internal/{jsonscan,measure,settings,sqldb,auth,budget,console}/*.go", "!$test"]
          allow:
            - $gostd
        above-settings:
          list-mode: strict
          files: ["**/internal/queue/*.go", "**/internal/settings/generate/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/measure$
            - github.com/vowq/vowq/internal/settings$
        wire:
          list-mode: strict
          files: ["**/internal/wire/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/jsonscan$
            - github.com/vowq/vowq/internal/settings$
        textfile:
          list-mode: strict
          files: ["**/internal/textfile/*.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/text
        vfs:
          list-mode: strict
          files: ["**/internal/vfs/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/gofrs/flock
            - golang.org/x/sys
        poll:
          list-mode: strict
          files: ["**/internal/poll/*.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sys
        layout:
          list-mode: strict
          files: ["**/internal/store/layout/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/vfs$
        backup:
          list-mode: strict
          files: ["**/internal/backup/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/repair$
            - github.com/vowq/vowq/internal/store$
            - github.com/vowq/vowq/internal/store/layout$
            - github.com/vowq/vowq/internal/vfs$
        store:
          list-mode: strict
          files: ["**/internal/store/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/store/layout$
            - github.com/vowq/vowq/internal/vfs$
        cron:
          list-mode: strict
          files: ["**/internal/cron/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/settings$
            - github.com/netresearch/go-cron$
        services:
          list-mode: strict
          files: ["**/internal/service/schedule/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/cron$
            - github.com/vowq/vowq/internal/queue$
        push-service:
          list-mode: strict
          files: ["**/internal/service/push/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/settings$
        task-service:
          list-mode: strict
          files: ["**/internal/service/task/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/filter$
            - github.com/vowq/vowq/internal/queue$
        filter:
          list-mode: strict
          files: ["**/internal/filter/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/queue$
        history:
          list-mode: strict
          files: ["**/internal/history/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/store/layout$
            - github.com/vowq/vowq/internal/vfs$
        diagnosis:
          list-mode: strict
          files: ["**/internal/diagnosis/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/measure$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/wire$
        signing:
          list-mode: strict
          files: ["**/internal/signing/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/hashicorp/golang-lru/v2
        broker:
          list-mode: strict
          files: ["**/internal/broker/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/diagnosis$
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/internal/signing$
            - github.com/vowq/vowq/internal/measure$
            - github.com/vowq/vowq/internal/cron$
            - github.com/hashicorp/golang-lru/v2
            - github.com/vowq/vowq/internal/filter$
            - github.com/vowq/vowq/internal/history$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/store$
        repair:
          list-mode: strict
          files: ["**/internal/repair/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/history$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/store/layout$
            - github.com/vowq/vowq/internal/vfs$
        transport:
          list-mode: strict
          files: ["**/internal/cluster/transport/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/store$
            - go.etcd.io/raft/v3/raftpb$
            - google.golang.org/protobuf
        membership:
          list-mode: strict
          files: ["**/internal/cluster/membership/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/store$
            - go.etcd.io/raft/v3/raftpb$
        cluster:
          list-mode: strict
          files: ["**/internal/cluster/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/cluster/membership$
            - github.com/vowq/vowq/internal/cluster/transport$
            - github.com/vowq/vowq/internal/store$
            - go.etcd.io/raft/v3
            - google.golang.org/protobuf
        api-front:
          list-mode: strict
          files: ["**/internal/front/api/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/declare$
            - github.com/vowq/vowq/internal/filter$
            - github.com/vowq/vowq/internal/cron$
            - github.com/vowq/vowq/internal/textfile$
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/internal/wire/compact$
        aws-front:
          list-mode: strict
          files: ["**/internal/front/aws/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/jsonscan$
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/front/aws/query$
            - github.com/vowq/vowq/internal/front/aws/sigv4$
            - github.com/vowq/vowq/internal/queue$
            - github.com/google/uuid
        aws-protocols:
          list-mode: strict
          files: ["**/internal/front/aws/{query,sigv4}/*.go", "!$test"]
          allow:
            - $gostd
        awstest:
          list-mode: strict
          files: ["**/internal/front/aws/awstest/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/front/aws$
        sqs-front:
          list-mode: strict
          files: ["**/internal/front/sqs/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/front/aws$
            - github.com/vowq/vowq/internal/queue$
            - github.com/hashicorp/golang-lru/v2
        sns-front:
          list-mode: strict
          files: ["**/internal/front/sns/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/filter$
            - github.com/vowq/vowq/internal/front/aws$
            - github.com/vowq/vowq/internal/settings$
            - github.com/vowq/vowq/internal/queue$
        nsq-front:
          list-mode: strict
          files: ["**/internal/front/nsq/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/budget$
            - github.com/vowq/vowq/internal/nsqmap$
            - github.com/vowq/vowq/internal/poll$
            - github.com/klauspost/compress
        pure-rules:
          list-mode: lax
          files: ["**/internal/queue/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the rules have no I/O}
            - {pkg: net, desc: the rules have no I/O}
            - {pkg: sync, desc: the rules have no goroutine or lock}
        nsqmap:
          list-mode: strict
          files: ["**/internal/nsqmap/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/queue$
        nsqimport:
          list-mode: strict
          files: ["**/internal/nsqimport/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/nsqmap$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/store$
            - github.com/vowq/vowq/internal/textfile$
            - github.com/gofrs/flock
        sqsimport:
          list-mode: strict
          files: ["**/internal/sqsimport/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/jsonscan$
            - github.com/vowq/vowq/internal/textfile$
            - github.com/vowq/vowq/internal/wire$
        declare:
          list-mode: strict
          files: ["**/internal/declare/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/settings$
        config:
          list-mode: strict
          files: ["**/internal/config/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/cron$
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/declare$
            - github.com/vowq/vowq/internal/settings$
            - github.com/vowq/vowq/internal/textfile$
            - github.com/pelletier/go-toml/v2
            - github.com/spf13/pflag
        metrics:
          list-mode: strict
          files: ["**/internal/metrics/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/internal/measure$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/settings$
            - github.com/vowq/vowq/internal/store$
            - github.com/prometheus/common/expfmt$
            - github.com/prometheus/client_golang
        server: # the only package outside front/ that imports a front
          list-mode: strict
          files: ["**/internal/server/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/service/
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/backup$
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/budget$
            - github.com/vowq/vowq/internal/cluster$
            - github.com/vowq/vowq/internal/console$
            - github.com/vowq/vowq/internal/declare$
            - github.com/vowq/vowq/internal/front/api$
            - github.com/vowq/vowq/internal/front/aws$
            - github.com/vowq/vowq/internal/front/nsq$
            - github.com/vowq/vowq/internal/front/sns$
            - github.com/vowq/vowq/internal/front/sqs$
            - github.com/vowq/vowq/internal/metrics$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/store$
            - github.com/vowq/vowq/internal/textfile$
            - github.com/vowq/vowq/internal/wire$
        commands: # reach a broker or its directory only through server, repair, backup or nsqimport
          list-mode: strict
          files: ["**/internal/cli/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq$
            - github.com/vowq/vowq/internal/apiclient$
            - github.com/vowq/vowq/internal/auth$
            - github.com/vowq/vowq/internal/backup$
            - github.com/vowq/vowq/internal/config$
            - github.com/vowq/vowq/internal/nsqimport$
            - github.com/vowq/vowq/internal/repair$
            - github.com/vowq/vowq/internal/server$
            - github.com/vowq/vowq/internal/settings$
            - github.com/vowq/vowq/internal/sqsimport$
            - github.com/vowq/vowq/internal/textfile$
            - github.com/vowq/vowq/internal/vfs$
            - github.com/vowq/vowq/internal/wire$
            - github.com/vowq/vowq/outbox$
            - github.com/dustin/go-humanize
            - github.com/go-sql-driver/mysql
            - github.com/jackc/pgx/v5
            - github.com/pelletier/go-toml/v2
            - github.com/schollz/progressbar/v3
            - github.com/spf13/cobra
            - github.com/spf13/pflag
            - golang.org/x/sys/unix
            - golang.org/x/term
            - modernc.org/sqlite
        binary:
          list-mode: strict
          files: ["**/cmd/vowq/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/cli$
        shop:
          list-mode: strict
          files: ["**/examples/shop/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq$
            - github.com/vowq/vowq/internal/cli$
            - github.com/vowq/vowq/once$
            - github.com/vowq/vowq/outbox$
            - github.com/spf13/pflag
            - golang.org/x/sync
            - modernc.org/sqlite
        bench:
          list-mode: strict
          files: ["**/bench/*.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sync
            - golang.org/x/sys
        brokertest:
          list-mode: strict
          files: ["**/internal/broker/brokertest/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/store$
            - github.com/vowq/vowq/internal/vfs$
        formatsample:
          list-mode: strict
          files: ["**/internal/formatsample/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/filter$
            - github.com/vowq/vowq/internal/queue$
            - github.com/vowq/vowq/internal/service/task$
            - github.com/vowq/vowq/internal/store$
        scheduletest:
          list-mode: strict
          files: ["**/internal/service/schedule/scheduletest/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq/internal/broker$
            - github.com/vowq/vowq/internal/queue$
        sqlsuite:
          list-mode: strict
          files: ["**/internal/sqlsuite/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/vowq/vowq$
            - github.com/vowq/vowq/once$
            - github.com/vowq/vowq/outbox$
            - github.com/vowq/vowq/vowqtest$
            - modernc.org/sqlite
        simulation:
          list-mode: strict
          files: ["**/internal/simulation/*.go", "!$test"]
          allow:
            - $gostd
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
