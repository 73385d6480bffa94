package dev.sluice;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * The main output of one data set, as it comes. It is complete only if iterating ends without an
 * exception. Closing it before that cancels the call.
 *
 * <p>It can be iterated once, and is not thread-safe. To stop it from another thread, interrupt the
 * one that iterates, or cancel the gRPC context that it was made in.
 *
 * @param <T> the type of its records
 */
public final class ResultStream<T> implements Iterable<T>, AutoCloseable {
  private final Queue<T> records = new ArrayDeque<>();
  private final Receiver receiver;
  private final Duplex duplex;
  private final Exchange exchange;
  private boolean isTaken;

  ResultStream(Connection connection, SluiceJob<T> job, Input input) {
    receiver = Receiver.decoding(job, connection.json(), records::add);
    SingleCall call = new SingleCall(connection, job, input, receiver);
    duplex = call.newDuplex();
    exchange = call.exchangeOn(duplex);
  }

  @Override
  public Iterator<T> iterator() {
    if (isTaken) {
      throw new IllegalStateException("the results can be iterated only once");
    }
    isTaken = true;
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        if (records.isEmpty()) {
          exchange.runUntil(() -> !records.isEmpty());
          if (exchange.isDone()) {
            duplex.finish();
          }
        }
        return !records.isEmpty();
      }

      @Override
      public T next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        return records.remove();
      }
    };
  }

  /** Returns the records as a sequential stream. Closing that closes this. */
  public Stream<T> stream() {
    Spliterator<T> ordered = Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED);
    return StreamSupport.stream(ordered, false).onClose(this::close);
  }

  /**
   * Returns the report and the named outputs.
   *
   * @throws IllegalStateException unless iterating has ended without an exception
   */
  public Summary summary() {
    if (!exchange.isDone()) {
      throw new IllegalStateException("there is a summary only once all the results have come");
    }
    return receiver.summary();
  }

  @Override
  public void close() {
    records.clear();
    exchange.cancel();
    exchange.abandon();
  }
}
