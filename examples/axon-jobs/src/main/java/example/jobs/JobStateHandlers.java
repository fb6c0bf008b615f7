package example.jobs;

import example.jobs.JobEvent.ItemCompleted;
import example.jobs.JobEvent.JobCreated;
import example.jobs.JobEvent.JobTimedOut;
import java.time.Instant;
import java.time.ZoneOffset;
import org.axonframework.messaging.eventhandling.annotation.EventHandler;
import org.axonframework.messaging.eventhandling.annotation.Timestamp;

/** Keeps the table {@code job_state}. */
final class JobStateHandlers {
  private final Database database;

  JobStateHandlers(Database database) {
    this.database = database;
  }

  @EventHandler
  void on(JobCreated event, @Timestamp Instant at) {
    database.run(
        "INSERT INTO job_state (job_id, total_items, updated_at) VALUES (?, ?, ?)"
            + " ON CONFLICT DO NOTHING",
        event.jobId(),
        event.totalItems(),
        at.atOffset(ZoneOffset.UTC));
  }

  @EventHandler
  void on(ItemCompleted event, @Timestamp Instant at) {
    String job = event.jobId();
    if (!Flaw.NAIVE_COUNTER.isOn() && !addToLedger(event)) {
      return;
    }
    if (Flaw.LOAD_AND_SAVE.isOn()) {
      var loaded = database.run("SELECT completed_items FROM job_state WHERE job_id = ?", job);
      int completed = Integer.parseInt(loaded.getFirst()) + 1;
      update(job, "completed_items = ?", completed);
    } else {
      update(job, "completed_items = completed_items + ?", 1);
    }
    // Items are handled in any order, so the latest time wins and not the last to arrive.
    String time = Flaw.NOW.isOn() ? "greatest(NOW(), ?)" : "greatest(updated_at, ?)";
    update(job, "updated_at = " + time, at.atOffset(ZoneOffset.UTC));
  }

  @EventHandler
  void on(JobTimedOut event) {
    update(event.jobId(), "is_overdue = ?", true);
  }

  /** Returns whether the item is new there. */
  private boolean addToLedger(ItemCompleted event) {
    String sql = "INSERT INTO job_item VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING item_id";
    return !database.run(sql, event.jobId(), event.itemId()).isEmpty();
  }

  private void update(String job, String assignment, Object value) {
    database.run("UPDATE job_state SET " + assignment + " WHERE job_id = ?", value, job);
  }
}
