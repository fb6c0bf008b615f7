package example.jobs;

import com.zaxxer.hikari.HikariDataSource;
import example.jobs.JobCommand.CompleteItem;
import example.jobs.JobCommand.CreateJob;
import java.time.Clock;
import java.time.Duration;
import java.util.Scanner;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.axonframework.eventsourcing.configuration.EventSourcedEntityModule;
import org.axonframework.eventsourcing.configuration.EventSourcingConfigurer;
import org.axonframework.messaging.commandhandling.configuration.CommandHandlingModule;
import org.axonframework.messaging.commandhandling.gateway.CommandGateway;
import org.axonframework.messaging.core.configuration.MessagingConfigurer;
import org.axonframework.messaging.core.unitofwork.transaction.TransactionManager;

/** Tracks jobs of many items. It reads {@code create JOB COUNT} and {@code complete JOB ITEM}. */
final class JobsApplication {
  private JobsApplication() {}

  static DataSource pool() {
    var pool = new HikariDataSource();
    pool.setJdbcUrl(System.getenv("JDBC_DATABASE_URL"));
    pool.setMaximumPoolSize(2);
    return pool;
  }

  /** The entity and its commands. */
  static EventSourcingConfigurer writeSide(Clock clock) {
    return EventSourcingConfigurer.create()
        .componentRegistry(registry -> registry.registerComponent(Clock.class, unused -> clock))
        .registerEntity(EventSourcedEntityModule.autodetected(String.class, Job.class))
        .registerCommandHandlingModule(
            CommandHandlingModule.named("jobs")
                .commandHandlers()
                .annotatedCommandHandlingComponent(unused -> new JobCommandHandlers()));
  }

  /** Adds the handlers of {@code job_state}, with a transaction for each unit of work. */
  static MessagingConfigurer addReadSide(MessagingConfigurer messaging, DataSource pool) {
    var database = new Database(pool);
    var handlers = new JobStateHandlers(database);
    return messaging
        .componentRegistry(it -> it.registerComponent(TransactionManager.class, unused -> database))
        .eventProcessing(
            processing ->
                processing.subscribing(
                    it ->
                        it.defaultProcessor(
                            "job_state", parts -> parts.autodetected(unused -> handlers))));
  }

  public static void main(String[] arguments) {
    DataSource pool = pool();
    Clock clock = Clock.systemUTC();
    var axon = writeSide(clock).messaging(messaging -> addReadSide(messaging, pool)).start();
    CommandGateway commands = axon.getComponent(CommandGateway.class);
    var sweeper = new StuckJobSweeper(pool, clock, Duration.ofMinutes(10));
    try (var scheduler = Executors.newSingleThreadScheduledExecutor();
        var input = new Scanner(System.in)) {
      scheduler.scheduleAtFixedRate(
          () -> sweeper.sweep(commands::sendAndWait), 0, 1, TimeUnit.MINUTES);
      while (input.hasNext()) {
        commands.sendAndWait(
            switch (input.next()) {
              case "create" -> new CreateJob(input.next(), input.nextInt());
              case "complete" -> new CompleteItem(input.next(), input.next());
              default -> throw new IllegalArgumentException("the commands are create and complete");
            });
      }
    } finally {
      axon.shutdown();
    }
  }
}
