package example.jobs;

import example.jobs.JobEvent.ItemCompleted;
import example.jobs.JobEvent.JobCreated;
import example.jobs.JobEvent.JobTimedOut;
import java.time.Clock;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import org.axonframework.eventsourcing.annotation.EventSourcedEntity;
import org.axonframework.eventsourcing.annotation.EventSourcingHandler;
import org.axonframework.eventsourcing.annotation.reflection.EntityCreator;

/** One job, as its events have left it. {@link JobCommandHandlers} decides by it. */
@EventSourcedEntity(tagKey = "jobId")
public final class Job {
  private final Set<String> completedItems = new HashSet<>();
  private int totalItems;
  private Instant createdAt;
  private boolean isOverdue;

  /** A job with no events. */
  @EntityCreator
  public Job() {}

  boolean exists() {
    return createdAt != null;
  }

  boolean awaitsItems() {
    return completedItems.size() < totalItems;
  }

  boolean hasCompleted(String itemId) {
    return completedItems.contains(itemId);
  }

  boolean isOverdue() {
    return isOverdue;
  }

  @EventSourcingHandler
  void on(JobCreated event, Clock clock) {
    totalItems = event.totalItems();
    createdAt = Flaw.CLOCK_IN_ENTITY.isOn() ? clock.instant() : event.at();
  }

  @EventSourcingHandler
  void on(ItemCompleted event) {
    completedItems.add(event.itemId());
  }

  @EventSourcingHandler
  void on(JobTimedOut event) {
    isOverdue = true;
  }
}
