package example.jobs;

import example.jobs.JobCommand.CompleteItem;
import example.jobs.JobCommand.CreateJob;
import example.jobs.JobCommand.TimeOutJob;
import example.jobs.JobEvent.ItemCompleted;
import example.jobs.JobEvent.JobCreated;
import example.jobs.JobEvent.JobTimedOut;
import java.time.Clock;
import org.axonframework.messaging.commandhandling.annotation.CommandHandler;
import org.axonframework.messaging.eventhandling.gateway.EventAppender;
import org.axonframework.modelling.annotation.InjectEntity;

/** Turns commands into events. A command that has already taken effect gives none. */
final class JobCommandHandlers {
  @CommandHandler
  void handle(CreateJob command, @InjectEntity Job job, EventAppender events, Clock clock) {
    if (!job.exists() && command.totalItems() > 0) {
      events.append(new JobCreated(command.jobId(), command.totalItems(), clock.instant()));
    }
  }

  @CommandHandler
  void handle(CompleteItem command, @InjectEntity Job job, EventAppender events) {
    if (job.awaitsItems() && !job.hasCompleted(command.itemId())) {
      events.append(new ItemCompleted(command.jobId(), command.itemId()));
    }
  }

  @CommandHandler
  void handle(TimeOutJob command, @InjectEntity Job job, EventAppender events) {
    if (job.awaitsItems() && !job.isOverdue()) {
      events.append(new JobTimedOut(command.jobId()));
    }
  }
}
