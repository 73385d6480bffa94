package dev.sluice;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.sluice.v1.Batch;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** JSON or CSV text, cut at any byte. */
abstract class TextBatches implements Batches {
  enum Format {
    JSON,
    CSV
  }

  private final Format format;

  /** Set with the last piece. */
  boolean isDone;

  TextBatches(Format format) {
    this.format = format;
  }

  abstract ByteString nextPiece() throws IOException;

  @Override
  public final Batch next(Target target) {
    if (isDone) {
      return null;
    }
    try {
      ByteString piece = nextPiece();
      Batch.Builder batch = target.newBatch().setContinues(!isDone);
      return (format == Format.CSV ? batch.setCsv(piece) : batch.setJson(piece)).build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Batches of(Format format, ByteString text) {
    return new TextBatches(format) {
      private int start;

      @Override
      ByteString nextPiece() {
        ByteString piece =
            text.substring(start, start + Math.min(BATCH_BYTES, text.size() - start));
        start += piece.size();
        isDone = start == text.size();
        return piece;
      }
    };
  }

  static Batches of(Format format, InputStream stream) {
    return new OfStream(format, stream);
  }

  static Batches of(Format format, Path file) {
    try {
      InputStream stream = Files.newInputStream(file);
      return new OfStream(format, stream) {
        @Override
        public void close() {
          try {
            stream.close();
          } catch (IOException e) {
            // It was only read, so nothing is lost.
          }
        }
      };
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static class OfStream extends TextBatches {
    private final InputStream stream;
    private byte[] buffer = {};
    private int used;

    OfStream(Format format, InputStream stream) {
      super(format);
      this.stream = stream;
    }

    @Override
    ByteString nextPiece() throws IOException {
      // gRPC may still hold what was sent, so no part of a buffer is filled twice.
      if (buffer.length - used < BATCH_BYTES / 8) {
        buffer = new byte[BATCH_BYTES];
        used = 0;
      }
      int count = stream.read(buffer, used, buffer.length - used);
      if (count < 0) {
        isDone = true;
        return ByteString.EMPTY;
      }
      used += count;
      return UnsafeByteOperations.unsafeWrap(buffer, used - count, count);
    }
  }
}
