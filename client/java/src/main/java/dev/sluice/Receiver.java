package dev.sluice;

import com.google.protobuf.ByteString;
import dev.sluice.v1.Batch;
import dev.sluice.v1.Report;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Takes the responses for one data set. */
final class Receiver {
  /** What becomes of an output's records. */
  record Handler<R>(RecordType<R> type, Consumer<? super R> action) {
    /** Returns what takes that output's batches, for one data set. */
    Consumer<Batch> start(Json json) {
      return new Consumer<>() {
        private long count;

        @Override
        public void accept(Batch batch) {
          List<R> records = type.decode(batch, count, json);
          count += records.size();
          records.forEach(action);
        }
      };
    }
  }

  private final SluiceJob<?> job;
  private final Json json;
  private final Map<String, Consumer<Batch>> handlers = new HashMap<>();
  private final Map<String, List<Batch>> kept = new HashMap<>();
  private ByteString state = ByteString.EMPTY;
  private Summary summary;

  Receiver(SluiceJob<?> job, Json json, Consumer<Batch> onMain) {
    this.job = job;
    this.json = json;
    job.handlers().forEach((name, handler) -> handlers.put(name, handler.start(json)));
    handlers.put("", onMain);
  }

  /** Returns one that decodes the main output. */
  static <T> Receiver decoding(SluiceJob<T> job, Json json, Consumer<? super T> action) {
    return new Receiver(job, json, new Handler<>(job.resultType(), action).start(json));
  }

  void take(Batch batch) {
    if (batch.getContentCase() == Batch.ContentCase.CONTENT_NOT_SET) {
      return;
    }
    Consumer<Batch> handler = handlers.get(batch.getName());
    if (handler == null) {
      kept.computeIfAbsent(batch.getName(), name -> new ArrayList<>()).add(batch);
    } else {
      handler.accept(batch);
    }
  }

  void takeState(ByteString part) {
    state = state.concat(part);
  }

  void take(Report report) {
    Warnings.log(report);
    summary = new Summary(report, state, kept, job.outputTypes(), json);
  }

  /** Returns null until the report has come. */
  Summary summary() {
    return summary;
  }
}
