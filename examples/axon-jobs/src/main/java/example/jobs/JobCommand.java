package example.jobs;

import org.axonframework.modelling.annotation.TargetEntityId;

/** What can be asked of a job. */
public sealed interface JobCommand {
  /** The job that it is for. */
  String jobId();

  /** Begins a job of so many items. */
  record CreateJob(@TargetEntityId String jobId, int totalItems) implements JobCommand {}

  /** Reports an item as done. */
  record CompleteItem(@TargetEntityId String jobId, String itemId) implements JobCommand {}

  /** Says that a job has not moved for too long. */
  record TimeOutJob(@TargetEntityId String jobId) implements JobCommand {}
}
