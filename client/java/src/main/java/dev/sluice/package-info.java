/**
 * Transforms records with a Sluice server. Start at {@link dev.sluice.SluiceClient}.
 *
 * <p>The package {@code dev.sluice.v1} has the protocol's own messages, such as the report.
 */
package dev.sluice;
