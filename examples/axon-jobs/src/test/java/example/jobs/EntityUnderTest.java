package example.jobs;

import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.axonframework.common.configuration.Configuration;
import org.axonframework.eventsourcing.eventstore.EventStore;
import org.axonframework.messaging.commandhandling.gateway.CommandGateway;
import org.axonframework.messaging.core.unitofwork.UnitOfWorkFactory;
import org.axonframework.messaging.eventhandling.gateway.EventGateway;
import org.axonframework.modelling.StateManager;
import twinrun.kit.Aggregate;
import twinrun.kit.EventSourced;

/** Sends twinrun's commands through Axon, and has Axon source each job from its event store. */
final class EntityUnderTest implements EventSourced<JobCommand, JobEvent> {
  private final Configuration axon;
  private final List<JobEvent> events = new ArrayList<>();

  private EntityUnderTest(Clock clock) {
    axon = JobsApplication.writeSide(clock).start();
    axon.getComponent(EventStore.class)
        .subscribe(
            (messages, context) -> {
              messages.forEach(message -> events.add((JobEvent) message.payload()));
              return CompletableFuture.completedFuture(null);
            });
  }

  @Override
  public List<JobEvent> process(JobCommand command) {
    int before = events.size();
    axon.getComponent(CommandGateway.class).sendAndWait(command);
    return List.copyOf(events.subList(before, events.size()));
  }

  @Override
  public boolean appliesItsEvents() {
    return true;
  }

  @Override
  public void apply(JobEvent event) {
    axon.getComponent(EventGateway.class).publish(null, event).join();
  }

  @Override
  public Object state() {
    Map<String, Job> jobs = new TreeMap<>();
    events.forEach(event -> jobs.computeIfAbsent(event.jobId(), this::load));
    return Map.of("jobs", jobs);
  }

  private Job load(String jobId) {
    StateManager entities = axon.getComponent(StateManager.class);
    return axon.getComponent(UnitOfWorkFactory.class)
        .create()
        .executeWithResult(context -> entities.loadEntity(Job.class, jobId, context))
        .join();
  }

  public static void main(String[] arguments) throws IOException {
    Aggregate.of("axon-jobs", EntityUnderTest::new)
        .commands(JobCommand.class)
        .events(JobEvent.class)
        .serve();
  }
}
