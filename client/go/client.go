package sluice

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	sluicev1 "sluice/v1"
)

// A Client is a connection to one server. It is safe for concurrent use, and reconnects by itself.
type Client struct {
	conn           *grpc.ClientConn
	ownsConn       bool
	service        sluicev1.TransformServiceClient
	callOptions    []grpc.CallOption
	connectTimeout time.Duration
	logger         *slog.Logger
}

// An Option configures a [Client].
type Option func(*clientConfig)

type clientConfig struct {
	address        string
	token          string
	tls            *tls.Config
	dialOptions    []grpc.DialOption
	conn           *grpc.ClientConn
	connectTimeout time.Duration
	logger         *slog.Logger
}

// WithAddress names the server, as host:port or unix:PATH. The default is $SLUICE_ADDRESS, or else
// 127.0.0.1:50051.
func WithAddress(address string) Option {
	return func(c *clientConfig) { c.address = address }
}

// WithToken sends a bearer token with every call.
func WithToken(token string) Option {
	return func(c *clientConfig) { c.token = strings.TrimSpace(token) }
}

// WithTLS connects with TLS. A nil config trusts the system's authorities.
func WithTLS(config *tls.Config) Option {
	return func(c *clientConfig) { c.tls = cmp.Or(config, &tls.Config{}) }
}

// WithDialOptions adds to the client's own dial options, and overrides them. Use it for
// interceptors and stats handlers.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(c *clientConfig) { c.dialOptions = append(c.dialOptions, options...) }
}

// WithConn uses a connection that you made, and that you close. It can't be combined with
// [WithAddress], [WithTLS] or [WithDialOptions].
func WithConn(conn *grpc.ClientConn) Option {
	return func(c *clientConfig) { c.conn = conn }
}

// WithConnectTimeout says how long a call waits for a server that is starting. The default is two
// seconds.
func WithConnectTimeout(timeout time.Duration) Option {
	return func(c *clientConfig) { c.connectTimeout = timeout }
}

// WithLogger says where the pipelines' warnings go. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(c *clientConfig) { c.logger = logger }
}

// NewClient returns a client. It connects at the first call.
func NewClient(options ...Option) (*Client, error) {
	config := clientConfig{connectTimeout: 2 * time.Second}
	for _, option := range options {
		option(&config)
	}
	conn, err := config.connection()
	if err != nil {
		return nil, fmt.Errorf("sluice: %w", err)
	}
	callOptions := []grpc.CallOption{
		// One record may be as large as the server allows.
		grpc.MaxCallRecvMsgSize(math.MaxInt32),
		// gRPC repeats a call that never reached the server, and keeps at most this much of it for that.
		grpc.MaxRetryRPCBufferSize(1 << 20),
	}
	if config.token != "" {
		callOptions = append(callOptions, grpc.PerRPCCredentials(bearer(config.token)))
	}
	return &Client{
		conn:           conn,
		ownsConn:       config.conn == nil,
		service:        sluicev1.NewTransformServiceClient(conn),
		callOptions:    callOptions,
		connectTimeout: config.connectTimeout,
		logger:         config.logger,
	}, nil
}

func (c *clientConfig) connection() (*grpc.ClientConn, error) {
	if c.conn != nil {
		if c.address != "" || c.tls != nil || len(c.dialOptions) > 0 {
			return nil, errors.New("WithAddress, WithTLS and WithDialOptions don't apply to the connection of WithConn")
		}
		return c.conn, nil
	}
	security := insecure.NewCredentials()
	if c.tls != nil {
		security = credentials.NewTLS(c.tls)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security),
		// A sidecar is never behind the proxy that the service uses for the outside.
		grpc.WithNoProxy(),
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay:  100 * time.Millisecond,
				Multiplier: backoff.DefaultConfig.Multiplier,
				Jitter:     backoff.DefaultConfig.Jitter,
				MaxDelay:   500 * time.Millisecond,
			},
			MinConnectTimeout: 20 * time.Second,
		}),
		// Or gRPC reads many megabytes ahead of a slow consumer.
		grpc.WithStaticStreamWindowSize(1 << 20),
		grpc.WithStaticConnWindowSize(16 << 20),
		grpc.WithWriteBufferSize(batchBytes),
		grpc.WithReadBufferSize(batchBytes),
	}
	address := cmp.Or(c.address, os.Getenv("SLUICE_ADDRESS"), "127.0.0.1:50051")
	return grpc.NewClient(address, append(options, c.dialOptions...)...)
}

// Close ends the client's calls, and its connection. With [WithConn] it does nothing.
func (c *Client) Close() error {
	if !c.ownsConn {
		return nil
	}
	return c.conn.Close()
}

// Check returns a pipeline's problems, or else its plan. A wrong pipeline is not an error here.
func (c *Client) Check(ctx context.Context, pipeline Pipeline, options ...CallOption) (*sluicev1.CheckResponse, error) {
	call := newCall(pipeline, options)
	job, _, err := call.job(call.inputs(Input{}))
	if err != nil {
		return nil, err
	}
	return unary(ctx, c, c.service.Check, &sluicev1.CheckRequest{Job: job})
}

// ListPipelines returns the pipelines and tables that the server has loaded.
func (c *Client) ListPipelines(ctx context.Context) (*sluicev1.ListPipelinesResponse, error) {
	return unary(ctx, c, c.service.ListPipelines, &sluicev1.ListPipelinesRequest{})
}

func unary[Request, Response any](
	ctx context.Context,
	c *Client,
	method func(context.Context, *Request, ...grpc.CallOption) (*Response, error),
	request *Request,
) (*Response, error) {
	response, err := method(ctx, request, c.callOptions...)
	if status.Code(err) == codes.Unavailable {
		// No unary call changes anything on the server, so it is safe to try again.
		c.waitForServer(ctx)
		response, err = method(ctx, request, c.callOptions...)
	}
	if err != nil {
		return nil, fromGRPC(err)
	}
	return response, nil
}

// waitForServer waits a little for a connection. If none comes, the next call says why.
func (c *Client) waitForServer(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.connectTimeout)
	defer cancel()
	for {
		state := c.conn.GetState()
		if state == connectivity.Ready || state == connectivity.Shutdown {
			return
		}
		c.conn.Connect()
		if !c.conn.WaitForStateChange(ctx, state) {
			return
		}
	}
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// A sidecar's socket has no TLS.
func (bearer) RequireTransportSecurity() bool { return false }
