package zeebe.bugs;

import io.camunda.zeebe.protocol.impl.encoding.MsgPackConverter;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.impl.record.value.incident.IncidentRecord;
import io.camunda.zeebe.protocol.impl.record.value.job.JobRecord;
import io.camunda.zeebe.protocol.impl.record.value.message.MessageRecord;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceCreationRecord;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceCreationStartInstruction;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceMigrationMappingInstruction;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceMigrationRecord;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceModificationActivateInstruction;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceModificationRecord;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceModificationTerminateInstruction;
import io.camunda.zeebe.protocol.impl.record.value.processinstance.ProcessInstanceRecord;
import io.camunda.zeebe.protocol.impl.record.value.resource.ResourceDeletionRecord;
import io.camunda.zeebe.protocol.impl.record.value.signal.SignalRecord;
import io.camunda.zeebe.protocol.impl.record.value.usertask.UserTaskRecord;
import io.camunda.zeebe.protocol.impl.record.value.variable.VariableDocumentRecord;
import io.camunda.zeebe.protocol.record.intent.IncidentIntent;
import io.camunda.zeebe.protocol.record.intent.Intent;
import io.camunda.zeebe.protocol.record.intent.JobIntent;
import io.camunda.zeebe.protocol.record.intent.MessageIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceCreationIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceMigrationIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceModificationIntent;
import io.camunda.zeebe.protocol.record.intent.ResourceDeletionIntent;
import io.camunda.zeebe.protocol.record.intent.SignalIntent;
import io.camunda.zeebe.protocol.record.intent.UserTaskIntent;
import io.camunda.zeebe.protocol.record.intent.VariableDocumentIntent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A client's command. Zeebe's own test clients wait for each answer, and so can make no race. */
record Command(long key, Intent intent, UnifiedRecordValue value) {
  private static final long NO_KEY = -1;

  static Command create(String process, String... startAt) {
    var value = new ProcessInstanceCreationRecord().setBpmnProcessId(process);
    for (String element : startAt) {
      value.addStartInstruction(
          new ProcessInstanceCreationStartInstruction().setElementId(element));
    }
    return new Command(NO_KEY, ProcessInstanceCreationIntent.CREATE, value);
  }

  static Command cancel(long instance) {
    var value = new ProcessInstanceRecord().setProcessInstanceKey(instance);
    return new Command(instance, ProcessInstanceIntent.CANCEL, value);
  }

  static Command completeJob(long job) {
    return completeJob(job, Map.of());
  }

  static Command completeJob(long job, Map<String, Object> variables) {
    return new Command(job, JobIntent.COMPLETE, new JobRecord().setVariables(packed(variables)));
  }

  /** A message that is not buffered. */
  static Command publish(String name, String key) {
    return publish(name, key, Duration.ZERO, Map.of());
  }

  static Command publish(
      String name, String key, Duration timeToLive, Map<String, Object> variables) {
    var value =
        new MessageRecord()
            .setName(name)
            .setCorrelationKey(key)
            .setTimeToLive(timeToLive.toMillis())
            .setVariables(packed(variables));
    return new Command(NO_KEY, MessageIntent.PUBLISH, value);
  }

  static Command broadcast(String name, Map<String, Object> variables) {
    var value = new SignalRecord().setSignalName(name).setVariables(packed(variables));
    return new Command(NO_KEY, SignalIntent.BROADCAST, value);
  }

  static Command setVariables(long scope, Map<String, Object> variables) {
    var value = new VariableDocumentRecord().setScopeKey(scope).setVariables(packed(variables));
    return new Command(NO_KEY, VariableDocumentIntent.UPDATE, value);
  }

  static Command resolveIncident(long incident) {
    return new Command(incident, IncidentIntent.RESOLVE, new IncidentRecord());
  }

  static Command assignUserTask(long task, String assignee) {
    var value = new UserTaskRecord().setUserTaskKey(task).setAssignee(assignee);
    return new Command(task, UserTaskIntent.ASSIGN, value);
  }

  static Command completeUserTask(long task) {
    return new Command(task, UserTaskIntent.COMPLETE, new UserTaskRecord().setUserTaskKey(task));
  }

  static Command deleteDefinition(long definition) {
    var value = new ResourceDeletionRecord().setResourceKey(definition);
    return new Command(NO_KEY, ResourceDeletionIntent.DELETE, value);
  }

  static Command modify(long instance, List<String> activate, List<Long> terminate) {
    var value = new ProcessInstanceModificationRecord().setProcessInstanceKey(instance);
    for (String element : activate) {
      value.addActivateInstruction(
          new ProcessInstanceModificationActivateInstruction().setElementId(element));
    }
    for (long key : terminate) {
      value.addTerminateInstruction(
          new ProcessInstanceModificationTerminateInstruction().setElementInstanceKey(key));
    }
    return new Command(instance, ProcessInstanceModificationIntent.MODIFY, value);
  }

  static Command migrate(long instance, long definition, Map<String, String> mappings) {
    var value =
        new ProcessInstanceMigrationRecord()
            .setProcessInstanceKey(instance)
            .setTargetProcessDefinitionKey(definition);
    mappings.forEach(
        (source, target) ->
            value.addMappingInstruction(
                new ProcessInstanceMigrationMappingInstruction()
                    .setSourceElementId(source)
                    .setTargetElementId(target)));
    return new Command(instance, ProcessInstanceMigrationIntent.MIGRATE, value);
  }

  private static DirectBuffer packed(Map<String, Object> variables) {
    return new UnsafeBuffer(MsgPackConverter.convertToMsgPack(variables));
  }
}
