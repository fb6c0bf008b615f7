package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.publish;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceCreationIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessMessageSubscriptionIntent;
import java.time.Duration;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.Rule;
import org.junit.Test;

/** Event subprocesses that hang or spin. Each test passes while its bug is there. */
public final class EventSubprocessTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void escalationInHandlerHangs() {
    zeebe.deploy("escalation-in-handler-hangs", "model.bpmn");

    zeebe.send(create("p"));

    assertThat(log.live()).containsExactly("p", "handler", "again");
  }

  @Test
  public void handlerCatchesItself() {
    zeebe.deploy("handler-catches-itself", "model_1.bpmn");

    zeebe.write(create("process_1"));

    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> log.completed().stream().filter("start_3"::equals).count() > 50);
    engine.pauseProcessing(1);
  }

  @Test
  public void handlerTakesWrongTrigger() {
    zeebe.deploy("handler-takes-wrong-trigger", "model.bpmn");
    zeebe.send(publish("m", "k", Duration.ofHours(1), Map.of()));

    zeebe.send(create("p", "handler"));

    assertThat(log.live()).containsExactly("p");
  }

  @Test
  public void nestedHandlerIgnored() {
    zeebe.deploy("nested-handler-ignored", "model.bpmn");
    zeebe.send(create("p"));
    zeebe.send(publish("m", "k"));

    zeebe.send(publish("n", "k"));

    assertThat(log.rejections(ProcessMessageSubscriptionIntent.CORRELATE)).hasSize(1);
    assertThat(log.live()).containsExactly("p", "outer", "u");
  }

  @Test
  public void nestedHandlerNeverStarts() {
    zeebe.deploy("nested-handler-never-starts", "model.bpmn");
    zeebe.send(create("p"));

    zeebe.send(publish("m", "k"));

    assertThat(log.live()).containsExactly("p", "t", "outer");
  }

  @Test
  public void refusedMessageSpins() {
    zeebe.deploy("refused-message-spins", "model_1.bpmn");
    zeebe.send(publish("paid", "a", Duration.ofDays(1), Map.of()));
    zeebe.send(create("process_1"));

    zeebe.send(publish("sent", "a"));

    assertThat(log.live()).isEmpty();
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              engine.increaseTime(Duration.ofMinutes(1));
              return log.rejections(ProcessMessageSubscriptionIntent.CORRELATE).size() > 5;
            });
  }

  @Test
  public void scopeEndsBeforeActivation() {
    zeebe.deploy("scope-ends-before-activation", "model.bpmn");

    zeebe.send(create("p"));

    assertThat(log.rejections(ProcessInstanceCreationIntent.CREATE))
        .singleElement()
        .asString()
        .startsWith("PROCESSING_ERROR");
  }
}
