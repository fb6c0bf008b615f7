package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Client.oneTask;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.Protocol;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.Rule;
import org.junit.Test;

/** Bugs of replay. Each test passes while its bug is there. */
public final class RecoveryTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  private final Client client = new Client(engine);

  @Test
  public void awaitedResultLost() {
    client.deploy(oneTask().done());
    var creation = engine.processInstance().ofBpmnProcessId("p").withResult();
    creation.withRequestId(1).withRequestStreamId(1).asyncCreate();
    client.await("task", ProcessInstanceIntent.ELEMENT_ACTIVATED);
    assertThat(client.rows(ZbColumnFamilies.AWAIT_WORKLOW_RESULT)).hasSize(1);

    engine.reprocess();

    assertThat(client.rows(ZbColumnFamilies.AWAIT_WORKLOW_RESULT)).isEmpty();
  }

  @Test
  public void checkerDeletesBackoff() {
    long instance = client.deployAndCreate(oneTask().done());
    var job = engine.job().ofInstance(instance).withType("work");
    job.withRetries(1).withBackOff(Duration.ofMinutes(1)).fail();
    engine.processInstance().withInstanceKey(instance).cancel();
    engine.increaseTime(Duration.ofMinutes(2));
    Awaitility.await().until(() -> client.rows(ZbColumnFamilies.JOB_BACKOFF).isEmpty());

    // The checker of the restarted engine must not find the row due.
    engine.getClock().reset();
    engine.reprocess();

    assertThat(client.rows(ZbColumnFamilies.JOB_BACKOFF)).hasSize(1);
  }

  @Test
  public void clientRaisesKey() {
    client.deploy(oneTask().done());
    long unknown = Protocol.encodePartitionId(1, 1_000_000);
    engine.processInstance().withInstanceKey(unknown).onPartition(1).expectRejection().cancel();
    assertThat(client.create()).isLessThan(unknown);

    engine.reprocess();

    assertThat(client.create()).isGreaterThan(unknown);
  }
}
