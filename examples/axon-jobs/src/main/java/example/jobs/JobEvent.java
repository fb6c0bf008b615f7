package example.jobs;

import java.time.Instant;
import org.axonframework.eventsourcing.annotation.EventTag;

/** What has happened to a job. */
public sealed interface JobEvent {
  /** The job that it is about. */
  String jobId();

  /** A job has begun. */
  record JobCreated(@EventTag String jobId, int totalItems, Instant at) implements JobEvent {}

  /** One of its items is done. */
  record ItemCompleted(@EventTag String jobId, String itemId) implements JobEvent {}

  /** It has not moved for too long. Its items may still be done. */
  record JobTimedOut(@EventTag String jobId) implements JobEvent {}
}
