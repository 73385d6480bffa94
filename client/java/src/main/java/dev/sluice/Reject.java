package dev.sluice;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.Map;

/**
 * A record of the output "rejects".
 *
 * @param position its place in the input, from 1, or null if it has none
 * @param step as in the report
 * @param error what was wrong
 * @param record the record as it reached that step, or null if it is malformed
 * @param text the text of a malformed one, or else null
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record Reject(
    Long position, String step, String error, Map<String, Object> record, String text) {}
