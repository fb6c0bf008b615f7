package twinrun.temporal.classes;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ForkJoinPool;
import twinrun.temporal.classes.Rewriter.Replaces;

/**
 * The machine as Temporal's own classes see it. Run ids come from the case, since a workflow's
 * random numbers follow from them, and what the server would do in the background waits its turn.
 */
public final class ServerMachine {
  private static final Queue<Runnable> BACKGROUND = new ArrayDeque<>();
  private static Random random = Machine.seeded(0);

  private ServerMachine() {}

  /** Makes the ids from now on follow from this number. */
  public static void seed(long seed) {
    random = Machine.seeded(seed + (1L << 32));
  }

  /** Does the background work, oldest first, until there is none. */
  public static void work() {
    while (!BACKGROUND.isEmpty()) {
      BACKGROUND.remove().run();
    }
  }

  @Replaces("java/util/concurrent/ForkJoinPool.execute(Ljava/lang/Runnable;)V")
  public static void execute(ForkJoinPool unused, Runnable task) {
    BACKGROUND.add(task);
  }

  @Replaces("java/util/UUID.randomUUID")
  public static UUID uuid() {
    return Machine.uuid(random);
  }

  @Replaces("java/lang/System.currentTimeMillis")
  public static long millis() {
    return Machine.millis();
  }

  @Replaces("java/lang/System.nanoTime")
  public static long nanos() {
    return Machine.nanos();
  }
}
