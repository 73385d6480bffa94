version: v2
inputs:
  - directory: ..
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: pb
    opt: [paths=source_relative, Morders.proto=caller/pb]
