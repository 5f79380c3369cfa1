import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * Workload W1 in Flink, tuned by hand: tuples, object reuse, no state and no checkpoints.
 *
 * <p>Usage: Bumps PARALLELISM. Each line of standard input starts a pass. It has a number of ticks, a
 * space, and a folder for them unless they are to be discarded. The answer is the ticks that were
 * bumped, the nanoseconds from the first to the last, and the Unix milliseconds of the first.
 */
public class Bumps {
  static final String[] SYMBOLS = IntStream.range(0, 500).mapToObj(i -> "k" + i).toArray(String[]::new);
  static final AtomicLong bumped = new AtomicLong(), first = new AtomicLong(), last = new AtomicLong();

  public static void main(String[] args) throws Exception {
    var orders = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = orders.readLine()) != null; ) {
      bumped.set(0);
      first.set(Long.MAX_VALUE);
      last.set(Long.MIN_VALUE);
      var order = line.split(" ", 2);
      pass(Integer.parseInt(args[0]), Long.parseLong(order[0]), order[1]);
      long began = System.currentTimeMillis() - (System.nanoTime() - first.get()) / 1_000_000;
      System.out.println(bumped.get() + " " + (last.get() - first.get()) + " " + began);
    }
  }

  static void pass(int parallelism, long records, String output) throws Exception {
    var env = StreamExecutionEnvironment.createLocalEnvironment(parallelism, Peer.configuration());
    var ticks =
        env.fromSequence(0, records - 1)
            .map(new Generate())
            .map(
                tick -> {
                  tick.f2 *= 1.0001;
                  return tick;
                })
            .returns(Peer.TICK)
            .keyBy(tick -> tick.f0, Types.STRING)
            .map(new Bump());
    if (output.isEmpty()) {
      ticks.sinkTo(new DiscardingSink<>());
    } else {
      ticks.map(tick -> tick.f0 + "," + tick.f1 + "," + tick.f2 + "," + tick.f3).sinkTo(Peer.files(output));
    }
    env.execute("bumps");
  }

  static class Generate implements MapFunction<Long, Tuple4<String, Long, Double, Integer>> {
    private final Tuple4<String, Long, Double, Integer> tick = new Tuple4<>();

    @Override
    public Tuple4<String, Long, Double, Integer> map(Long boxed) {
      long id = boxed;
      tick.setFields(SYMBOLS[(int) (id % 500)], boxed, 100 + (id & 1023) * 0.01, (int) (id & 511));
      return tick;
    }
  }

  static class Bump extends RichMapFunction<Tuple4<String, Long, Double, Integer>, Tuple4<String, Long, Double, Integer>> {
    private long count;

    @Override
    public Tuple4<String, Long, Double, Integer> map(Tuple4<String, Long, Double, Integer> tick) {
      if (count++ == 0) {
        first.accumulateAndGet(System.nanoTime(), Math::min);
      }
      tick.f3++;
      return tick;
    }

    @Override
    public void close() {
      bumped.addAndGet(count);
      last.accumulateAndGet(System.nanoTime(), Math::max);
    }
  }
}
