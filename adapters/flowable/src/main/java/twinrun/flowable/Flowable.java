package twinrun.flowable;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.flowable.bpmn.model.BoundaryEvent;
import org.flowable.bpmn.model.FlowElementsContainer;
import org.flowable.bpmn.model.Process;
import org.flowable.bpmn.model.StartEvent;
import org.flowable.common.engine.api.FlowableException;
import org.flowable.engine.ManagementService;
import org.flowable.engine.ProcessEngine;
import org.flowable.engine.RuntimeService;
import org.flowable.engine.delegate.BpmnError;
import org.flowable.engine.impl.cfg.ProcessEngineConfigurationImpl;
import org.flowable.engine.migration.ActivityMigrationMapping;
import org.flowable.engine.repository.DeploymentBuilder;
import org.flowable.engine.runtime.ExternalWorkerCompletionBuilder;
import twinrun.kit.Adapter;
import twinrun.kit.Unsupported;
import twinrun.relational.Database;
import twinrun.relational.Engine;
import twinrun.relational.Notes;
import twinrun.relational.RelationalAdapter;

/** Flowable behind twinrun's protocol. */
public final class Flowable implements Engine {
  private static final String WORKER = "twinrun";
  private static final Duration FOR_EVER = Duration.ofDays(400_000);
  private static final int ALL_JOBS = 10_000;

  private final Notes notes;
  private final Database database;
  private final ProcessEngineConfigurationImpl configuration;
  private final ProcessEngine engine;
  private final RuntimeService runtime;
  private final ManagementService jobs;

  private Flowable(Notes notes, Database database) {
    this.database = database;
    this.notes = notes;
    configuration = Configuration.of(notes);
    engine = configuration.buildProcessEngine();
    runtime = engine.getRuntimeService();
    jobs = engine.getManagementService();
  }

  /** Answers requests until the input ends. */
  public static void main(String[] arguments) throws IOException, SQLException {
    RelationalAdapter.serve(Flowable::new);
  }

  @Override
  public Adapter.Hello hello() {
    return Declaration.HELLO;
  }

  @Override
  public void clearCaches() {
    configuration.getProcessDefinitionCache().clear();
    configuration.getProcessDefinitionInfoCache().clear();
  }

  @Override
  public void setClock(long nowMs) {
    configuration.getClock().setCurrentTime(new Date(nowMs));
  }

  @Override
  public void deploy(Map<String, String> files) {
    // Flowable would compile BPMN's schema anew for each file, which takes longer than the case.
    DeploymentBuilder deployment =
        engine.getRepositoryService().createDeployment().disableSchemaValidation();
    files.forEach(deployment::addString);
    try {
      deployment.deploy();
    } catch (FlowableException error) {
      if (error.getMessage().contains("already is a message event subscription")) {
        throw new Unsupported("Flowable refuses: two processes start on one message");
      }
      String[] parts = error.getMessage().split("Problem: '");
      throw parts.length > 1
          ? new Unsupported("Flowable refuses: " + parts[1].split("'")[0])
          : error;
    }
  }

  @Override
  public String start(String definition, Map<String, Object> variables, List<String> elements) {
    if (!elements.isEmpty()) {
      throw new Unsupported("Flowable starts an instance only at a start event");
    }
    return runtime.startProcessInstanceById(definition, variables).getId();
  }

  @Override
  public String workerTasks() {
    return "SELECT ID_, ELEMENT_ID_, EXECUTION_ID_, PROCESS_INSTANCE_ID_, PROC_DEF_ID_ FROM"
        + " ACT_RU_EXTERNAL_JOB";
  }

  @Override
  public void complete(Task task, Map<String, Object> variables) {
    database.instances().stream()
        .filter(it -> it.id().equals(task.instance()))
        .forEach(it -> notes.completed(it.root(), task.element()));
    if (task.isForUser()) {
      engine.getTaskService().complete(task.id(), variables);
    } else {
      acquire(task).variables(variables).complete();
    }
  }

  @Override
  public void throwError(Task task, String code, Map<String, Object> variables) {
    // Flowable keeps an error's variables from the process, unless the model maps each of them.
    runtime.setVariables(task.execution(), variables);
    acquire(task).bpmnError(code);
  }

  /** A worker cannot ask for one job, so it takes all of that job's topic. */
  private ExternalWorkerCompletionBuilder acquire(Task task) {
    var job = jobs.createExternalWorkerJobQuery().jobId(task.id()).singleResult();
    if (job.getLockOwner() == null) {
      var acquisition = jobs.createExternalWorkerJobAcquireBuilder();
      acquisition
          .topic(job.getJobHandlerConfiguration(), FOR_EVER)
          .acquireAndLock(ALL_JOBS, WORKER);
    }
    return jobs.createExternalWorkerCompletionBuilder(task.id(), WORKER);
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
    throw new Unsupported("Flowable starts no process by a condition");
  }

  /** Flowable can only move tokens: one to several elements, or several to one. */
  @Override
  public void modify(String instance, List<Activation> activations, List<Task> terminated) {
    List<String> elements = activations.stream().map(Activation::element).toList();
    List<String> executions = terminated.stream().map(Task::execution).toList();
    if (Math.min(elements.size(), executions.size()) != 1) {
      throw new Unsupported("Flowable modifies an instance only by moving tokens");
    }
    var change = runtime.createChangeActivityStateBuilder().processInstanceId(instance);
    Map<String, Object> variables = new HashMap<>();
    activations.forEach(it -> variables.putAll(it.variables()));
    if (elements.size() == 1) {
      change.moveExecutionsToSingleActivityId(executions, elements.getFirst());
    } else {
      change.moveSingleExecutionToActivityIds(executions.getFirst(), elements);
    }
    change.processVariables(variables).changeState();
  }

  /** Flowable maps only what holds a token. It makes scopes and their events afresh. */
  @Override
  public void migrate(Instance instance, String definition, Map<String, String> mappings) {
    var migration = engine.getProcessMigrationService().createProcessInstanceMigrationBuilder();
    migration.migrateToProcessDefinition(definition);
    Process process = processOf(instance);
    mappings.forEach(
        (source, target) -> {
          var element = process.getFlowElement(source, true);
          boolean holdsToken =
              !(element instanceof BoundaryEvent
                  || element instanceof StartEvent
                  || element instanceof FlowElementsContainer);
          if (holdsToken && !source.equals(target)) {
            migration.addActivityMigrationMapping(
                ActivityMigrationMapping.createMappingFor(source, target));
          }
        });
    if (!migration.validateMigration(instance.id()).isMigrationValid()) {
      throw new Unsupported("Flowable refuses the migration");
    }
    migration.migrate(instance.id());
  }

  private Process processOf(Instance instance) {
    var model = engine.getRepositoryService().getBpmnModel(instance.definition());
    return model.getProcessById(Engine.processOf(instance.definition()));
  }

  @Override
  public boolean work(long nowMs) {
    Optional<Database.Job> ready = database.dueJob("ACT_RU_JOB", nowMs);
    Optional<Database.Job> job = ready.or(() -> database.dueJob("ACT_RU_TIMER_JOB", nowMs));
    if (job.isEmpty()) {
      return notes.hasDeployed("<conditionalEventDefinition")
          && database.instances().stream().anyMatch(this::firesCondition);
    }
    String id = job.get().id();
    setClock(job.get().atMs());
    jobs.executeJob(ready.isPresent() ? id : jobs.moveTimerToExecutableJob(id).getId());
    return true;
  }

  @Override
  public boolean isUncaughtError(RuntimeException error) {
    // It uses these words if the process has an event for the error, but not around its thrower.
    return error instanceof BpmnError
        || String.valueOf(error.getMessage()).startsWith("No matching parent execution for error");
  }

  /** Flowable looks at conditions only when a client asks it to. */
  private boolean firesCondition(Instance instance) {
    long before = notes.budget();
    runtime.evaluateConditionalEvents(instance.id());
    return notes.budget() != before;
  }
}
