package dev.sluice;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.MutableConfigOverride;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.ArrayType;
import com.fasterxml.jackson.databind.util.StdDateFormat;
import java.io.IOException;
import java.lang.reflect.Array;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Refuses a value that Jackson would turn into another, such as 200 into the byte -56, where
 * Jackson has no setting for that.
 */
final class ExactScalars extends BeanDeserializerModifier {
  private static final long serialVersionUID = 1;

  /** Jackson takes a number for one of these as milliseconds, where Sluice means seconds. */
  private static final List<Class<?>> OLD_TIMES =
      List.of(
          Date.class,
          Calendar.class,
          GregorianCalendar.class,
          java.sql.Date.class,
          java.sql.Timestamp.class);

  private static final Pattern INTEGER = Pattern.compile("\\s*-?\\d+\\s*");
  private static final Pattern AFTER_MIDNIGHT = Pattern.compile("T[0:.]*[1-9]");

  private static final Rule BYTE =
      (parser, value, hasPattern) ->
          value instanceof Byte number && number < 0 && !parser.getText().contains("-")
              ? "it is over 127; use a wider type"
              : null;
  private static final Rule FLOATING =
      (parser, value, hasPattern) ->
          value instanceof Number number
                  && Double.isInfinite(number.doubleValue())
                  && parser.getText().chars().anyMatch(Character::isDigit)
              ? "it is too large; use BigDecimal"
              : null;
  private static final Rule BOOLEAN =
      (parser, value, hasPattern) ->
          parser.currentToken().isNumeric() && !List.of("0", "1").contains(parser.getText())
              ? "it is neither 0 nor 1; compare it in the pipeline"
              : null;
  private static final Rule TEXT =
      (parser, value, hasPattern) ->
          parser.currentToken().isNumeric() ? "it is a number; make it text in the pipeline" : null;
  private static final Rule TIME =
      (parser, value, hasPattern) ->
          parser.currentToken().isNumeric()
                  || (!hasPattern && INTEGER.matcher(parser.getText()).matches())
              ? "a number doesn't say what it counts; make it ISO 8601 text with format_time in the"
                  + " pipeline, or annotate the field with @JsonFormat(shape = NUMBER)"
              : null;
  private static final Rule DAY =
      (parser, value, hasPattern) ->
          !hasPattern && AFTER_MIDNIGHT.matcher(parser.getText()).find()
              ? "it has a time of day; use OffsetDateTime, or cut that off in the pipeline"
              : TIME.objection(parser, value, hasPattern);

  private static final Map<Class<?>, Rule> RULES =
      Map.ofEntries(
          Map.entry(byte.class, BYTE),
          Map.entry(Byte.class, BYTE),
          Map.entry(float.class, FLOATING),
          Map.entry(Float.class, FLOATING),
          Map.entry(double.class, FLOATING),
          Map.entry(Double.class, FLOATING),
          Map.entry(boolean.class, BOOLEAN),
          Map.entry(Boolean.class, BOOLEAN),
          Map.entry(char.class, TEXT),
          Map.entry(Character.class, TEXT),
          Map.entry(LocalDate.class, DAY));

  private interface Rule {
    /** Returns why the parser's token is not the {@code value} that was read from it, or null. */
    String objection(JsonParser parser, Object value, boolean hasPattern) throws IOException;
  }

  private ExactScalars() {}

  /** It also makes the mapper write the old time classes as text, so that it can read them back. */
  static ObjectMapper addTo(ObjectMapper mapper) {
    // A lenient one reads February 30 as a day in March.
    JsonFormat.Value text = JsonFormat.Value.forShape(JsonFormat.Shape.STRING).withLenient(false);
    for (Class<?> type : OLD_TIMES) {
      MutableConfigOverride override = mapper.configOverride(type);
      override.setFormat(text.withOverrides(override.getFormat()));
    }
    return mapper.registerModule(new SimpleModule().setDeserializerModifier(new ExactScalars()));
  }

  @Override
  public JsonDeserializer<?> modifyDeserializer(
      DeserializationConfig config, BeanDescription bean, JsonDeserializer<?> deserializer) {
    Class<?> type = bean.getBeanClass();
    Rule rule = OLD_TIMES.contains(type) ? TIME : RULES.get(type);
    return rule != null && isJacksons(deserializer)
        ? new Checked(deserializer, type, rule, false)
        : deserializer;
  }

  @Override
  public JsonDeserializer<?> modifyArrayDeserializer(
      DeserializationConfig config,
      ArrayType type,
      BeanDescription bean,
      JsonDeserializer<?> deserializer) {
    Class<?> element = type.getContentType().getRawClass();
    return element.isPrimitive() && RULES.containsKey(element) && isJacksons(deserializer)
        ? new ByElement(deserializer, element)
        : deserializer;
  }

  /** The caller's own deserializer may mean what it likes by a value. */
  private static boolean isJacksons(JsonDeserializer<?> deserializer) {
    return deserializer.getClass().getName().startsWith("com.fasterxml.jackson.");
  }

  private static final class Checked extends DelegatingDeserializer {
    private static final long serialVersionUID = 1;

    private final Class<?> type;
    private final transient Rule rule;
    private final boolean hasPattern;

    Checked(JsonDeserializer<?> deserializer, Class<?> type, Rule rule, boolean hasPattern) {
      super(deserializer);
      this.type = type;
      this.rule = rule;
      this.hasPattern = hasPattern;
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> deserializer) {
      return new Checked(deserializer, type, rule, hasPattern);
    }

    @Override
    public JsonDeserializer<?> createContextual(DeserializationContext context, BeanProperty field)
        throws JsonMappingException {
      JsonDeserializer<?> unchecked =
          context.handleSecondaryContextualization(_delegatee, field, context.constructType(type));
      JsonFormat.Value format = findFormatOverrides(context, field, type);
      if (format.getShape().isNumeric()) {
        return unchecked;
      }
      boolean hasOwnDateFormat =
          rule == TIME && !(context.getConfig().getDateFormat() instanceof StdDateFormat);
      return new Checked(unchecked, type, rule, format.hasPattern() || hasOwnDateFormat);
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      Object value = super.deserialize(parser, context);
      String objection = rule.objection(parser, value, hasPattern);
      if (objection == null) {
        return value;
      }
      return context.reportInputMismatch(
          this, "%s is no %s: %s", parser.getText(), type.getSimpleName(), objection);
    }
  }

  /** Jackson reads an array of primitives without asking for its elements' deserializer. */
  private static final class ByElement extends DelegatingDeserializer {
    private static final long serialVersionUID = 1;

    private final Class<?> element;

    ByElement(JsonDeserializer<?> deserializer, Class<?> element) {
      super(deserializer);
      this.element = element;
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> deserializer) {
      return new ByElement(deserializer, element);
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      if (!parser.isExpectedStartArrayToken()) {
        return super.deserialize(parser, context);
      }
      JsonDeserializer<?> each = context.findRootValueDeserializer(context.constructType(element));
      List<Object> values = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        values.add(each.deserialize(parser, context));
      }
      Object array = Array.newInstance(element, values.size());
      for (int i = 0; i < values.size(); i++) {
        Array.set(array, i, values.get(i));
      }
      return array;
    }
  }
}
