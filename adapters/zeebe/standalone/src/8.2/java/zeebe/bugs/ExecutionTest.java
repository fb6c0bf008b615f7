package zeebe.bugs;

import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_ACTIVATED;
import static org.assertj.core.api.Assertions.assertThat;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.RejectionType;
import io.camunda.zeebe.protocol.record.intent.TimerIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.time.Duration;
import java.time.Instant;
import org.awaitility.Awaitility;
import org.junit.Rule;
import org.junit.Test;

/** Elements and commands that give a wrong result. Each test passes while its bug is there. */
public final class ExecutionTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  private final Client client = new Client(engine);

  @Test
  public void backoffIgnored() {
    long instance = create("backoff-ignored");

    engine
        .job()
        .ofInstance(instance)
        .withType("work")
        .withRetries(1)
        .withBackOff(Duration.ofHours(1))
        .fail();

    assertThat(engine.jobs().withType("work").activate().getValue().getJobs()).hasSize(1);
  }

  @Test
  public void bodySubscribes() {
    create("body-subscribes");

    assertThat(client.rows(ZbColumnFamilies.PROCESS_SUBSCRIPTION_BY_KEY))
        .as("one child's subscriptions")
        .hasSize(2);
  }

  @Test
  public void errorAtThrowEvent() {
    long instance = create("error-at-throw-event");

    var rejection =
        engine
            .job()
            .ofInstance(instance)
            .withType("work")
            .withErrorCode("other")
            .expectRejection()
            .throwError();

    assertThat(rejection.getRejectionType()).isEqualTo(RejectionType.PROCESSING_ERROR);
  }

  @Test
  public void outputListOneBehind() {
    client.complete(create("output-list-one-behind"), "work");

    var copy = RecordingExporter.variableRecords().withName("copy").getFirst();
    assertThat(copy.getValue().getValue()).isEqualTo("[null,null]");
  }

  @Test
  public void pastCycleWaits() {
    var start = Instant.parse("2025-01-01T00:05:00Z");
    engine.getClock().setCurrentTime(start);

    create("past-cycle-waits");

    var timer = RecordingExporter.timerRecords(TimerIntent.CREATED).getFirst().getValue();
    assertThat(Instant.ofEpochMilli(timer.getDueDate())).isEqualTo(start.plusSeconds(300));
  }

  @Test
  public void rejectionUnsubscribes() {
    create("rejection-unsubscribes");
    long callee = client.await("process_2", ELEMENT_ACTIVATED);
    long event = client.await("catch_1", ELEMENT_ACTIVATED);
    assertThat(client.rows(ZbColumnFamilies.MESSAGE_SUBSCRIPTION_BY_KEY)).hasSize(1);

    engine
        .processInstance()
        .withInstanceKey(callee)
        .modification()
        .terminateElement(event)
        .expectRejection()
        .modify();

    // The list of closings that are still to be sent is not rolled back.
    Awaitility.await()
        .until(
            () -> {
              engine.increaseTime(Duration.ofMinutes(1));
              return client.rows(ZbColumnFamilies.MESSAGE_SUBSCRIPTION_BY_KEY).isEmpty();
            });
    assertThat(client.isLive(event)).isTrue();
  }

  @Test
  public void resolvedWithoutRetries() {
    long instance = create("resolved-without-retries");
    engine.job().ofInstance(instance).withType("work").withRetries(0).fail();

    engine.incident().ofInstance(instance).resolve();

    assertThat(engine.jobs().withType("work").activate().getValue().getJobs())
        .singleElement()
        .matches(job -> job.getRetries() == 0);
  }

  @Test
  public void subscribesDespiteIncident() {
    create("subscribes-despite-incident");

    assertThat(client.rows(ZbColumnFamilies.INCIDENTS)).hasSize(1);
    assertThat(client.rows(ZbColumnFamilies.PROCESS_SUBSCRIPTION_BY_KEY)).hasSize(1);
  }

  private long create(String bug) {
    return new KnownCase(engine, bug).create();
  }
}
