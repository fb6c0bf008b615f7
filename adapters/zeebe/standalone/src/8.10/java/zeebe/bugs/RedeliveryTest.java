package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.impl.record.value.signal.SignalRecord;
import io.camunda.zeebe.protocol.record.intent.CommandDistributionIntent;
import io.camunda.zeebe.protocol.record.intent.MessageSubscriptionIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessMessageSubscriptionIntent;
import io.camunda.zeebe.protocol.record.intent.SignalIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import io.camunda.zeebe.util.buffer.BufferUtil;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.Rule;
import org.junit.Test;

/** Sends between partitions that arrive twice. Each test passes while its bug is there. */
public final class RedeliveryTest {
  @Rule public final EngineRule engine = EngineRule.multiplePartition(2);
  private final Client client = new Client(engine);

  @Test
  public void signalRepeats() {
    client.deploy(
        Bpmn.createExecutableProcess("p")
            .startEvent()
            .intermediateCatchEvent("catch")
            .signal("s")
            .done());
    // Zeebe sends the broadcast again by itself, since its acknowledgement is lost.
    engine.interceptInterPartitionCommands(
        (partition, type, intent, key, command) -> intent != CommandDistributionIntent.ACKNOWLEDGE);
    var signal = new SignalRecord().setSignalName("s");
    engine.writeCommandOnPartition(1, -1, SignalIntent.BROADCAST, signal);
    RecordingExporter.signalRecords(SignalIntent.BROADCASTED).withPartitionId(2).await();

    engine.processInstance().ofBpmnProcessId("p").onPartition(2).create();
    client.await("catch", ProcessInstanceIntent.ELEMENT_ACTIVATED);

    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              engine.increaseTime(Duration.ofMinutes(1));
              return RecordingExporter.getRecords().stream()
                  .anyMatch(
                      it ->
                          it.getIntent() == ProcessInstanceIntent.ELEMENT_COMPLETED
                              && it.getValue().toJson().contains("\"catch\""));
            });
  }

  @Test
  public void repeatedOpenLeaks() {
    // The messages with the correlation key b are on the first partition.
    client.deploy(
        Bpmn.createExecutableProcess("p")
            .startEvent()
            .receiveTask()
            .message(it -> it.name("m").zeebeCorrelationKey("=\"b\""))
            .done());
    long instance = engine.processInstance().ofBpmnProcessId("p").onPartition(2).create();
    var open =
        RecordingExporter.messageSubscriptionRecords(MessageSubscriptionIntent.CREATE)
            .withPartitionId(1)
            .getFirst();
    RecordingExporter.processMessageSubscriptionRecords(ProcessMessageSubscriptionIntent.CREATED)
        .await();
    engine.processInstance().withInstanceKey(instance).cancel();
    RecordingExporter.processMessageSubscriptionRecords(ProcessMessageSubscriptionIntent.DELETED)
        .await();
    long task = open.getValue().getElementInstanceKey();
    assertThat(isSubscribed(task)).isFalse();

    engine.writeCommandOnPartition(
        1, open.getKey(), open.getIntent(), (UnifiedRecordValue) open.getValue());

    // The instance's partition refuses the news, and does not ask for the subscription to be
    // closed.
    RecordingExporter.processMessageSubscriptionRecords().onlyCommandRejections().await();
    assertThat(isSubscribed(task)).isTrue();
  }

  private boolean isSubscribed(long element) {
    client.awaitIdle();
    return engine
        .getProcessingState(1)
        .getMessageSubscriptionState()
        .existSubscriptionForElementInstance(element, BufferUtil.wrapString("m"));
  }
}
