package twinrun.zeebe.engine;

import io.camunda.zeebe.engine.Engine;
import io.camunda.zeebe.logstreams.log.LogAppendEntry;
import io.camunda.zeebe.protocol.impl.record.RecordMetadata;
import io.camunda.zeebe.protocol.record.RecordType;
import io.camunda.zeebe.protocol.record.RejectionType;
import io.camunda.zeebe.stream.api.ProcessingResponse;
import io.camunda.zeebe.stream.api.ProcessingResult;
import io.camunda.zeebe.stream.api.ProcessingResultBuilder;
import io.camunda.zeebe.stream.api.records.ExceededBatchRecordSizeException;
import io.camunda.zeebe.stream.api.records.TypedRecord;
import io.camunda.zeebe.stream.impl.records.UnwrittenRecord;
import io.camunda.zeebe.util.exception.UnrecoverableException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.state.Store;

/**
 * Turns one logged command into one batch. It stands in for Zeebe's stream processor, which is an
 * actor and so cannot be stepped.
 */
final class Processor {
  private final Engine engine;
  private final Store store;
  private final Node.Config config;
  private final TypedRecord<?> command;

  private final List<LogRecord> records = new ArrayList<>();
  private final List<ProcessingResponse> responses = new ArrayList<>();
  private ProcessingResult result;
  private int commands;

  Processor(Engine engine, Store store, Node.Config config, TypedRecord<?> command) {
    this.engine = engine;
    this.store = store;
    this.config = config;
    this.command = command;
  }

  /** Leaves the batch's changes in the store's open transaction. */
  Node.Outcome process(int failAfter) {
    int limit = Math.max(config.batchLimit(), 1);
    while (true) {
      try {
        processUpTo(limit, failAfter);
        break;
      } catch (UnrecoverableException error) {
        throw error;
      } catch (RuntimeException error) {
        store.rollback();
        if (!(error instanceof ExceededBatchRecordSizeException) || commands == 0) {
          try {
            handle(error);
          } catch (ExceededBatchRecordSizeException tooLarge) {
            return refuse(tooLarge);
          }
          break;
        }
        // The batch is done again with the commands that fitted.
        limit = commands;
      }
    }
    List<Node.Response> answers =
        responses.stream().map(response -> response(response, failAfter != Node.NEVER)).toList();
    return new Node.Outcome(records, answers, Math.max(commands, 1));
  }

  /** Runs the side effects of the batch, once it is committed. */
  void afterCommit() {
    if (result != null) {
      Wiring.afterCommit(result);
    }
  }

  private void processUpTo(int limit, int failAfter) {
    ProcessingResultBuilder builder = begin();
    Deque<TypedRecord<?>> queue = new ArrayDeque<>(List.of(command));
    if (failAfter != Node.NEVER) {
      engine.process(command, failing(builder, failAfter));
      throw injectedError();
    }
    for (; !queue.isEmpty(); commands++) {
      for (LogAppendEntry entry : take(engine.process(queue.peek(), builder))) {
        var metadata = entry.recordMetadata();
        boolean joinsBatch =
            metadata.getRecordType() == RecordType.COMMAND
                && commands + queue.size() < limit
                && !Wiring.endsBatch(result);
        write(entry, joinsBatch);
        if (joinsBatch) {
          queue.add(
              new UnwrittenRecord(entry.key(), config.partition(), entry.recordValue(), metadata));
        }
      }
      queue.remove();
    }
  }

  /** Lets the engine reject the command, and ban its instance if it sees fit. */
  private void handle(RuntimeException error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      // The engine writes the trace to its log, where the adapter's frames would only take room.
      cause.setStackTrace(
          Arrays.stream(cause.getStackTrace())
              .filter(frame -> frame.getClassName().startsWith("io.camunda."))
              .toArray(StackTraceElement[]::new));
    }
    for (LogAppendEntry entry : take(engine.onProcessingError(error, command, begin()))) {
      write(entry, false);
    }
  }

  /**
   * Not even the rejection fits in a batch. A broker then tells the client, if there is one, and
   * otherwise tries again for ever.
   */
  private Node.Outcome refuse(ExceededBatchRecordSizeException error) {
    if (!command.hasRequestMetadata()) {
      throw error;
    }
    store.rollback();
    result = null;
    var metadata =
        new RecordMetadata()
            .recordType(RecordType.COMMAND_REJECTION)
            .valueType(command.getValueType())
            .intent(command.getIntent())
            .rejectionType(RejectionType.EXCEEDED_BATCH_RECORD_SIZE)
            .rejectionReason("its rejection is too large for a batch");
    var rejection = Encoding.record(command.getKey(), metadata, command.getValue(), false);
    return new Node.Outcome(
        List.of(), List.of(new Node.Response(command.getRequestId(), rejection)), 1);
  }

  private void write(LogAppendEntry entry, boolean isProcessed) {
    // Some reasons list things in the order of a hash table, which no second run repeats. Replay
    // never reads them, and the response has its own copy.
    var metadata = entry.recordMetadata().rejectionReason("");
    records.add(Encoding.record(entry.key(), metadata, entry.recordValue(), isProcessed));
  }

  private ProcessingResultBuilder begin() {
    records.clear();
    responses.clear();
    commands = 0;
    return Wiring.newResultBuilder(config::fits);
  }

  /** Notes a result's response, and gives the records that are new in it. */
  private List<LogAppendEntry> take(ProcessingResult latest) {
    result = latest;
    result
        .getProcessingResponse()
        .filter(response -> responses.isEmpty() || responses.getLast() != response)
        .ifPresent(responses::add);
    List<LogAppendEntry> entries = result.getRecordBatch().entries();
    return entries.subList(records.size(), entries.size());
  }

  private static Node.Response response(ProcessingResponse response, boolean wasInjected) {
    var entry = response.responseValue();
    if (wasInjected) {
      // Some processors blame the client for any error, and a case must know that its error is
      // spent.
      entry.recordMetadata().rejectionType(RejectionType.PROCESSING_ERROR);
    }
    var record = Encoding.record(entry.key(), entry.recordMetadata(), entry.recordValue(), false);
    return new Node.Response(response.requestId(), record);
  }

  private static ProcessingResultBuilder failing(ProcessingResultBuilder builder, int failAfter) {
    int[] appended = {0};
    return Proxies.of(
        ProcessingResultBuilder.class,
        (method, arguments) -> {
          if (method.getName().startsWith("appendRecord") && appended[0]++ == failAfter) {
            throw injectedError();
          }
          return method.invoke(builder, arguments);
        });
  }

  private static RuntimeException injectedError() {
    return new IllegalStateException("an error that the case injected");
  }
}
