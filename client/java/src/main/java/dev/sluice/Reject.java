package dev.sluice;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import java.util.List;
import java.util.Map;

/**
 * A record of the output "rejects".
 *
 * @param position its place in the input, from 1, or null if it has none
 * @param step as in the report
 * @param error what was wrong
 * @param reasons the conditions of a {@code validate} that it failed, or else none
 * @param record the record as it reached that step, or null if there is a text
 * @param text stands for a record that is malformed, or that JSON can't hold, and is otherwise
 *     null. A malformed message is in Base64.
 */
@JsonIgnoreProperties(ignoreUnknown = true)
// These names are the server's, whatever rule the caller's mapper has.
@JsonNaming(PropertyNamingStrategies.LowerCamelCaseStrategy.class)
public record Reject(
    Long position,
    String step,
    String error,
    List<String> reasons,
    Map<String, Object> record,
    String text) {
  /** Takes null for no reasons. */
  public Reject {
    reasons = reasons == null ? List.of() : List.copyOf(reasons);
  }
}
