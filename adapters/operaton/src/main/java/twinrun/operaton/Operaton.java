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
    var start = runtime.createProcessInstanceById(definition).setVariables(variables);
    elements.forEach(start::startBeforeActivity);
    return start.execute().getId();
  }

  @Override
  public String workerTasks() {
    return "SELECT ID_, ACT_ID_, EXECUTION_ID_, PROC_INST_ID_ FROM ACT_RU_EXT_TASK";
  }

  @Override
  public void complete(Task task, Map<String, Object> variables) {
    if (task.isForUser()) {
      engine.getTaskService().complete(task.id(), variables);
    } else {
      workers.lock(task.id(), WORKER, 1);
      workers.complete(task.id(), WORKER, variables);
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

  @Override
  public void modify(String instance, List<Activation> activations, List<Task> terminated) {
    var modification = runtime.createProcessInstanceModification(instance);
    for (Activation it : activations) {
      String element = isMultiInstance(instance, it.element()) ? it.element() + BODY : it.element();
      var start =
          it.isBelowRoot()
              ? modification.startBeforeActivity(element, instance)
              : modification.startBeforeActivity(element);
      start.setVariables(it.variables());
    }
    ActivityInstance tree = runtime.getActivityInstance(instance);
    for (Task task : terminated) {
      for (ActivityInstance it : tree.getActivityInstances(task.element())) {
        if (List.of(it.getExecutionIds()).contains(task.execution())) {
          modification.cancelActivityInstance(it.getId());
        }
      }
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
          plan.mapActivities(source, target);
          if (isMultiInstance(instance.id(), source)) {
            plan.mapActivities(source + BODY, target + BODY);
          }
        });
    try {
      runtime.newMigration(plan.build()).processInstanceIds(instance.id()).execute();
    } catch (MigrationPlanValidationException | MigratingProcessInstanceValidationException e) {
      throw refused("the migration");
    }
  }

  /** Operaton has an element of its own for the body of a multi-instance activity. */
  private boolean isMultiInstance(String instance, String element) {
    var live = runtime.createProcessInstanceQuery().processInstanceId(instance).singleResult();
    var cached = configuration.getDeploymentCache();
    return configuration
        .getCommandExecutorTxRequired()
        .execute(
            context ->
                cached
                        .findDeployedProcessDefinitionById(live.getProcessDefinitionId())
                        .findActivity(element + BODY)
                    != null);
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
