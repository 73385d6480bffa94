package dev.sluice;

import com.google.protobuf.ByteString;
import dev.sluice.v1.Job;
import dev.sluice.v1.StreamRequest;
import dev.sluice.v1.StreamResponse;
import dev.sluice.v1.TransformServiceGrpc;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One Stream RPC, with flow control both ways. No method blocks; {@link #onChange} says when to try
 * again. Only {@link #abort} is safe for concurrent use.
 */
final class Duplex {
  /** Not the error that closed it, which was another data set's. */
  static final Status CLOSED =
      Status.UNAVAILABLE.withDescription(
          "the session is closed, as it is after any error; open another");

  static final Status UNFINISHED =
      Status.UNKNOWN.withDescription("the call ended before the data set's report");

  /** How many responses may wait to be taken. */
  private static final int READ_AHEAD = 2;

  private static final int STATE_PART_BYTES = 256 * 1024;

  private record End(Status status, Metadata trailers) {}

  private final Connection connection;
  private final Metadata headers;
  private final Deadline deadline;
  private final Context.CancellableContext context;
  private final Queue<StreamResponse> responses = new ConcurrentLinkedQueue<>();
  private final AtomicReference<Status> aborted = new AtomicReference<>();
  private volatile End end;
  private volatile Runnable onChange = () -> {};

  private Map<String, ProtoType> inputTypes;
  private Job job;

  /** What is left to send of a saved state, or null. */
  private ByteString state;

  private CompletableFuture<Void> connected;
  private ClientCall<StreamRequest, StreamResponse> call;

  /** The call will be in that context. The deadline may be null. */
  Duplex(Connection connection, Metadata headers, Context context, Deadline deadline) {
    this.connection = connection;
    this.headers = headers;
    this.deadline = deadline;
    this.context = context.withCancellation();
  }

  /** The listener may run on any thread, and must not block. */
  void onChange(Runnable listener) {
    onChange = listener;
  }

  /** Returns the types that the job gave its inputs, or null before {@link #start}. */
  Map<String, ProtoType> inputTypes() {
    return inputTypes;
  }

  void start(Job job, Map<String, ProtoType> inputTypes) {
    this.job = job;
    this.inputTypes = inputTypes;
    connected = connection.whenReady(context, deadline);
    connected.thenRun(this::changed);
  }

  /** Has the first data set go on from that state, unless it is null. */
  void resumeFrom(byte[] saved) {
    state = saved == null ? null : ByteString.copyFrom(saved);
  }

  /** Sends the state's next part, if there is one. An empty state has one, to be refused. */
  boolean sendState() {
    if (state == null) {
      return false;
    }
    int size = Math.min(state.size(), STATE_PART_BYTES);
    send(StreamRequest.newBuilder().setState(state.substring(0, size)).build());
    state = size == state.size() ? null : state.substring(size);
    return true;
  }

  /** Whether {@link #send} would find room. */
  boolean isReady() {
    if (call == null && connected.isDone()) {
      context.run(this::begin);
    }
    return call != null && end == null && call.isReady();
  }

  private void begin() {
    call = connection.newCall(TransformServiceGrpc.getStreamMethod(), headers, deadline);
    call.start(new Listener(), new Metadata());
    call.request(READ_AHEAD);
    call.sendMessage(StreamRequest.newBuilder().setJob(job).build());
  }

  void send(StreamRequest request) {
    throwIfAborted();
    call.sendMessage(request);
  }

  /** Returns the next response, or null if none has come. It throws once no more will. */
  StreamResponse poll() {
    // Read first, since every response comes before the end.
    End ended = end;
    StreamResponse response = responses.poll();
    if (response != null) {
      call.request(1);
    } else if (ended != null) {
      throwIfAborted();
      throw SluiceException.of(ended.status.isOk() ? UNFINISHED : ended.status, ended.trailers);
    }
    return response;
  }

  void throwIfAborted() {
    Status why = aborted.get();
    if (why != null) {
      throw SluiceException.of(why);
    }
  }

  boolean isAborted() {
    return aborted.get() != null;
  }

  /** Cancels the call, so that the server never takes a broken input for a whole one. */
  void abort(Status why) {
    if (aborted.compareAndSet(null, why)) {
      context.cancel(null);
      changed();
    }
  }

  /** Ends the call between data sets, which the server counts as a success. */
  void finish() {
    if (call == null) {
      abort(CLOSED);
    } else if (aborted.compareAndSet(null, CLOSED)) {
      call.halfClose();
    }
  }

  private void changed() {
    onChange.run();
  }

  private final class Listener extends ClientCall.Listener<StreamResponse> {
    @Override
    public void onMessage(StreamResponse response) {
      responses.add(response);
      changed();
    }

    @Override
    public void onReady() {
      changed();
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      end = new End(status, trailers);
      context.close();
      changed();
    }
  }
}
