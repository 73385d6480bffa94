package dev.sluice;

import java.util.List;

/**
 * All that one data set gave.
 *
 * @param <T> the type of the main output's records
 */
public final class Result<T> extends Summary {
  private final List<T> records;

  Result(List<T> records, Summary summary) {
    super(summary);
    this.records = records;
  }

  /** Returns the main output. */
  public List<T> records() {
    return records;
  }
}
