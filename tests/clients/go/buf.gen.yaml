version: v2
inputs:
  - directory: ../../../examples/invoices
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: shop
    opt: [paths=source_relative, Mshop.proto=service/shop]
