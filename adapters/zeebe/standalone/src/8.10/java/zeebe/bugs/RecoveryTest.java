package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Client.oneTask;

import io.camunda.zeebe.db.impl.DbBytes;
import io.camunda.zeebe.engine.state.ProcessingDbState;
import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.RejectionType;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import io.camunda.zeebe.stream.impl.StreamProcessorMode;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.Rule;
import org.junit.Test;

/** Bugs of replay and snapshots. Each test passes while its bug is there. */
public final class RecoveryTest {
  // By default the exporter is cleared once the engine runs, which can lose its first export.
  @Rule
  public final EngineRule engine =
      EngineRule.singlePartition()
          .withResetRecordingExporterTestWatcherMode(
              EngineRule.ResetRecordingExporterTestWatcherMode
                  .BEFORE_ALL_TESTS_AND_AFTER_EACH_TEST);

  private final Client client = new Client(engine);

  @Test
  public void jobMetricsReadTheClock() {
    awaitFirstExport();
    engine.getClock().pinCurrentTime();
    client.deployAndCreate(oneTask().done());
    long processedAtMs = engine.getClock().getTimeMillis();
    assertThat(numbers(ZbColumnFamilies.JOB_METRICS_META)).contains(processedAtMs);

    long position = engine.getStreamProcessor(1).getLastProcessedPositionAsync().join();
    engine.increaseTime(Duration.ofSeconds(1));
    engine.stop();
    engine.start(StreamProcessorMode.REPLAY, false);
    Awaitility.await()
        .until(
            () -> engine.getStreamProcessor(1).getLastProcessedPositionAsync().join() == position);

    assertThat(numbers(ZbColumnFamilies.JOB_METRICS_META))
        .contains(processedAtMs + 1000)
        .doesNotContain(processedAtMs);
  }

  @Test
  public void jobMetricsAfterRollback() {
    awaitFirstExport();
    // The job is created first. The copies then overflow the batch, which is done again in parts.
    client.deploy(
        oneTask()
            .moveToNode("start")
            .scriptTask("a", it -> it.zeebeExpression("text").zeebeResultVariable("a"))
            .scriptTask("b", it -> it.zeebeExpression("text").zeebeResultVariable("b"))
            .scriptTask("c", it -> it.zeebeExpression("text").zeebeResultVariable("c"))
            .done());

    engine
        .processInstance()
        .ofBpmnProcessId("p")
        .withVariable("text", "x".repeat(900_000))
        .create();

    client.await("c", ProcessInstanceIntent.ELEMENT_COMPLETED);
    assertThat(client.rows(ZbColumnFamilies.JOB_METRICS)).hasSize(1);
    assertThat(client.rows(ZbColumnFamilies.JOB_METRICS_STRING_ENCODING)).isEmpty();
  }

  @Test
  public void awaitedResultLost() {
    client.deploy(oneTask().done());
    var creation = engine.processInstance().ofBpmnProcessId("p").withResult();
    creation.withRequestId(1).withRequestStreamId(1).asyncCreate();
    client.await("task", ProcessInstanceIntent.ELEMENT_ACTIVATED);
    assertThat(client.rows(ZbColumnFamilies.AWAIT_WORKLOW_RESULT)).hasSize(1);

    engine.replay();

    assertThat(client.rows(ZbColumnFamilies.AWAIT_WORKLOW_RESULT)).isEmpty();
  }

  @Test
  public void messageCountAfterSnapshot() {
    buffer("first");
    engine.snapshot();
    buffer("second");
    assertThat(numbers(ZbColumnFamilies.MESSAGE_STATS)).containsExactly(2L);

    engine.replay();

    assertThat(client.rows(ZbColumnFamilies.MESSAGE_KEY)).hasSize(2);
    assertThat(numbers(ZbColumnFamilies.MESSAGE_STATS)).containsExactly(1L);
  }

  @Test
  public void messageCountAfterRollback() {
    client.deploy(Bpmn.createExecutableProcess("p").startEvent().message("large").done());
    // The message fits in a batch, but not with the copies that starting an instance takes.
    var rejection =
        engine
            .message()
            .withName("large")
            .withCorrelationKey("k")
            .withVariables(Map.of("text", "x".repeat(1_500_000)))
            .expectRejection()
            .publish();
    assertThat(rejection.getRejectionType()).isEqualTo(RejectionType.EXCEEDED_BATCH_RECORD_SIZE);

    buffer("small");

    assertThat(client.rows(ZbColumnFamilies.MESSAGE_KEY)).hasSize(1);
    assertThat(numbers(ZbColumnFamilies.MESSAGE_STATS)).containsExactly(2L);
  }

  @Test
  public void deletedDefinitionReturns() {
    long definition = client.deploy(oneTask().done());
    client.create();
    engine.resourceDeletion().withResourceKey(definition).delete();
    engine.processInstance().ofBpmnProcessId("p").expectRejection().create();

    engine.snapshot();
    engine.replay();

    assertThat(client.isLive(client.create())).isTrue();
  }

  /** A new leader exports the job metrics at once, which clears them. */
  private void awaitFirstExport() {
    RecordingExporter.records().withValueType(ValueType.JOB_METRICS_BATCH).onlyEvents().await();
  }

  private void buffer(String name) {
    engine.message().withName(name).withCorrelationKey("k").publish();
    client.awaitIdle();
  }

  /** The test engine's own view takes every value for MessagePack, and so shows these as 0. */
  private List<Long> numbers(ZbColumnFamilies family) {
    List<Long> numbers = new ArrayList<>();
    ((ProcessingDbState) engine.getProcessingState())
        .forEach(
            family,
            new DbBytes(),
            new DbBytes(),
            (key, value) -> numbers.add(ByteBuffer.wrap(value.getBytes()).getLong()));
    return numbers;
  }
}
