package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.deleteDefinition;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.Record;
import io.camunda.zeebe.protocol.record.intent.JobIntent;
import io.camunda.zeebe.protocol.record.intent.MessageIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessMessageSubscriptionIntent;
import io.camunda.zeebe.protocol.record.intent.TimerIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.time.Instant;
import org.junit.Rule;
import org.junit.Test;

/** Bugs that need two partitions. Each test passes while its bug is there. */
public final class PartitionTest {
  @Rule public final EngineRule engine = EngineRule.multiplePartition(2);
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void deletionMultipliesTimers() {
    engine.getClock().setCurrentTime(Instant.parse("2025-01-01T00:00:00Z"));
    zeebe.deploy("deletion-multiplies-timers", "model_1.bpmn");
    zeebe.deploy("deletion-multiplies-timers", "model_2.bpmn");
    assertThat(log.count(TimerIntent.CREATED)).isOne();

    zeebe.send(deleteDefinition(log.definition("process_1")));

    assertThat(RecordingExporter.timerRecords(TimerIntent.CREATED).skip(1).limit(2))
        .extracting(Record::getPartitionId)
        .containsExactlyInAnyOrder(1, 2);
  }

  @Test
  public void messageCorrelatesTwice() {
    zeebe.deploy("message-correlates-twice", "model.bpmn");
    zeebe.send(create("p"));
    RecordingExporter.processMessageSubscriptionRecords(ProcessMessageSubscriptionIntent.CREATED)
        .await();
    // The messages with the correlation key k are on the second partition.
    engine.message().withName("m").withCorrelationKey("k").publish();
    var correlation =
        RecordingExporter.processMessageSubscriptionRecords(
                ProcessMessageSubscriptionIntent.CORRELATE)
            .getFirst();
    RecordingExporter.processMessageSubscriptionRecords(ProcessMessageSubscriptionIntent.CREATED)
        .skip(1)
        .await();
    zeebe.awaitIdle();
    assertThat(log.live()).containsExactly("p", "second");

    zeebe.write(
        new Command(
            correlation.getKey(),
            correlation.getIntent(),
            (UnifiedRecordValue) correlation.getValue()));

    RecordingExporter.jobRecords(JobIntent.CREATED).await();
    assertThat(log.completed()).contains("first", "second");
    assertThat(log.count(MessageIntent.PUBLISHED)).isOne();
  }
}
