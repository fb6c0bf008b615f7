package twinrun.temporal.worker;

import io.temporal.api.common.v1.Payloads;
import io.temporal.api.failure.v1.Failure;
import io.temporal.api.history.v1.ActivityTaskScheduledEventAttributes;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.internal.testservice.ServerRun;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An open activity. It stays in its queue until a step answers it, so that time can pass without an
 * endless series of attempts.
 */
record Activity(Worker worker, ServerRun run, ActivityTaskScheduledEventAttributes scheduled)
    implements Pending {

  /** A run's open activities, the oldest first. */
  static List<Activity> openIn(Worker worker, ServerRun run) {
    Map<Long, Activity> open = new LinkedHashMap<>();
    for (HistoryEvent event : run.history()) {
      if (event.hasActivityTaskScheduledEventAttributes()) {
        var scheduled = event.getActivityTaskScheduledEventAttributes();
        open.put(event.getEventId(), new Activity(worker, run, scheduled));
      }
      open.remove(event.getActivityTaskCompletedEventAttributes().getScheduledEventId());
      open.remove(event.getActivityTaskFailedEventAttributes().getScheduledEventId());
      open.remove(event.getActivityTaskTimedOutEventAttributes().getScheduledEventId());
      open.remove(event.getActivityTaskCanceledEventAttributes().getScheduledEventId());
    }
    return List.copyOf(open.values());
  }

  boolean hasAttempt() {
    return run.hasAttempt(scheduled.getActivityId());
  }

  @Override
  public String name() {
    return scheduled.getActivityType().getName();
  }

  @Override
  public void complete(Payloads result) {
    run.completeActivity(scheduled.getActivityId(), result);
  }

  @Override
  public void fail(Failure failure) {
    run.failActivity(scheduled.getActivityId(), failure);
  }

  @Override
  public boolean canTimeOut() {
    return Pending.ends(scheduled.getRetryPolicy())
        || Pending.ends(scheduled.getScheduleToStartTimeout());
  }

  /** If its attempts are limited, each starts and never answers. Otherwise none starts. */
  @Override
  public void timeOut() {
    worker.passTime(
        MAX_WAIT.toMillis(),
        () -> {
          boolean isOpen = run.isOpen() && openIn(worker, run).contains(this);
          if (isOpen && Pending.ends(scheduled.getRetryPolicy())) {
            run.startAttempt(scheduled.getActivityId());
          }
          return isOpen;
        });
  }
}
