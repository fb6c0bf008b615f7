package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.assignUserTask;
import static zeebe.bugs.Command.completeJob;
import static zeebe.bugs.Command.completeUserTask;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.migrate;
import static zeebe.bugs.Command.publish;
import static zeebe.bugs.Command.resolveIncident;
import static zeebe.bugs.Command.setVariables;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.intent.IncidentIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceMigrationIntent;
import io.camunda.zeebe.protocol.record.intent.SignalSubscriptionIntent;
import io.camunda.zeebe.protocol.record.intent.UserTaskIntent;
import java.time.Duration;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;

/** Bugs of migrations. Each test passes while its bug is there. */
public final class MigrationTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void droppedTokensStay() {
    zeebe.deploy("dropped-tokens-stay", "model.bpmn");
    zeebe.send(create("p"));
    zeebe.send(publish("m", "k"));

    zeebe.send(migrate(log.key("p"), log.definition("p"), Map.of("handler", "handler", "u", "u")));

    assertThat(log.rejections(ProcessInstanceMigrationIntent.MIGRATE))
        .singleElement()
        .asString()
        .contains("gateway 'join' has at least one incoming");
  }

  @Test
  public void migratedTaskKeepsElement() {
    zeebe.deploy("migrated-task-keeps-element", "model.bpmn");
    zeebe.send(create("p"));
    long task = log.key(UserTaskIntent.CREATED);
    zeebe.send(assignUserTask(task, "ann"));
    zeebe.send(migrate(log.key("p"), log.definition("q"), Map.of("t", "u")));
    zeebe.send(completeJob(log.job()));

    zeebe.send(completeUserTask(task));

    assertThat(log.jobTypes())
        .as("only the old element has the second listener")
        .containsExactly("assigning", "completing");
  }

  @Test
  public void migrationDropsSignal() {
    zeebe.deploy("migration-drops-signal", "model_1.bpmn");
    zeebe.send(create("process_1"));

    var mappings = Map.of("gateway_1", "gateway_1", "catch_1", "catch_2");
    zeebe.send(migrate(log.key("process_1"), log.definition("process_1"), mappings));

    long opened =
        log.count(SignalSubscriptionIntent.CREATED) - log.count(SignalSubscriptionIntent.DELETED);
    assertThat(opened).isEqualTo(2);
    assertThat(new Client(engine).rows(ZbColumnFamilies.SIGNAL_SUBSCRIPTION_BY_NAME_AND_KEY))
        .hasSize(1);
  }

  @Test
  public void migrationLeaksSubscription() {
    zeebe.deploy("migration-leaks-subscription", "model_1.bpmn");
    zeebe.send(create("process_1"));
    zeebe.send(
        migrate(log.key("process_1"), log.definition("process_1"), Map.of("task_1", "task_1")));

    zeebe.send(setVariables(log.key("process_1"), Map.of("fix", true)));
    zeebe.send(resolveIncident(log.key(IncidentIntent.CREATED)));
    zeebe.send(completeJob(log.job()));

    assertThat(log.live()).isEmpty();
    assertThat(new Client(engine).rows(ZbColumnFamilies.PROCESS_SUBSCRIPTION_BY_KEY)).hasSize(1);
  }

  @Test
  public void migrationStrandsHandler() {
    zeebe.deploy("migration-strands-handler", "model_1.bpmn");
    zeebe.send(create("process_2"));
    zeebe.send(publish("paid", "a"));
    var mappings = Map.of("sub_2", "sub_1", "task_3", "task_1");
    zeebe.send(migrate(log.key("process_2"), log.definition("process_1"), mappings));

    zeebe.send(publish("sent", "a"));

    assertThat(log.completed()).contains("task_1");
    assertThat(log.live()).containsExactly("process_1", "sub_1");
  }

  @Test
  public void migrationIgnoresSubprocessHandler() {
    zeebe.deploy("migration-ignores-subprocess-handler", "model_1.bpmn");
    zeebe.send(create("process_1"));
    var mappings = Map.of("boundary_1", "boundary_1", "task_4", "task_4");
    zeebe.send(migrate(log.key("process_1"), log.definition("process_1"), mappings));
    assertThat(log.rejections(ProcessInstanceMigrationIntent.MIGRATE)).isEmpty();

    zeebe.send(completeJob(log.job()));

    assertThat(log.completed()).as("the handler that was not mapped runs").contains("task_3");
  }

  @Test
  public void migrationKeepsOldEvents() {
    zeebe.deploy("migration-keeps-old-events", "model_1.bpmn");
    zeebe.send(publish("paid", "a", Duration.ZERO, Map.of("y", 0)));
    zeebe.send(migrate(log.key("process_1"), log.definition("process_2"), Map.of()));

    zeebe.send(completeJob(log.job()));

    assertThat(log.live()).containsExactly("process_2", "task_1");
    assertThat(log.variable("y")).as("the message's payload").isEmpty();
  }
}
