package dev.sluice;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectReader;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.ExtensionRegistryLite;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import dev.sluice.v1.Batch;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * How to read results as values of a Java type.
 *
 * @param <T> that type
 */
public final class RecordType<T> {
  private static final RecordType<Map<String, Object>> MAPS = of(new TypeReference<>() {});
  private static final RecordType<ByteString> CSV =
      new RecordType<>(null, (batch, json, pieces) -> pieces.add(batch.getCsv()));

  private interface Decoder<T> {
    void decode(Batch batch, Json json, List<T> records) throws IOException;
  }

  private final Descriptor descriptor;
  private final Decoder<T> decoder;

  private RecordType(Descriptor descriptor, Decoder<T> decoder) {
    this.descriptor = descriptor;
    this.decoder = decoder;
  }

  /**
   * Reads each record as that class.
   *
   * <ul>
   *   <li>A generated protobuf message comes as that message.
   *   <li>A {@code String}, {@code byte[]} or {@code ByteString} is the record's JSON text,
   *       unparsed.
   *   <li>Anything else goes through Jackson. A value that its field can't hold is an error: a
   *       fraction for an integer, 200 for a byte, a number for an enum or a date, a null for a
   *       primitive, or a missing one in a Java record.
   * </ul>
   */
  public static <T> RecordType<T> of(Class<T> type) {
    if (Message.class.isAssignableFrom(type)) {
      return parsed(defaultInstance(type), ExtensionRegistryLite.getEmptyRegistry(), type::cast);
    }
    if (type == String.class) {
      return unparsed(null, text -> type.cast(text.toStringUtf8()));
    }
    if (type == byte[].class) {
      return unparsed(null, text -> type.cast(text.toByteArray()));
    }
    return type == ByteString.class ? unparsed(null, type::cast) : bound(type);
  }

  /** Reads each record with Jackson, as a generic type. */
  public static <T> RecordType<T> of(TypeReference<T> type) {
    return bound(type.getType());
  }

  /** Reads messages of that one's type, which may be dynamic, with those extensions. */
  @SuppressWarnings("unchecked") // A message's parser gives messages of its own class.
  public static <T extends Message> RecordType<T> of(
      T prototype, ExtensionRegistryLite extensions) {
    return parsed(prototype, extensions, message -> (T) message);
  }

  /** Reads maps, whose numbers are Integer, Long, BigInteger or BigDecimal. */
  public static RecordType<Map<String, Object>> maps() {
    return MAPS;
  }

  /**
   * Gives the main output as CSV: pieces with whole rows, which together are one file that starts
   * with its header.
   */
  public static RecordType<ByteString> csv() {
    return CSV;
  }

  /** Gives serialized messages of that type, unparsed. */
  public static RecordType<ByteString> serialized(Descriptor type) {
    return unparsed(type, Function.identity());
  }

  private static Message defaultInstance(Class<?> type) {
    try {
      return (Message) type.getMethod("getDefaultInstance").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          type.getName() + " is not a generated message; give RecordType.of a prototype", e);
    }
  }

  private static <T> RecordType<T> parsed(
      Message prototype, ExtensionRegistryLite extensions, Function<Message, T> cast) {
    Parser<? extends Message> parser = prototype.getParserForType();
    return new RecordType<>(
        prototype.getDescriptorForType(),
        (batch, json, records) -> {
          for (ByteString message : batch.getMessages().getMessagesList()) {
            records.add(cast.apply(parser.parseFrom(message, extensions)));
          }
        });
  }

  private static <T> RecordType<T> unparsed(Descriptor type, Function<ByteString, T> convert) {
    return new RecordType<>(
        type,
        (batch, json, records) -> {
          batch.getMessages().getMessagesList().forEach(each -> records.add(convert.apply(each)));
          batch.getDocuments().getDocumentsList().forEach(each -> records.add(convert.apply(each)));
          byte[] lines = batch.getJson().toByteArray();
          for (int start = 0, end = 0; end < lines.length; end++) {
            if (lines[end] == '\n') {
              records.add(
                  convert.apply(UnsafeByteOperations.unsafeWrap(lines, start, end - start)));
              start = end + 1;
            }
          }
        });
  }

  private static <T> RecordType<T> bound(Type type) {
    return new RecordType<>(
        null,
        (batch, json, records) -> {
          ObjectReader reader = json.readerFor(type);
          for (ByteString document : batch.getDocuments().getDocumentsList()) {
            records.add(reader.readValue(document.newInput()));
          }
          try (MappingIterator<T> values = reader.readValues(batch.getJson().newInput())) {
            values.readAll(records);
          }
        });
  }

  boolean isCsv() {
    return this == CSV;
  }

  /** Returns null for JSON and CSV. */
  Descriptor descriptor() {
    return descriptor;
  }

  /** Returns the records of a batch, which had {@code before} others of its output before it. */
  List<T> decode(Batch batch, long before, Json json) {
    String output =
        batch.getName().isEmpty() ? "the results" : "the output \"" + batch.getName() + "\"";
    if (isCsv() && !batch.hasCsv()) {
      throw new IllegalArgumentException(output + " did not come as CSV; only the results can");
    }
    if (batch.hasMessages() != (descriptor != null)) {
      throw new IllegalArgumentException(
          batch.hasMessages()
              ? output + " came as messages, so read it as their type"
              : output + " came as JSON; name its type with SluiceJob.Builder.outputType");
    }
    List<T> records = new ArrayList<>();
    try {
      decoder.decode(batch, json, records);
    } catch (IOException e) {
      long number = before + records.size() + 1;
      throw new IllegalArgumentException(
          "in record " + number + " of " + output + ": " + e.getMessage(), e);
    }
    return records;
  }
}
