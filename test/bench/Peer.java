import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.reader.StreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.StreamReadFeature;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.util.Collector;

/**
 * One-minute bars in Flink, tuned by hand: tuples, object reuse, parsers that validate nothing,
 * one timer a window and no checkpoints.
 *
 * <p>Usage: Peer INPUT PARALLELISM. Each line of standard input names an output folder and starts
 * a pass; the answer is the nanoseconds from the pass's first record to its last bar. The JVM
 * stays warm in between. A tick is the tuple (symbol, time in ms, price, volume).
 */
public class Peer {
  static final TypeInformation<Tuple4<String, Long, Double, Integer>> TICK =
      Types.TUPLE(Types.STRING, Types.LONG, Types.DOUBLE, Types.INT);
  static final long MINUTE = 60_000;
  static final AtomicLong firstRecord = new AtomicLong();
  static final AtomicLong lastBar = new AtomicLong();

  public static void main(String[] args) throws Exception {
    var orders = new BufferedReader(new InputStreamReader(System.in));
    for (String output; (output = orders.readLine()) != null; ) {
      firstRecord.set(Long.MAX_VALUE);
      lastBar.set(Long.MIN_VALUE);
      pass(args[0], Integer.parseInt(args[1]), output);
      System.out.println(lastBar.get() - firstRecord.get());
    }
  }

  static void pass(String input, int parallelism, String output) throws Exception {
    var env = StreamExecutionEnvironment.createLocalEnvironment(parallelism, configuration());
    boolean json = input.endsWith(".jsonl");
    var source =
        FileSource.forRecordStreamFormat(new Ticks(json), new Path(input))
            .setFileEnumerator(() -> (paths, wanted) -> splits(input, parallelism, !json))
            .build();
    var eventTime =
        WatermarkStrategy.<Tuple4<String, Long, Double, Integer>>forMonotonousTimestamps()
            .withTimestampAssigner((tick, previous) -> tick.f1);
    env.fromSource(source, eventTime, "ticks", TICK)
        .filter(new Traded())
        .keyBy(tick -> tick.f0, Types.STRING)
        .process(new Bars())
        .sinkTo(files(output));
    env.execute("bars");
  }

  static FileSink<String> files(String folder) {
    return FileSink.forRowFormat(new Path(folder), new SimpleStringEncoder<String>())
        .withBucketAssigner(new BasePathBucketAssigner<>())
        .build();
  }

  static Configuration configuration() {
    var c = new Configuration();
    for (String key :
        List.of(
            "jobmanager.bind-host", "jobmanager.rpc.address", "taskmanager.bind-host",
            "taskmanager.host", "rest.bind-address", "rest.address")) {
      c.setString(key, "127.0.0.1");
    }
    c.setString("rest.bind-port", "0");
    c.setString("web.submit.enable", "false");
    c.setString("security.delegation.tokens.enabled", "false");
    c.setString("pipeline.object-reuse", "true");
    c.setString("pipeline.generic-types", "false"); // fail rather than fall back to Kryo
    return c;
  }

  /** Cuts the file at line ends, into one split for each reader. */
  static List<FileSourceSplit> splits(String path, int count, boolean header) throws IOException {
    var splits = new ArrayList<FileSourceSplit>();
    try (var file = new RandomAccessFile(path, "r")) {
      if (header) {
        file.readLine();
      }
      long size = file.length();
      for (int i = 1; i <= count; i++) {
        long start = file.getFilePointer();
        file.seek(size * i / count - 1);
        file.readLine();
        long length = file.getFilePointer() - start;
        splits.add(new FileSourceSplit(String.valueOf(i), new Path(path), start, length, 0, size));
      }
    }
    return splits;
  }

  static class Traded extends RichFilterFunction<Tuple4<String, Long, Double, Integer>> {
    private boolean begun;

    @Override
    public boolean filter(Tuple4<String, Long, Double, Integer> tick) {
      if (!begun) {
        begun = true;
        firstRecord.accumulateAndGet(System.nanoTime(), Math::min);
      }
      return tick.f3 > 0;
    }
  }

  public static class Bar {
    public long trades;
    public long volume;
    public double turnover;
  }

  /** Changes its state in place, which only the heap backend allows. */
  static class Bars extends KeyedProcessFunction<String, Tuple4<String, Long, Double, Integer>, String> {
    private transient MapState<Long, Bar> bars;

    @Override
    public void open(OpenContext context) {
      bars = getRuntimeContext().getMapState(new MapStateDescriptor<>("bars", Long.class, Bar.class));
    }

    @Override
    public void processElement(Tuple4<String, Long, Double, Integer> tick, Context context, Collector<String> out)
        throws Exception {
      Long start = tick.f1 - tick.f1 % MINUTE;
      Bar bar = bars.get(start);
      if (bar == null) {
        bar = new Bar();
        bars.put(start, bar);
        context.timerService().registerEventTimeTimer(start + MINUTE - 1);
      }
      bar.trades++;
      bar.volume += tick.f3;
      bar.turnover += tick.f2 * tick.f3;
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) throws Exception {
      long start = time + 1 - MINUTE;
      Bar bar = bars.get(start);
      bars.remove(start);
      out.collect(
          context.getCurrentKey() + "," + start + "," + bar.trades + "," + bar.volume + "," + bar.turnover / bar.volume);
    }

    @Override
    public void close() {
      lastBar.accumulateAndGet(System.nanoTime(), Math::max);
    }
  }

  static class Ticks implements StreamFormat<Tuple4<String, Long, Double, Integer>> {
    private final boolean json;

    Ticks(boolean json) {
      this.json = json;
    }

    @Override
    public Reader<Tuple4<String, Long, Double, Integer>> createReader(
        Configuration config, FSDataInputStream file, long size, long splitEnd) throws IOException {
      var split = new Split(file, splitEnd - file.getPos());
      return json ? new JsonTicks(split) : new CsvTicks(split);
    }

    @Override
    public Reader<Tuple4<String, Long, Double, Integer>> restoreReader(
        Configuration config, FSDataInputStream file, long offset, long size, long splitEnd) {
      throw new UnsupportedOperationException("the benchmark takes no checkpoints");
    }

    @Override
    public boolean isSplittable() {
      return true;
    }

    @Override
    public TypeInformation<Tuple4<String, Long, Double, Integer>> getProducedType() {
      return TICK;
    }
  }

  /** The next so many bytes of a file. */
  static class Split extends InputStream {
    private final InputStream file;
    private long remaining;

    Split(InputStream file, long length) {
      this.file = file;
      this.remaining = length;
    }

    @Override
    public int read() throws IOException {
      return remaining-- > 0 ? file.read() : -1;
    }

    @Override
    public int read(byte[] into, int at, int most) throws IOException {
      int got = remaining > 0 ? file.read(into, at, (int) Math.min(most, remaining)) : -1;
      remaining -= Math.max(got, 0);
      return got;
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }

  /** Knows the columns' order, and that no line is long, quoted or wrong. */
  static class CsvTicks implements StreamFormat.Reader<Tuple4<String, Long, Double, Integer>> {
    private static final int LONGEST_LINE = 256;
    private final InputStream split;
    private final byte[] buffer = new byte[1 << 16];
    private int position;
    private int filled;

    CsvTicks(InputStream split) {
      this.split = split;
    }

    @Override
    public Tuple4<String, Long, Double, Integer> read() throws IOException {
      if (filled - position < LONGEST_LINE && !refill()) {
        return null;
      }
      final byte[] bytes = buffer;
      int at = position;
      while (bytes[at] != ',') {
        at++;
      }
      String symbol = new String(bytes, position, at - position, StandardCharsets.ISO_8859_1);
      long time = 0;
      for (at++; bytes[at] != ','; at++) {
        time = 10 * time + (bytes[at] - '0');
      }
      long digits = 0;
      long scale = 1;
      for (at++; bytes[at] != '.'; at++) {
        digits = 10 * digits + (bytes[at] - '0');
      }
      for (at++; bytes[at] != ','; at++, scale *= 10) {
        digits = 10 * digits + (bytes[at] - '0');
      }
      int volume = 0;
      for (at++; bytes[at] != '\n'; at++) {
        volume = 10 * volume + (bytes[at] - '0');
      }
      position = at + 1;
      return new Tuple4<>(symbol, time, (double) digits / scale, volume);
    }

    private boolean refill() throws IOException {
      filled -= position;
      System.arraycopy(buffer, position, buffer, 0, filled);
      position = 0;
      filled += split.readNBytes(buffer, filled, buffer.length - filled);
      return filled > 0;
    }

    @Override
    public void close() throws IOException {
      split.close();
    }
  }

  /** One streaming parser for the whole split. */
  static class JsonTicks implements StreamFormat.Reader<Tuple4<String, Long, Double, Integer>> {
    private final JsonParser parser;

    JsonTicks(InputStream split) throws IOException {
      parser = JsonFactory.builder().enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER).build().createParser(split);
    }

    @Override
    public Tuple4<String, Long, Double, Integer> read() throws IOException {
      if (parser.nextToken() == null) {
        return null;
      }
      var tick = new Tuple4<String, Long, Double, Integer>();
      for (String name; (name = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        switch (name) {
          case "symbol" -> tick.f0 = parser.getText();
          case "time_ms" -> tick.f1 = parser.getLongValue();
          case "price" -> tick.f2 = parser.getDoubleValue();
          case "volume" -> tick.f3 = parser.getIntValue();
          default -> parser.skipChildren();
        }
      }
      return tick;
    }

    @Override
    public void close() throws IOException {
      parser.close();
    }
  }
}
