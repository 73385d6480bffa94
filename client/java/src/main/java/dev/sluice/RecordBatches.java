package dev.sluice;

import com.fasterxml.jackson.databind.SequenceWriter;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.MessageLiteOrBuilder;
import com.google.protobuf.UnsafeByteOperations;
import dev.sluice.v1.Batch;
import dev.sluice.v1.DocumentList;
import dev.sluice.v1.MessageList;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Records one by one, gathered into batches. */
final class RecordBatches implements Batches {
  /** A lazy source's batch that is older than this goes with the next record, full or not. */
  private static final long BATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final Iterator<?> records;
  private final boolean isLazy;
  private final Buffer buffer = new Buffer();
  private SequenceWriter writer;
  private boolean hasPeeked;
  private Object peeked;
  private long count;
  private boolean isDone;

  RecordBatches(Iterator<?> records, boolean isLazy) {
    this.records = records;
    this.isLazy = isLazy;
  }

  @Override
  public ProtoType peekType() {
    hasPeeked = records.hasNext();
    peeked = hasPeeked ? records.next() : null;
    return peeked instanceof Message message ? ProtoType.of(message.getDescriptorForType()) : null;
  }

  @Override
  public boolean isEmpty() {
    return !hasPeeked;
  }

  @Override
  public Batch next(Target target) {
    if (isDone) {
      return null;
    }
    List<ByteString> encoded = new ArrayList<>();
    long start = System.nanoTime();
    for (long size = 0; size < BATCH_BYTES; ) {
      isDone = !hasPeeked && !records.hasNext();
      if (isDone) {
        break;
      }
      Object record = hasPeeked ? peeked : records.next();
      hasPeeked = false;
      count++;
      try {
        ByteString bytes = encode(record, target);
        encoded.add(bytes);
        // A message may be empty.
        size += bytes.size() + 2L;
      } catch (IOException | IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "in record " + count + " of " + target.title() + ": " + e.getMessage(), e);
      }
      if (isLazy && System.nanoTime() - start >= BATCH_NANOS) {
        break;
      }
    }
    Batch.Builder batch = target.newBatch();
    return target.type() == null
        ? batch.setDocuments(DocumentList.newBuilder().addAllDocuments(encoded)).build()
        : batch.setMessages(MessageList.newBuilder().addAllMessages(encoded)).build();
  }

  private ByteString encode(Object record, Target target) throws IOException {
    if (record instanceof ByteString bytes) {
      return bytes;
    }
    if (record instanceof byte[] bytes) {
      // A lazy source may fill the same array again.
      return isLazy ? ByteString.copyFrom(bytes) : UnsafeByteOperations.unsafeWrap(bytes);
    }
    if (record instanceof Message message) {
      String type = message.getDescriptorForType().getFullName();
      if (!type.equals(target.type())) {
        throw new IllegalArgumentException(target.mismatch("a " + type));
      }
      return message.toByteString();
    }
    if (record instanceof MessageLiteOrBuilder) {
      throw new IllegalArgumentException("a builder or a lite message can't be sent as a record");
    }
    if (target.type() != null) {
      throw new IllegalArgumentException(
          target.mismatch(record == null ? "null" : "a " + record.getClass().getName()));
    }
    if (record instanceof String text) {
      return Json.utf8(text);
    }
    if (writer == null) {
      writer = target.json().writerTo(buffer);
    }
    writer.write(record).flush();
    return buffer.take();
  }

  private static final class Buffer extends ByteArrayOutputStream {
    ByteString take() {
      ByteString written = ByteString.copyFrom(buf, 0, count);
      count = 0;
      return written;
    }
  }
}
