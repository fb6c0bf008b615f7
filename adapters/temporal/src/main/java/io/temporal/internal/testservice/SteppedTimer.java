package io.temporal.internal.testservice;

import io.temporal.workflow.Functions;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/**
 * The test server's clock. The server's own also moves with real time, and skips whenever nothing
 * holds a lock. This one skips only when a step asks, so it needs no locks.
 */
final class SteppedTimer implements SelfAdvancingTimer, LockHandle {
  private record Task(long dueMs, long number, Runnable work) {}

  private final TreeSet<Task> tasks =
      new TreeSet<>(Comparator.comparingLong(Task::dueMs).thenComparingLong(Task::number));
  private long nowMs;
  private long taskCount;

  SteppedTimer(long nowMs) {
    this.nowMs = nowMs;
  }

  /** Skips to the next task that is due by then, and runs it. With none, skips to that time. */
  boolean fireNext(long untilMs) {
    if (tasks.isEmpty() || tasks.first().dueMs() > untilMs) {
      skipTo(Instant.ofEpochMilli(untilMs));
      return false;
    }
    Task task = tasks.removeFirst();
    skipTo(Instant.ofEpochMilli(task.dueMs()));
    task.work().run();
    return true;
  }

  @Override
  public Functions.Proc schedule(Duration delay, Runnable work) {
    return schedule(delay, work, "");
  }

  @Override
  public Functions.Proc schedule(Duration delay, Runnable work, String description) {
    return scheduleAt(Instant.ofEpochMilli(nowMs).plus(delay), work, description);
  }

  @Override
  public Functions.Proc scheduleAt(Instant due, Runnable work, String description) {
    var task = new Task(due.toEpochMilli(), taskCount++, work);
    tasks.add(task);
    Runnable cancel = () -> tasks.remove(task);
    return cancel::run;
  }

  @Override
  public LongSupplier getClock() {
    return () -> nowMs;
  }

  @Override
  public Instant skip(Duration duration) {
    nowMs += duration.toMillis();
    return Instant.ofEpochMilli(nowMs);
  }

  @Override
  public void skipTo(Instant time) {
    nowMs = Math.max(nowMs, time.toEpochMilli());
  }

  @Override
  public LockHandle lockTimeSkipping(String caller) {
    return this;
  }

  @Override
  public void unlockTimeSkipping(String caller) {}

  @Override
  public void unlock() {}

  @Override
  public void unlock(String caller) {}

  @Override
  public void updateLocks(List<RequestContext.TimerLockChange> updates) {}

  @Override
  public void getDiagnostics(StringBuilder result) {}

  @Override
  public void shutdown() {}
}
