# Envoy 1.35 or later in front of a service, with Sluice transforming the bodies. The pipelines are
# in examples/service/config. docs/envoy.md explains the settings.
static_resources:
  listeners:
    - name: front
      # Use 0.0.0.0 once other machines should reach it.
      address: {socket_address: {address: 127.0.0.1, port_value: 10000}}
      # The largest body in BUFFERED mode, over HTTP/1.
      per_connection_buffer_limit_bytes: 4194304
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: front
                # The same over HTTP/2.
                http2_protocol_options: {initial_stream_window_size: 4194304}
                # How long a client that sent `connection: close` may pause in reading. After the
                # default of 1s, Envoy drops the rest of the response.
                delayed_close_timeout: 30s
                # So that the common other spellings of a path get its route's pipeline.
                normalize_path: true
                merge_slashes: true
                path_with_escaped_slashes_action: REJECT_REQUEST
                http_filters:
                  - name: envoy.filters.http.ext_proc
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                      # Either of these would let bodies through untransformed. Leave them off.
                      failure_mode_allow: false
                      observability_mode: false
                      # For each body in BUFFERED mode. The default is 0.2s.
                      message_timeout: 10s
                      grpc_service:
                        envoy_grpc: {cluster_name: sluice}
                        # Every route's responses are scrubbed, unless the route says otherwise.
                        initial_metadata:
                          - {key: sluice-response, value: scrub}
                      processing_mode:
                        request_header_mode: SEND
                        response_header_mode: SEND
                        response_body_mode: BUFFERED
                        response_trailer_mode: SEND
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                route_config:
                  virtual_hosts:
                    - name: service
                      domains: ["*"]
                      routes:
                        # Requests are checked and reshaped too.
                        - match: {prefix: /orders, case_sensitive: false}
                          route: {cluster: service}
                          typed_per_filter_config:
                            envoy.filters.http.ext_proc:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                              overrides:
                                grpc_initial_metadata:
                                  - {key: sluice-request, value: new-order}
                                  - {key: sluice-param-tenant, value: x-tenant}
                                processing_mode:
                                  request_header_mode: SEND
                                  request_body_mode: BUFFERED
                                  request_trailer_mode: SEND
                                  response_header_mode: SEND
                                  response_body_mode: BUFFERED
                                  response_trailer_mode: SEND
                        # Responses that are too large for Envoy's buffer.
                        - match: {prefix: /exports}
                          route: {cluster: service, timeout: 120s}
                          typed_per_filter_config:
                            envoy.filters.http.ext_proc:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                              overrides:
                                processing_mode:
                                  request_header_mode: SEND
                                  response_header_mode: SEND
                                  response_body_mode: FULL_DUPLEX_STREAMED
                                  response_trailer_mode: SEND
                        # gRPC needs a pipeline that has the messages' type. Sluice refuses a method
                        # that returns another, so give such a method its own route before this one.
                        - match: {prefix: /people.v1.People/}
                          route: {cluster: grpc_service}
                          typed_per_filter_config:
                            envoy.filters.http.ext_proc:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                              overrides:
                                grpc_initial_metadata:
                                  - {key: sluice-response, value: scrub-person}
                        # Sluice never sees this one.
                        - match: {path: /healthz}
                          route: {cluster: service}
                          typed_per_filter_config:
                            envoy.filters.http.ext_proc:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                              disabled: true
                        - match: {prefix: /}
                          route: {cluster: service}

  clusters:
    - name: sluice
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http2_protocol_options:
              # Ends the calls to a Sluice that is frozen. FULL_DUPLEX_STREAMED has no timeout.
              connection_keepalive: {interval: 1s, timeout: 10s}
      load_assignment:
        cluster_name: sluice
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {pipe: {path: /run/sluice/socket}}}
    - name: service
      load_assignment:
        cluster_name: service
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8080}}}
    - name: grpc_service
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
      load_assignment:
        cluster_name: grpc_service
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 9090}}}
