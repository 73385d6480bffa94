// A client on grpc-java. run.sh generates the stubs and runs it, with Debian's packages.

import com.google.protobuf.ByteString;
import dev.sluice.v1.Batch;
import dev.sluice.v1.Job;
import dev.sluice.v1.Report;
import dev.sluice.v1.TransformRequest;
import dev.sluice.v1.TransformResponse;
import dev.sluice.v1.TransformServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.concurrent.TimeUnit;

public final class Example {
  public static void main(String[] arguments) {
    String address = System.getenv().getOrDefault("SLUICE_ADDRESS", "127.0.0.1:50051");
    ManagedChannel channel =
        ManagedChannelBuilder.forTarget(address)
            .usePlaintext()
            .proxyDetector(target -> null)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .build();
    String records = "{\"id\": 9007199254740993, \"total\": 250} {\"id\": 2, \"total\": 40}";
    TransformRequest request =
        TransformRequest.newBuilder()
            .setJob(Job.newBuilder().setSource("- filter: total > 100"))
            .addInputs(Batch.newBuilder().setJson(ByteString.copyFromUtf8(records)))
            .build();
    try {
      TransformResponse response =
          TransformServiceGrpc.newBlockingStub(channel)
              .withWaitForReady()
              .withDeadlineAfter(30, TimeUnit.SECONDS)
              .transform(request);
      for (Batch batch : response.getOutputsList()) {
        System.out.print(batch.getJson().toStringUtf8());
      }
      Report report = response.getReport();
      System.out.println("kept " + report.getRecordsOut() + " of " + report.getRecordsIn());
    } finally {
      channel.shutdownNow();
    }
  }
}
