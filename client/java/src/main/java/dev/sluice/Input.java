package dev.sluice;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.UnsafeByteOperations;
import dev.sluice.TextSource.Format;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Iterator;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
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
  private final Supplier<Source> opener;
  private final boolean isInMemory;
  private final ProtoType type;

  private Input(Supplier<Source> opener, boolean isInMemory, ProtoType type) {
    this.opener = opener;
    this.isInMemory = isInMemory;
    this.type = type;
  }

  /**
   * Returns the records of a JSON text: objects, or arrays of objects, with any whitespace between
   * them. This is the fastest input.
   */
  public static Input json(ByteString text) {
    Objects.requireNonNull(text);
    return new Input(() -> TextSource.of(Format.JSON, text), true, null);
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
    return once(() -> TextSource.of(Format.JSON, text));
  }

  /** Like {@link #json(ByteString)}, for a file of any size. */
  public static Input json(Path file) {
    Objects.requireNonNull(file);
    return new Input(() -> TextSource.of(Format.JSON, file), false, null);
  }

  /** Returns the rows of a CSV file, which is read as the pipeline's {@code csv} options say. */
  public static Input csv(ByteString text) {
    Objects.requireNonNull(text);
    return new Input(() -> TextSource.of(Format.CSV, text), true, null);
  }

  /** See {@link #csv(ByteString)}. */
  public static Input csv(byte[] text) {
    return csv(UnsafeByteOperations.unsafeWrap(text));
  }

  /** Like {@link #csv(ByteString)}, for a text of any size. */
  public static Input csv(InputStream text) {
    Objects.requireNonNull(text);
    return once(() -> TextSource.of(Format.CSV, text));
  }

  /** Like {@link #csv(ByteString)}, for a file of any size. */
  public static Input csv(Path file) {
    Objects.requireNonNull(file);
    return new Input(() -> TextSource.of(Format.CSV, file), false, null);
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
    return new Input(() -> new RecordSource(records.iterator(), !isInMemory), isInMemory, null);
  }

  /** See {@link #of(Iterable)}. */
  public static Input of(Iterator<?> records) {
    Objects.requireNonNull(records);
    return once(() -> new RecordSource(records, true));
  }

  /** See {@link #of(Iterable)}. */
  public static Input of(Stream<?> records) {
    return of(records.iterator());
  }

  /** Names the protobuf type of serialized messages, or of an input that may be empty. */
  public Input withType(Descriptor type) {
    return new Input(opener, isInMemory, ProtoType.of(type));
  }

  /** Likewise, for one of the server's own types, such as "shop.v1.Order". */
  public Input withType(String fullName) {
    return new Input(opener, isInMemory, new ProtoType(Objects.requireNonNull(fullName), null));
  }

  /** Refuses a second reading, in which what is left would pass for the whole input. */
  private static Input once(Supplier<Source> opener) {
    AtomicBoolean wasRead = new AtomicBoolean();
    Supplier<Source> guarded =
        () -> {
          if (wasRead.getAndSet(true)) {
            throw new IllegalStateException(
                "an earlier call has read this input or table; give each call its own iterator or"
                    + " stream, or use a collection, bytes or a path");
          }
          return opener.get();
        };
    return new Input(guarded, false, null);
  }

  Source open() {
    return opener.get();
  }

  /** Whether it can be read again, and never blocks. */
  boolean isInMemory() {
    return isInMemory;
  }

  /** Returns null unless one was named. */
  ProtoType type() {
    return type;
  }
}
