package example.jobs;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.ClockProvider;
import org.axonframework.messaging.core.MessageType;
import org.axonframework.messaging.core.configuration.MessagingConfigurer;
import org.axonframework.messaging.eventhandling.EventSink;
import org.axonframework.messaging.eventhandling.GenericEventMessage;
import twinrun.kit.HandlerProtocol;
import twinrun.kit.Handlers;

/** Publishes twinrun's events on Axon's event bus, and runs the sweeper when twinrun says so. */
final class HandlersUnderTest implements Handlers {
  private final ObjectMapper json = new ObjectMapper().findAndRegisterModules();
  private final DataSource pool = JobsApplication.pool();
  private final EventSink bus =
      JobsApplication.addReadSide(MessagingConfigurer.create(), pool)
          .start()
          .getComponent(EventSink.class);
  private final Clock clock;
  private StuckJobSweeper sweeper;

  private HandlersUnderTest(Clock clock) {
    this.clock = clock;
    ClockProvider.setClock(clock);
  }

  /** ShedLock remembers that its row exists, which after a reset it does not. */
  @Override
  public void reset(String node) {
    sweeper = new StuckJobSweeper(pool, clock, Duration.ofSeconds(1));
  }

  @Override
  public void handle(Event event) throws Exception {
    Class<?> type = Class.forName(JobEvent.class.getName() + "$" + event.type());
    Object payload = json.treeToValue(event.payload(), type);
    String id = String.valueOf(event.position());
    var message =
        new GenericEventMessage(id, new MessageType(type), payload, Map.of(), event.time());
    bus.publish(null, message).join();
  }

  @Override
  public void sweep(Sender sender) {
    sweeper.sweep(command -> sender.send("JobTimedOut", command.jobId(), command));
  }

  public static void main(String[] arguments) throws IOException {
    HandlerProtocol.serve(HandlersUnderTest::new);
  }
}
