package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Client.oneTask;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import org.junit.Rule;
import org.junit.Test;

/** Rows that nothing will ever delete. Each test passes while its bug is there. */
public final class LeftoverTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  private final Client client = new Client(engine);

  @Test
  public void deletedDefinitionStays() {
    long definition = client.deploy(oneTask().done());
    long instance = client.create();
    engine.resourceDeletion().withResourceKey(definition).delete();

    long task = client.await("task", ProcessInstanceIntent.ELEMENT_ACTIVATED);
    engine
        .processInstance()
        .withInstanceKey(instance)
        .modification()
        .terminateElement(task)
        .modify();

    assertThat(client.isLive(instance)).isFalse();
    assertThat(client.rows(ZbColumnFamilies.PROCESS_CACHE))
        .singleElement()
        .asString()
        .contains("DRAINING");
  }

  @Test
  public void nestedHandlerLeaks() {
    var process = Bpmn.createExecutableProcess("p");
    process.eventSubProcess(
        "outer",
        outer -> {
          outer.startEvent().message(it -> it.name("m").zeebeCorrelationKey("=\"k\""));
          outer
              .getElement()
              .builder()
              .embeddedSubProcess()
              .eventSubProcess("inner", inner -> inner.startEvent().timerWithDuration("P1D"));
        });
    long instance =
        client.deployAndCreate(
            process.startEvent().serviceTask("task", it -> it.zeebeJobType("work")).done());

    client.publish("m");

    assertThat(client.isLive(instance)).isFalse();
    assertThat(client.rows(ZbColumnFamilies.TIMERS)).hasSize(1);
  }

  @Test
  public void refusedCorrelationLeaks() {
    client.deploy(Bpmn.createExecutableProcess("p").startEvent().message("known").done());
    engine.messageCorrelation().withName("known").withCorrelationKey("k").correlate();
    assertThat(client.rows(ZbColumnFamilies.MESSAGE_CORRELATION)).isEmpty();

    engine
        .messageCorrelation()
        .withName("unknown")
        .withCorrelationKey("k")
        .expectRejection()
        .correlate();

    assertThat(client.rows(ZbColumnFamilies.MESSAGE_CORRELATION)).hasSize(1);
  }
}
