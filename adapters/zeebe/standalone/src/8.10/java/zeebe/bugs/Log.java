package zeebe.bugs;

import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_ACTIVATING;
import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_COMPLETED;
import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_MIGRATED;
import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_TERMINATED;

import io.camunda.zeebe.protocol.record.Record;
import io.camunda.zeebe.protocol.record.RecordType;
import io.camunda.zeebe.protocol.record.intent.Intent;
import io.camunda.zeebe.protocol.record.intent.JobIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessIntent;
import io.camunda.zeebe.protocol.record.value.JobRecordValue;
import io.camunda.zeebe.protocol.record.value.ProcessInstanceRecordValue;
import io.camunda.zeebe.protocol.record.value.VariableRecordValue;
import io.camunda.zeebe.protocol.record.value.deployment.ProcessMetadataValue;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What the records that the engine has exported so far say. */
final class Log {
  /** The elements of the live element instances, oldest first. */
  List<String> live() {
    Map<Long, String> live = new LinkedHashMap<>();
    for (var record : RecordingExporter.getRecords()) {
      if (record.getValue() instanceof ProcessInstanceRecordValue value) {
        Intent intent = record.getIntent();
        if (intent == ELEMENT_ACTIVATING || intent == ELEMENT_MIGRATED) {
          live.put(record.getKey(), value.getElementId());
        } else if (intent == ELEMENT_COMPLETED || intent == ELEMENT_TERMINATED) {
          live.remove(record.getKey());
        }
      }
    }
    return List.copyOf(live.values());
  }

  /** The element of each completion. */
  List<String> completed() {
    return values(ELEMENT_COMPLETED, ProcessInstanceRecordValue.class)
        .map(ProcessInstanceRecordValue::getElementId)
        .toList();
  }

  /** The key of the newest instance of an element or a process. */
  long key(String element) {
    return records(ELEMENT_ACTIVATING)
        .filter(it -> ((ProcessInstanceRecordValue) it.getValue()).getElementId().equals(element))
        .toList()
        .getLast()
        .getKey();
  }

  /** The key of the newest record with this intent. */
  long key(Intent intent) {
    return records(intent).toList().getLast().getKey();
  }

  /** The key of the newest job. */
  long job() {
    return key(JobIntent.CREATED);
  }

  /** The type of each job that was created. */
  List<String> jobTypes() {
    return values(JobIntent.CREATED, JobRecordValue.class).map(JobRecordValue::getType).toList();
  }

  /** The key of the newest version of a process. */
  long definition(String process) {
    return RecordingExporter.getRecords().stream()
        .filter(it -> it.getIntent() == ProcessIntent.CREATED)
        .filter(it -> ((ProcessMetadataValue) it.getValue()).getBpmnProcessId().equals(process))
        .toList()
        .getLast()
        .getKey();
  }

  /** Each value that a variable of this name has had, as JSON. */
  List<String> variable(String name) {
    return RecordingExporter.getRecords().stream()
        .map(Record::getValue)
        .filter(VariableRecordValue.class::isInstance)
        .map(VariableRecordValue.class::cast)
        .filter(it -> it.getName().equals(name))
        .map(VariableRecordValue::getValue)
        .toList();
  }

  /** The type and reason of each rejection of a command with this intent. */
  List<String> rejections(Intent intent) {
    return RecordingExporter.getRecords().stream()
        .filter(
            it -> it.getRecordType() == RecordType.COMMAND_REJECTION && it.getIntent() == intent)
        .map(it -> it.getRejectionType() + ": " + it.getRejectionReason())
        .toList();
  }

  /** How many events have this intent. */
  long count(Intent intent) {
    return records(intent).count();
  }

  private <T> Stream<T> values(Intent intent, Class<T> type) {
    return records(intent).map(it -> type.cast(it.getValue()));
  }

  private Stream<Record<?>> records(Intent intent) {
    return RecordingExporter.getRecords().stream().filter(it -> it.getIntent() == intent);
  }
}
