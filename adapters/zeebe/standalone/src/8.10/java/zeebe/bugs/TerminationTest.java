package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.cancel;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.migrate;
import static zeebe.bugs.Command.modify;
import static zeebe.bugs.Command.publish;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import java.util.List;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;

/** Rows that outlive a terminated instance. Each test passes while its bug is there. */
public final class TerminationTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void listenerJobLeaks() {
    zeebe.deploy("listener-job-leaks", "model_1.bpmn");
    zeebe.deploy("listener-job-leaks", "model_2.bpmn");
    zeebe.send(create("process_2"));
    long instance = log.key("process_2");
    zeebe.send(migrate(instance, log.definition("process_1"), Map.of("task_2", "task_1")));

    zeebe.send(cancel(instance));

    assertRowIsLeft(ZbColumnFamilies.JOBS);
  }

  @Test
  public void modifyLeaksCompensation() {
    zeebe.deploy("modify-leaks-compensation", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.send(modify(log.key("process_1"), List.of(), List.of(log.key("task_3"))));

    assertRowIsLeft(ZbColumnFamilies.COMPENSATION_SUBSCRIPTION);
  }

  @Test
  public void startTriggerLeaks() {
    zeebe.deploy("start-trigger-leaks", "model_1.bpmn");
    zeebe.send(publish("paid", "c"));

    zeebe.send(cancel(log.key("process_1")));

    assertRowIsLeft(ZbColumnFamilies.EVENT_TRIGGER);
  }

  private void assertRowIsLeft(ZbColumnFamilies family) {
    assertThat(log.live()).isEmpty();
    assertThat(new Client(engine).rows(family)).hasSize(1);
  }
}
