# `./dev docs` generates client/go/v1 with this. The plugins' versions follow client/go/go.mod.
version: v2
inputs:
  - directory: proto
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12]
    out: client/go
    opt: module=sluice
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2]
    out: client/go
    opt: module=sluice
