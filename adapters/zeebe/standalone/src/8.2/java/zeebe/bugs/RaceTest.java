package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.engine.util.RecordToWrite;
import io.camunda.zeebe.protocol.impl.record.value.message.MessageRecord;
import io.camunda.zeebe.protocol.record.intent.MessageIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessMessageSubscriptionIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import org.junit.Rule;
import org.junit.Test;

/**
 * Bugs that need a command to come between two batches. Each test passes while its bug is there.
 */
public final class RaceTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition().maxCommandsInBatch(1);
  private final Client client = new Client(engine);

  @Test
  public void lostMessage() {
    long instance = new KnownCase(engine, "lost-message").create();
    var message = new MessageRecord().setName("paid").setCorrelationKey("b").setTimeToLive(0);
    var publish = RecordToWrite.command().message(MessageIntent.PUBLISH, message);

    engine.writeRecords(publish, publish);

    client.await("boundary_1", ProcessInstanceIntent.ELEMENT_COMPLETED);
    client.complete(instance, "work");
    assertThat(RecordingExporter.messageRecords(MessageIntent.PUBLISHED).limit(2)).hasSize(2);
    assertThat(RecordingExporter.records().limitToProcessInstance(instance))
        .filteredOn(it -> it.getIntent() == ProcessMessageSubscriptionIntent.CORRELATED)
        .hasSize(1);
  }
}
