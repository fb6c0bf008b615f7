package twinrun.zeebe.engine;

import io.camunda.zeebe.stream.api.scheduling.ProcessingScheduleService;
import io.camunda.zeebe.stream.api.scheduling.Task;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import twinrun.zeebe.node.Node.Sweep;

/**
 * Holds the tasks that the engine schedules, until a sweep of their kind runs them. Those of no
 * kind never run: they set up users and roles, export metrics or serve batch operations.
 */
final class Checkers {
  /** A task's kind, by a word in the name of its class or of a class that schedules it. */
  private static final List<Map.Entry<String, Sweep>> KINDS =
      List.of(
          Map.entry("DueDateTimerCheck", Sweep.TIMERS),
          Map.entry("JobBackoff", Sweep.JOB_BACKOFFS),
          Map.entry("JobTimeout", Sweep.JOB_TIMEOUTS),
          Map.entry("MessageTimeToLive", Sweep.MESSAGES),
          Map.entry("MessageStartDedup", Sweep.MESSAGES),
          Map.entry("Pending", Sweep.RESENDS),
          Map.entry("Redistribut", Sweep.RESENDS),
          Map.entry("LockRelease", Sweep.RESENDS));

  /** Zeebe may wake its checkers of timers and backoffs this long after something is due. */
  private static final long RESOLUTION_MS = 200;

  private final InstantSource clock;
  private final List<Scheduled> waiting = new ArrayList<>();
  private Sweep running;

  /** It is compared by identity, as the same task may be scheduled twice. */
  private static final class Scheduled {
    Sweep kind;
    long dueMs;
    boolean repeats;
    Object task;
  }

  Checkers(InstantSource clock) {
    this.clock = clock;
  }

  ProcessingScheduleService asService() {
    return Proxies.of(ProcessingScheduleService.class, this::schedule);
  }

  /** Runs the waiting tasks of one kind. Those that write commands go to the caller. */
  void run(Sweep kind, Consumer<Task> execute) {
    // These two are woken for what is due, so a late wake-up must show. The others poll.
    boolean polls = kind != Sweep.TIMERS && kind != Sweep.JOB_BACKOFFS;
    long untilMs = polls ? Long.MAX_VALUE : clock.millis() + RESOLUTION_MS;
    running = kind;
    for (Scheduled scheduled : List.copyOf(waiting)) {
      if (scheduled.kind != kind
          || scheduled.dueMs > untilMs
          || !(scheduled.repeats || waiting.remove(scheduled))) {
        continue;
      }
      if (scheduled.task instanceof Task task) {
        execute.accept(task);
      } else {
        ((Runnable) scheduled.task).run();
      }
    }
    running = null;
  }

  /** Every method takes a delay or an instant, and then a task. */
  private Object schedule(Method method, Object[] arguments) {
    var scheduled = new Scheduled();
    scheduled.task = arguments[1];
    scheduled.kind = running != null ? running : kindOf(scheduled.task).orElse(null);
    scheduled.repeats = method.getName().startsWith("runAtFixedRate");
    scheduled.dueMs =
        arguments[0] instanceof Duration delay
            ? clock.millis() + delay.toMillis()
            : (Long) arguments[0];
    waiting.add(scheduled);
    if (method.getReturnType() == void.class) {
      return null;
    }
    return Proxies.of(method.getReturnType(), (cancel, none) -> waiting.remove(scheduled));
  }

  private static Optional<Sweep> kindOf(Object task) {
    return StackWalker.getInstance()
        .walk(
            frames ->
                Stream.concat(
                        Stream.of(task.getClass().getName()),
                        frames.map(StackWalker.StackFrame::getClassName))
                    .flatMap(name -> KINDS.stream().filter(kind -> name.contains(kind.getKey())))
                    .map(Map.Entry::getValue)
                    .findFirst());
  }
}
