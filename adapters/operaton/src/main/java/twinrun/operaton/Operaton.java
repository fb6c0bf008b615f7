package twinrun.operaton;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.operaton.bpm.engine.BadUserRequestException;
import org.operaton.bpm.engine.ExternalTaskService;
import org.operaton.bpm.engine.ParseException;
import org.operaton.bpm.engine.ProcessEngine;
import org.operaton.bpm.engine.ProcessEngineException;
import org.operaton.bpm.engine.RuntimeService;
import org.operaton.bpm.engine.impl.cfg.ProcessEngineConfigurationImpl;
import org.operaton.bpm.engine.impl.core.variable.mapping.IoMapping;
import org.operaton.bpm.engine.impl.pvm.process.ActivityImpl;
import org.operaton.bpm.engine.impl.util.ClockUtil;
import org.operaton.bpm.engine.migration.MigratingProcessInstanceValidationException;
import org.operaton.bpm.engine.migration.MigrationPlanBuilder;
import org.operaton.bpm.engine.migration.MigrationPlanValidationException;
import org.operaton.bpm.engine.repository.DeploymentBuilder;
import org.operaton.bpm.engine.runtime.ActivityInstance;
import twinrun.kit.Adapter;
import twinrun.kit.Unsupported;
import twinrun.relational.Database;
import twinrun.relational.Engine;
import twinrun.relational.Notes;
import twinrun.relational.RelationalAdapter;

/** Operaton, a fork of Camunda 7, behind twinrun's protocol. */
public final class Operaton implements Engine {
  private static final String WORKER = "twinrun";
  private static final String BODY = "#multiInstanceBody";

  private final Database database;
  private final ProcessEngineConfigurationImpl configuration;
  private final ProcessEngine engine;
  private final RuntimeService runtime;
  private final ExternalTaskService workers;

  private Operaton(Notes notes, Database database) {
    this.database = database;
    configuration = Configuration.of(notes);
    engine = configuration.buildProcessEngine();
    runtime = engine.getRuntimeService();
    workers = engine.getExternalTaskService();
  }

  /** Answers requests until the input ends. */
  public static void main(String[] arguments) throws IOException, SQLException {
    RelationalAdapter.serve(Operaton::new);
  }

  @Override
  public Adapter.Hello hello() {
    return Declaration.HELLO;
  }

  @Override
  public void clearCaches() {
    configuration.getDeploymentCache().purgeCache();
  }

  @Override
  public void setClock(long nowMs) {
    ClockUtil.setCurrentTime(new Date(nowMs));
  }

  @Override
  public void deploy(Map<String, String> files) {
    DeploymentBuilder deployment = engine.getRepositoryService().createDeployment();
    files.forEach(deployment::addString);
    try {
      deployment.deploy();
    } catch (ParseException refusal) {
      throw refused(refusal.getResourceReports().getFirst().getErrors().getFirst().getMessage());
    } catch (ProcessEngineException error) {
      boolean isTaken = error.getMessage().contains("already is a message event subscription");
      throw isTaken ? refused("two processes start on one message") : error;
    }
  }

  /** Leaves out what is quoted, so that cases with one cause are counted together. */
  private static Unsupported refused(String message) {
    return new Unsupported("Operaton refuses: " + message.replaceAll("'[^']*'", "'...'"));
  }

  @Override
  public String start(String definition, Map<String, Object> variables, List<String> elements) {
    requireOneStart(elements);
    var start = runtime.createProcessInstanceById(definition).setVariables(variables);
    elements.forEach(start::startBeforeActivity);
    return start.execute().getId();
  }

  /** The first token would run, and might end the instance, before the second exists. */
  private static void requireOneStart(List<?> starts) {
    if (starts.size() > 1) {
      throw new Unsupported("Operaton cannot start several elements at once");
    }
  }

  @Override
  public String workerTasks() {
    return "SELECT ID_, ACT_ID_, EXECUTION_ID_, PROC_INST_ID_, PROC_DEF_ID_ FROM ACT_RU_EXT_TASK";
  }

  @Override
  public void complete(Task task, Map<String, Object> variables) {
    // As in Camunda 8, the result of a task with output mappings is only for those.
    IoMapping mapping = activity(task.definition(), task.element()).getIoMapping();
    boolean isLocal = mapping != null && !mapping.getOutputParameters().isEmpty();
    Map<String, Object> shared = isLocal ? Map.of() : variables;
    if (isLocal) {
      runtime.setVariablesLocal(task.execution(), variables);
      if (database.tasks(workerTasks()).stream().noneMatch(it -> it.id().equals(task.id()))) {
        throw new Unsupported("a result that is only for output mappings interrupts its task");
      }
    }
    if (task.isForUser()) {
      engine.getTaskService().complete(task.id(), shared);
    } else {
      workers.lock(task.id(), WORKER, 1);
      workers.complete(task.id(), WORKER, shared);
    }
  }

  @Override
  public void throwError(Task task, String code, Map<String, Object> variables) {
    workers.lock(task.id(), WORKER, 1);
    workers.handleBpmnError(task.id(), WORKER, code, null, variables);
  }

  @Override
  public void cancel(String instance) {
    runtime.deleteProcessInstance(instance, null);
  }

  @Override
  public void setVariables(String execution, Map<String, Object> variables) {
    runtime.setVariables(execution, variables);
  }

  @Override
  public void deliver(Subscription subscription, String message, Map<String, Object> variables) {
    if (subscription.execution() == null) {
      runtime.startProcessInstanceByMessage(message, variables);
    } else {
      runtime.messageEventReceived(message, subscription.execution(), variables);
    }
  }

  @Override
  public void signal(String name, Map<String, Object> variables) {
    runtime.signalEventReceived(name, variables);
  }

  @Override
  public void startByCondition(Map<String, Object> variables) {
    if (runtime.createEventSubscriptionQuery().eventType("conditional").list().stream()
        .anyMatch(it -> it.getExecutionId() == null)) {
      runtime.createConditionEvaluation().setVariables(variables).evaluateStartConditions();
    }
  }

  /** It runs each instruction to its end before the next, so we terminate first. */
  @Override
  public void modify(String instance, List<Activation> activations, List<Task> terminated) {
    requireOneStart(activations);
    var modification = runtime.createProcessInstanceModification(instance);
    ActivityInstance tree = runtime.getActivityInstance(instance);
    for (Task task : terminated) {
      for (ActivityInstance it : tree.getActivityInstances(task.element())) {
        if (List.of(it.getExecutionIds()).contains(task.execution())) {
          modification.cancelActivityInstance(it.getId());
        }
      }
    }
    for (Activation it : activations) {
      modification.startBeforeActivity(it.element()).setVariables(it.variables());
    }
    try {
      modification.execute();
    } catch (BadUserRequestException refusal) {
      throw refused(refusal.getMessage());
    }
  }

  // This release has no other way to migrate at once.
  @SuppressWarnings("removal")
  @Override
  public void migrate(Instance instance, String definition, Map<String, String> mappings) {
    MigrationPlanBuilder plan = runtime.createMigrationPlan(instance.definition(), definition);
    mappings.forEach(
        (source, target) -> {
          // A token at a join moves with the join, so flows need no mapping.
          if (activity(instance.definition(), source) != null) {
            plan.mapActivities(source, target);
          }
          // The body of a multi-instance activity is an element of its own.
          if (activity(instance.definition(), source + BODY) != null) {
            plan.mapActivities(source + BODY, target + BODY);
          }
        });
    try {
      runtime.newMigration(plan.build()).processInstanceIds(instance.id()).execute();
    } catch (MigrationPlanValidationException | MigratingProcessInstanceValidationException e) {
      throw refused("the migration");
    }
  }

  /** Null if the definition has no such flow node. */
  private ActivityImpl activity(String definition, String element) {
    var cache = configuration.getDeploymentCache();
    var cached = cache.getProcessDefinitionCache().get(definition);
    var process =
        cached != null
            ? cached
            : configuration
                .getCommandExecutorTxRequired()
                .execute(context -> cache.findDeployedProcessDefinitionById(definition));
    return process.findActivity(element);
  }

  @Override
  public RuntimeException explain(RuntimeException error) {
    boolean isAmbiguous = String.valueOf(error.getMessage()).contains("ENGINE-03045");
    return isAmbiguous ? refused("a call by a tag that two versions have") : error;
  }

  @Override
  public boolean work(long nowMs) {
    Optional<Database.Job> job = database.dueJob("ACT_RU_JOB", nowMs);
    if (job.isPresent()) {
      setClock(job.get().atMs());
      engine.getManagementService().executeJob(job.get().id());
    }
    return job.isPresent();
  }
}
