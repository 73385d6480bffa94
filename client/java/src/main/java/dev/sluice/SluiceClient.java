package dev.sluice;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.v1.CheckRequest;
import dev.sluice.v1.CheckResponse;
import dev.sluice.v1.ListPipelinesRequest;
import dev.sluice.v1.ListPipelinesResponse;
import dev.sluice.v1.TransformServiceGrpc;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptor;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A connection to one server. It is thread-safe and reconnects by itself, so a service needs one.
 *
 * <pre>{@code
 * try (SluiceClient client = SluiceClient.create()) {
 *   SluiceJob<Invoice> job = SluiceJob.named("invoices").results(Invoice.class).build();
 *   List<Invoice> invoices = client.transform(job, Input.of(orders)).records();
 * }
 * }</pre>
 *
 * <p>A call fails with a {@link SluiceException}. It follows the deadline and the cancellation of
 * the current gRPC context. Interrupting a blocking call cancels it, and so does cancelling the
 * future that an asynchronous one returned.
 */
public final class SluiceClient implements AutoCloseable {
  /** Its threads may block in a source, which rules out the common pool. */
  private static final Executor SHARED_EXECUTOR =
      Executors.newCachedThreadPool(
          work -> {
            Thread thread = new Thread(work, "sluice-client");
            thread.setDaemon(true);
            return thread;
          });

  private final Connection connection;

  /** Null if the channel is the caller's. */
  private final ManagedChannel ownChannel;

  private SluiceClient(Connection connection, ManagedChannel ownChannel) {
    this.connection = connection;
    this.ownChannel = ownChannel;
  }

  /** Returns a client of the server at $SLUICE_ADDRESS, or else at 127.0.0.1:50051. */
  public static SluiceClient create() {
    return builder().build();
  }

  /** Returns a builder, for any other settings. */
  public static Builder builder() {
    return new Builder();
  }

  /** Runs one data set, and returns all its results. */
  public <T> Result<T> transform(SluiceJob<T> job, Input input) {
    List<T> records = new ArrayList<>();
    Receiver receiver = Receiver.decoding(job, connection.json(), records::add);
    new SingleCall(connection, job, input, receiver).run();
    return new Result<>(records, receiver.summary());
  }

  /** Like {@link #transform}, and holds no thread while it waits for the server. */
  public <T> CompletableFuture<Result<T>> transformAsync(SluiceJob<T> job, Input input) {
    List<T> records = new ArrayList<>();
    Receiver receiver = Receiver.decoding(job, connection.json(), records::add);
    return new SingleCall(connection, job, input, receiver)
        .runAsync(() -> new Result<>(records, receiver.summary()));
  }

  /**
   * Runs one data set of any size, and writes its results as JSON Lines, without parsing them, or
   * as CSV if the job asks for {@link RecordType#csv}. What it wrote is complete only if it
   * returns. It neither flushes nor closes {@code out}.
   */
  public Summary transformTo(SluiceJob<?> job, Input input, OutputStream out) throws IOException {
    if (job.resultType().descriptor() != null) {
      throw new IllegalArgumentException(
          "transformTo writes JSON; for serialized messages, use RecordType.serialized");
    }
    Receiver receiver =
        new Receiver(
            job,
            connection.json(),
            batch -> {
              try {
                (batch.hasCsv() ? batch.getCsv() : batch.getJson()).writeTo(out);
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
    try {
      new SingleCall(connection, job, input, receiver).run();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    return receiver.summary();
  }

  /** Runs one data set of any size, and reads the input only as fast as you take the results. */
  public <T> ResultStream<T> stream(SluiceJob<T> job, Input input) {
    return new ResultStream<>(connection, job, input);
  }

  /** Like {@link #stream}, but hands each result to a handler, on the client's executor. */
  public <T> CompletableFuture<Summary> streamAsync(
      SluiceJob<T> job, Input input, Consumer<? super T> handler) {
    Receiver receiver = Receiver.decoding(job, connection.json(), handler);
    return new SingleCall(connection, job, input, receiver).runAsync(receiver::summary);
  }

  /** Returns a session, which lasts until it is closed or the current gRPC context ends. */
  public <T> Session<T> open(SluiceJob<T> job) {
    return open(job, null);
  }

  /**
   * Likewise, with a first data set that goes on from what {@link Session#send} saved. Only null
   * starts afresh: an empty state is refused, as one that was cut short.
   */
  public <T> Session<T> open(SluiceJob<T> job, byte[] state) {
    return new Session<>(connection, job, state);
  }

  /** Returns a job's problems, or else its plan. A wrong pipeline is not an exception here. */
  public CheckResponse check(SluiceJob<?> job) {
    return Connection.await(startCheck(job));
  }

  /** See {@link #check}. */
  public CompletableFuture<CheckResponse> checkAsync(SluiceJob<?> job) {
    return Futures.ofCall(startCheck(job));
  }

  /** Returns the pipelines and tables that the server has loaded. */
  public ListPipelinesResponse listPipelines() {
    return Connection.await(startList());
  }

  /** See {@link #listPipelines}. */
  public CompletableFuture<ListPipelinesResponse> listPipelinesAsync() {
    return Futures.ofCall(startList());
  }

  private CompletableFuture<CheckResponse> startCheck(SluiceJob<?> job) {
    CheckRequest.Builder request = CheckRequest.newBuilder();
    try (DataSet tables = new DataSet(job.tables(), Input.of(List.of()))) {
      request.setJob(job.toProto(tables.findTypes(job, false), connection.json()));
    }
    return connection.call(
        TransformServiceGrpc.getCheckMethod(), request.build(), job.headers(), job.deadline());
  }

  private CompletableFuture<ListPipelinesResponse> startList() {
    return connection.call(
        TransformServiceGrpc.getListPipelinesMethod(),
        ListPipelinesRequest.getDefaultInstance(),
        new Metadata(),
        null);
  }

  /** Gives calls a second to end, and then cancels them. A channel of your own is left open. */
  @Override
  public void close() {
    if (ownChannel == null) {
      return;
    }
    try {
      ownChannel.shutdown().awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      ownChannel.shutdownNow();
    }
  }

  /** Builds a {@link SluiceClient}. */
  public static final class Builder {
    private final List<ClientInterceptor> interceptors = new ArrayList<>();
    private final List<Consumer<ManagedChannelBuilder<?>>> channelSettings = new ArrayList<>();
    private final Metadata authorization = new Metadata();
    private String address;
    private ChannelCredentials credentials;
    private ManagedChannel channel;
    private Duration connectTimeout = Duration.ofSeconds(2);
    private ObjectMapper mapper;
    private Executor executor = SHARED_EXECUTOR;

    private Builder() {}

    /** As host:port or unix:PATH. The default is $SLUICE_ADDRESS, or else 127.0.0.1:50051. */
    public Builder address(String address) {
      this.address = Objects.requireNonNull(address);
      return this;
    }

    /** Sends a bearer token with every call. */
    public Builder token(String token) {
      Connection.setHeader(authorization, "authorization", "Bearer " + token.strip());
      return this;
    }

    /** Connects with TLS, given a {@link io.grpc.TlsChannelCredentials}. */
    public Builder credentials(ChannelCredentials credentials) {
      this.credentials = Objects.requireNonNull(credentials);
      return this;
    }

    /** Adds to the client's own settings of its channel, and overrides them. */
    public Builder configureChannel(Consumer<ManagedChannelBuilder<?>> settings) {
      channelSettings.add(Objects.requireNonNull(settings));
      return this;
    }

    /**
     * Uses a channel that you made, and that you shut down. It can't be combined with {@link
     * #address}, {@link #credentials} or {@link #configureChannel}.
     */
    public Builder channel(ManagedChannel channel) {
      this.channel = Objects.requireNonNull(channel);
      return this;
    }

    /** Adds an interceptor. They see each call in the order that they were added. */
    public Builder intercept(ClientInterceptor interceptor) {
      interceptors.add(Objects.requireNonNull(interceptor));
      return this;
    }

    /** Says how long a call waits for a server that is starting. The default is two seconds. */
    public Builder connectTimeout(Duration timeout) {
      this.connectTimeout = Objects.requireNonNull(timeout);
      return this;
    }

    /**
     * Uses a copy of your mapper, for its modules and names. Numbers stay exact whatever it says,
     * and a {@code Date} or {@code Calendar} goes as text unless it has a format. The default takes
     * {@code Optional} and {@code java.time}, with times as ISO 8601 text.
     */
    public Builder objectMapper(ObjectMapper mapper) {
      this.mapper = Objects.requireNonNull(mapper);
      return this;
    }

    /**
     * Says where asynchronous calls read their sources and decode their results. The default is a
     * shared pool of daemon threads.
     */
    public Builder executor(Executor executor) {
      this.executor = Objects.requireNonNull(executor);
      return this;
    }

    /** Returns the client. It connects at the first call. */
    public SluiceClient build() {
      if (channel != null
          && (address != null || credentials != null || !channelSettings.isEmpty())) {
        throw new IllegalStateException(
            "address, credentials and configureChannel don't apply to a channel of your own");
      }
      Json json = new Json(mapper == null ? Json.defaultMapper() : mapper);
      Metadata headers = new Metadata();
      headers.merge(authorization);
      List<ClientInterceptor> all = new ArrayList<>(interceptors);
      all.add(MetadataUtils.newAttachHeadersInterceptor(headers));
      ManagedChannel own = channel == null ? newChannel() : null;
      return new SluiceClient(
          new Connection(own == null ? channel : own, all, connectTimeout, json, executor), own);
    }

    private ManagedChannel newChannel() {
      String target = address == null ? System.getenv("SLUICE_ADDRESS") : address;
      if (target == null || target.isEmpty()) {
        target = "127.0.0.1:50051";
      }
      boolean isSocket = target.startsWith("unix:");
      if (isSocket) {
        // gRPC wants a URI, so a space in the path must be escaped.
        target = "unix://" + Path.of(target.substring("unix:".length())).toUri().getRawPath();
      }
      ManagedChannelBuilder<?> builder =
          Grpc.newChannelBuilder(
                  target, credentials == null ? InsecureChannelCredentials.create() : credentials)
              // A sidecar is never behind the proxy that the service uses for the outside.
              .proxyDetector(server -> null)
              // gRPC repeats a call that never reached the server, and keeps at most this much of
              // it.
              .perRpcBufferLimit(1024 * 1024);
      if (isSocket) {
        builder.overrideAuthority("localhost");
      }
      // A service may have put another of gRPC's transports first.
      if (builder instanceof NettyChannelBuilder netty) {
        // Or gRPC reads many megabytes ahead of a slow consumer.
        netty.flowControlWindow(1024 * 1024);
        if (isSocket) {
          // Netty would warn at every connection that a Unix socket has no such option.
          netty.withOption(ChannelOption.SO_KEEPALIVE, null);
        }
      }
      channelSettings.forEach(settings -> settings.accept(builder));
      return builder.build();
    }
  }
}
