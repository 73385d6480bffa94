package dev.sluice;

import dev.sluice.v1.Batch;
import dev.sluice.v1.FileFormat;

/** The one batch that names a file on the server. */
final class ServerFileBatches implements Batches {
  private final String path;
  private final FileFormat format;
  private boolean isSent;

  ServerFileBatches(String path, FileFormat format) {
    this.path = path;
    this.format = format;
  }

  @Override
  public Batch next(Target target) {
    if (isSent) {
      return null;
    }
    isSent = true;
    return target.newBatch().setFile(path).setFormat(format).build();
  }
}
