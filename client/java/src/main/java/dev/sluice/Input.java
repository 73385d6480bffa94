package dev.sluice;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.UnsafeByteOperations;
import dev.sluice.TextBatches.Format;
import dev.sluice.v1.FileFormat;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The records of a main input or of a table.
 *
 * <p>An array or a collection is not copied, so leave it unchanged until the call ends. An input
 * that is made from one, or from a string or a path, may be used in any number of calls.
 *
 * <p>The others are read only as fast as the results are. A blocking call reads them on your
 * thread, so while a source waits, so do the last records that it gave. If a source throws, the
 * call is cancelled and you get that exception. Closing a source is left to you.
 *
 * <p>An input from an iterator or a stream serves one call. A second one fails with an {@link
 * IllegalStateException}.
 */
public final class Input {
  /**
   * Records that share no batch with any others.
   *
   * @param isInMemory whether they can be read again, and never block
   * @param type null unless one was named
   * @param source empty unless one was named
   */
  record Part(Supplier<Batches> opener, boolean isInMemory, ProtoType type, String source) {}

  /** Never empty. */
  private final List<Part> parts;

  private Input(List<Part> parts) {
    this.parts = parts;
  }

  private Input(Supplier<Batches> opener, boolean isInMemory) {
    this(List.of(new Part(opener, isInMemory, null, "")));
  }

  /**
   * Returns the records of a JSON text: objects, or arrays of objects, with any whitespace between
   * them. This is the fastest input.
   */
  public static Input json(ByteString text) {
    Objects.requireNonNull(text);
    return new Input(() -> TextBatches.of(Format.JSON, text), true);
  }

  /** See {@link #json(ByteString)}. */
  public static Input json(byte[] text) {
    return json(UnsafeByteOperations.unsafeWrap(text));
  }

  /** See {@link #json(ByteString)}. */
  public static Input json(String text) {
    return json(Json.utf8(text));
  }

  /** Like {@link #json(ByteString)}, for a text of any size. */
  public static Input json(InputStream text) {
    Objects.requireNonNull(text);
    return once(() -> TextBatches.of(Format.JSON, text));
  }

  /** Like {@link #json(ByteString)}, for a file of any size. */
  public static Input json(Path file) {
    Objects.requireNonNull(file);
    return new Input(() -> TextBatches.of(Format.JSON, file), false);
  }

  /** Returns the rows of a CSV file, which is read as the pipeline's {@code csv} options say. */
  public static Input csv(ByteString text) {
    Objects.requireNonNull(text);
    return new Input(() -> TextBatches.of(Format.CSV, text), true);
  }

  /** See {@link #csv(ByteString)}. */
  public static Input csv(byte[] text) {
    return csv(UnsafeByteOperations.unsafeWrap(text));
  }

  /** Like {@link #csv(ByteString)}, for a text of any size. */
  public static Input csv(InputStream text) {
    Objects.requireNonNull(text);
    return once(() -> TextBatches.of(Format.CSV, text));
  }

  /** Like {@link #csv(ByteString)}, for a file of any size. */
  public static Input csv(Path file) {
    Objects.requireNonNull(file);
    return new Input(() -> TextBatches.of(Format.CSV, file), false);
  }

  /**
   * Returns the records of a file that the server reads itself. The path is absolute, as the server
   * sees it, and beneath one of its {@code --read-files}. Its ending gives the format and the
   * compression. For a file of messages, name their type with {@link #withType} or in the pipeline.
   */
  public static Input serverFile(String path) {
    return serverFile(path, FileFormat.FILE_FORMAT_UNSPECIFIED);
  }

  /** Like {@link #serverFile(String)}, for a file whose name doesn't give its format. */
  public static Input serverFile(String path, FileFormat format) {
    Objects.requireNonNull(path);
    Objects.requireNonNull(format);
    return new Input(() -> new ServerFileBatches(path, format), true);
  }

  /**
   * Returns a record for each element, which takes one position even if it is malformed.
   *
   * <ul>
   *   <li>A protobuf {@code Message} goes as that message, and the client sends its descriptors.
   *   <li>A {@code byte[]} or a {@code ByteString} is a serialized message if {@link #withType}
   *       names its type. Otherwise it is one record's JSON text, as a {@code String} is.
   *   <li>Anything else goes through Jackson.
   * </ul>
   *
   * <p>The records of one input are all messages of one type, or all JSON.
   */
  public static Input of(Iterable<?> records) {
    boolean isInMemory = Objects.requireNonNull(records) instanceof Collection;
    return new Input(() -> new RecordBatches(records.iterator(), !isInMemory), isInMemory);
  }

  /** See {@link #of(Iterable)}. */
  public static Input of(Iterator<?> records) {
    Objects.requireNonNull(records);
    return once(() -> new RecordBatches(records, true));
  }

  /** See {@link #of(Iterable)}. */
  public static Input of(Stream<?> records) {
    return of(records.iterator());
  }

  /**
   * Returns the records of several inputs in the order given, such as those that one poll got from
   * each partition. Each keeps its {@linkplain #withSource source}. A text among them must be
   * whole, so each CSV file has its header. They are all messages of one type, or none is.
   */
  public static Input concat(Collection<Input> inputs) {
    return inputs.isEmpty()
        ? of(List.of())
        : new Input(inputs.stream().flatMap(input -> input.parts.stream()).toList());
  }

  /** See {@link #concat(Collection)}. */
  public static Input concat(Input... inputs) {
    return concat(List.of(inputs));
  }

  /**
   * Says which of the job's {@link SluiceJob.Builder#sources sources} all these records are from.
   */
  public Input withSource(String name) {
    Objects.requireNonNull(name);
    return withEach(part -> new Part(part.opener, part.isInMemory, part.type, name));
  }

  /**
   * Names the protobuf type of serialized messages, of a file of them on the server, or of an input
   * that may be empty.
   */
  public Input withType(Descriptor type) {
    return withType(ProtoType.of(type));
  }

  /** Likewise, for one of the server's own types, such as "shop.v1.Order". */
  public Input withType(String fullName) {
    return withType(new ProtoType(Objects.requireNonNull(fullName), null));
  }

  private Input withType(ProtoType type) {
    return withEach(part -> new Part(part.opener, part.isInMemory, type, part.source));
  }

  private Input withEach(UnaryOperator<Part> change) {
    return new Input(parts.stream().map(change).toList());
  }

  /** Refuses a second reading, in which what is left would pass for the whole input. */
  private static Input once(Supplier<Batches> opener) {
    AtomicBoolean wasRead = new AtomicBoolean();
    Supplier<Batches> guarded =
        () -> {
          if (wasRead.getAndSet(true)) {
            throw new IllegalStateException(
                "an earlier call has read this input or table; give each call its own iterator or"
                    + " stream, or use a collection, bytes or a path");
          }
          return opener.get();
        };
    return new Input(guarded, false);
  }

  List<Part> parts() {
    return parts;
  }
}
