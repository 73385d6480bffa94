# Scrubs what the pods labelled `app: shop` answer on port 8080. It needs an Istio whose proxy is
# Envoy 1.35 or later, and Sluice in each pod as in kubernetes.yaml, with a pipeline `scrub`.
#
# Istio skips a patch that matches nothing, and then nothing is scrubbed. So the Service must name
# the port's protocol as `http`, `http2` or `grpc`. Try a request after every change or upgrade.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: shop-sluice
spec:
  workloadSelector:
    labels: {app: shop}
  configPatches:
    - applyTo: CLUSTER
      match: {context: SIDECAR_INBOUND}
      patch:
        operation: ADD
        value:
          name: sluice
          type: STATIC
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
                  - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50051}}}
    - applyTo: HTTP_FILTER
      match:
        context: SIDECAR_INBOUND
        listener:
          portNumber: 8080
          filterChain:
            filter:
              name: envoy.filters.network.http_connection_manager
              subFilter: {name: envoy.filters.http.router}
      patch:
        operation: INSERT_BEFORE
        value:
          name: envoy.filters.http.ext_proc
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
            # Either of these would let bodies through untransformed. Leave them off.
            failure_mode_allow: false
            observability_mode: false
            message_timeout: 10s
            grpc_service:
              envoy_grpc: {cluster_name: sluice}
              initial_metadata:
                - {key: sluice-response, value: scrub}
            processing_mode:
              request_header_mode: SEND
              response_header_mode: SEND
              response_body_mode: BUFFERED
              response_trailer_mode: SEND
