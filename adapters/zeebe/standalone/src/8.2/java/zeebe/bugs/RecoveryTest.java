package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Client.oneTask;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.Protocol;
import org.junit.Rule;
import org.junit.Test;

/** Bugs of replay. Each test passes while its bug is there. */
public final class RecoveryTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  private final Client client = new Client(engine);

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
