package dev.sluice;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerationException;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SequenceWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Type;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;

/**
 * Jackson, set up so that no digit is lost, no value is guessed at and nothing missing becomes
 * zero.
 */
final class Json {
  private final ObjectReader reader;
  private final ObjectWriter writer;

  /** Leaves the mapper itself unchanged. */
  Json(ObjectMapper original) {
    // Its copy() fails for a subclass that doesn't override that.
    ObjectMapper mapper = ExactScalars.addTo(new ObjectMapper(original) {});
    reader =
        mapper
            .reader()
            .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .with(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .with(DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .without(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
    writer =
        mapper
            .writer()
            .with(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
            .without(SerializationFeature.INDENT_OUTPUT)
            .withRootValueSeparator("");
  }

  static ObjectMapper defaultMapper() {
    // The server has limits of its own.
    StreamReadConstraints unlimited =
        StreamReadConstraints.builder()
            .maxStringLength(Integer.MAX_VALUE)
            .maxNameLength(Integer.MAX_VALUE)
            .maxNumberLength(Integer.MAX_VALUE)
            .build();
    return JsonMapper.builder(JsonFactory.builder().streamReadConstraints(unlimited).build())
        .enable(
            StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER, StreamReadFeature.USE_FAST_DOUBLE_PARSER)
        .addModules(new Jdk8Module(), new JavaTimeModule())
        .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
        .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
        .build();
  }

  ObjectReader readerFor(Type type) {
    return reader.forType(type);
  }

  /** Each value has reached {@code out} when its write returns. */
  SequenceWriter writerTo(OutputStream out) throws IOException {
    return writer.writeValues(new FiniteNumbers(writer.createGenerator(out)));
  }

  /** Refuses half a surrogate pair, which {@link String#getBytes} would turn into "?". */
  static ByteString utf8(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        try {
          return UnsafeByteOperations.unsafeWrap(
              StandardCharsets.UTF_8.newEncoder().encode(CharBuffer.wrap(text)));
        } catch (CharacterCodingException e) {
          throw new IllegalArgumentException("the JSON text has half a surrogate pair", e);
        }
      }
    }
    return ByteString.copyFromUtf8(text);
  }

  /** Refuses NaN and infinity, which Jackson would write as text. */
  private static final class FiniteNumbers extends JsonGeneratorDelegate {
    FiniteNumbers(JsonGenerator generator) {
      super(generator, false);
    }

    @Override
    public void writeNumber(double number) throws IOException {
      check(number);
      super.writeNumber(number);
    }

    @Override
    public void writeNumber(float number) throws IOException {
      check(number);
      super.writeNumber(number);
    }

    @Override
    public void writeArray(double[] numbers, int offset, int length) throws IOException {
      for (int i = offset; i < offset + length; i++) {
        check(numbers[i]);
      }
      super.writeArray(numbers, offset, length);
    }

    private void check(double number) throws JsonGenerationException {
      if (!Double.isFinite(number)) {
        throw new JsonGenerationException(number + " is not a JSON number", this);
      }
    }
  }
}
