import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * Prices orders, at 50 ms each. They come at the rate that a file gives, and wait as they would in a
 * topic. Nothing here knows of QualiMaster.
 *
 * <p>Usage: Orders RATE_FILE [OPTION=VALUE…], with any of Flink's options.
 */
public class Orders {
  public static void main(String[] args) throws Exception {
    var options = new Configuration();
    options.setString("pipeline.name", "orders");
    options.setString("execution.checkpointing.interval", "1s");
    options.setString("execution.checkpointing.unaligned.enabled", "true");
    for (var option : List.of(args).subList(1, args.length)) {
      options.setString(option.split("=", 2)[0], option.split("=", 2)[1]);
    }
    var env =
        options.containsKey("execution.target")
            ? new StreamExecutionEnvironment(options)
            : StreamExecutionEnvironment.getExecutionEnvironment(options);
    env.fromSource(new Topic(args[0]), WatermarkStrategy.noWatermarks(), "incoming", Types.LONG)
        .setParallelism(1)
        .setMaxParallelism(1)
        .keyBy(id -> id, Types.LONG)
        .map(Orders::price)
        .name("price")
        .sinkTo(new DiscardingSink<>())
        .name("ledger");
    env.executeAsync();
  }

  static String price(long id) throws InterruptedException {
    Thread.sleep(50); // as a call to another service would
    return "order " + id;
  }

  /** How many orders had come by a time in milliseconds, and how many of them have been read. */
  record Offset(long time, double come, long read) implements SourceSplit {
    public String splitId() {
      return "only";
    }
  }

  /** A source with one split, which its reader begins by itself. */
  record Topic(String rateFile) implements Source<Long, Offset, Offset> {
    public Boundedness getBoundedness() {
      return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    public SourceReader<Long, Offset> createReader(SourceReaderContext context) {
      var reader = new Reader(Path.of(rateFile));
      context.metricGroup().setPendingRecordsGauge(reader::pending);
      return reader;
    }

    public SplitEnumerator<Offset, Offset> createEnumerator(SplitEnumeratorContext<Offset> context) {
      return new Idle();
    }

    public SplitEnumerator<Offset, Offset> restoreEnumerator(SplitEnumeratorContext<Offset> context, Offset none) {
      return new Idle();
    }

    public SimpleVersionedSerializer<Offset> getSplitSerializer() {
      return new Bytes();
    }

    public SimpleVersionedSerializer<Offset> getEnumeratorCheckpointSerializer() {
      return new Bytes();
    }
  }

  static class Reader implements SourceReader<Long, Offset> {
    final Path rateFile;
    Offset offset = new Offset(System.currentTimeMillis(), 0, 0);
    double rate;

    Reader(Path rateFile) {
      this.rateFile = rateFile;
    }

    synchronized long pending() {
      long now = System.currentTimeMillis();
      if (now - offset.time >= 20) {
        try {
          rate = Double.parseDouble(Files.readString(rateFile));
        } catch (IOException | NumberFormatException beingWritten) {
          // The last rate holds.
        }
        offset = new Offset(now, offset.come + rate * (now - offset.time) / 1000, offset.read);
      }
      return (long) offset.come - offset.read;
    }

    public InputStatus pollNext(ReaderOutput<Long> output) {
      long id;
      synchronized (this) {
        if (pending() == 0) {
          return InputStatus.NOTHING_AVAILABLE;
        }
        id = offset.read;
        offset = new Offset(offset.time, offset.come, id + 1);
      }
      output.collect(id);
      return InputStatus.MORE_AVAILABLE;
    }

    public CompletableFuture<Void> isAvailable() {
      return new CompletableFuture<Void>().completeOnTimeout(null, 20, TimeUnit.MILLISECONDS);
    }

    public synchronized List<Offset> snapshotState(long checkpoint) {
      return new ArrayList<>(List.of(offset));
    }

    public synchronized void addSplits(List<Offset> restored) {
      offset = restored.get(0);
    }

    public void start() {}

    public void notifyNoMoreSplits() {}

    public void close() {}
  }

  static class Idle implements SplitEnumerator<Offset, Offset> {
    public Offset snapshotState(long checkpoint) {
      return new Offset(0, 0, 0);
    }

    public void start() {}

    public void handleSplitRequest(int subtask, String host) {}

    public void addSplitsBack(List<Offset> splits, int subtask) {}

    public void addReader(int subtask) {}

    public void close() {}
  }

  static class Bytes implements SimpleVersionedSerializer<Offset> {
    public int getVersion() {
      return 1;
    }

    public byte[] serialize(Offset o) {
      return ByteBuffer.allocate(24).putLong(o.time).putDouble(o.come).putLong(o.read).array();
    }

    public Offset deserialize(int version, byte[] bytes) {
      var in = ByteBuffer.wrap(bytes);
      return new Offset(in.getLong(), in.getDouble(), in.getLong());
    }
  }
}
