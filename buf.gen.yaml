# `buf generate` writes a Go client into build/go. Change the plugins for another language.
version: v2
inputs:
  - directory: proto
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: example.com/your/module/gen
plugins:
  - local: protoc-gen-go
    out: build/go
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: build/go
    opt: paths=source_relative
