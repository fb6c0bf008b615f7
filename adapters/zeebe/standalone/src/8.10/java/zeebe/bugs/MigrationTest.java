package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.assignUserTask;
import static zeebe.bugs.Command.completeJob;
import static zeebe.bugs.Command.completeUserTask;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.migrate;
import static zeebe.bugs.Command.publish;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceMigrationIntent;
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
