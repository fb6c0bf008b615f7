package zeebe.bugs;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.RecordType;
import io.camunda.zeebe.protocol.record.intent.Intent;
import io.camunda.zeebe.stream.impl.StreamProcessor.Phase;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.junit.rules.TestRule;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/** Sends commands to the first partition, in an order that the test chooses. */
final class Driver implements TestRule {
  private final EngineRule engine;
  private final List<Intent> sent = new ArrayList<>();
  private volatile Runnable afterBatch = () -> {};

  Driver(EngineRule engine) {
    this.engine = engine.withOnProcessedCallback(command -> afterBatch.run());
  }

  @Override
  public Statement apply(Statement test, Description description) {
    BatchLimit limit = description.getAnnotation(BatchLimit.class);
    if (limit != null) {
      engine.maxCommandsInBatch(limit.value());
    }
    return test;
  }

  /** The path of a model of the known case with this name. */
  static Path model(String bug, String file) {
    return Path.of("../../../corpus", "zeebe-" + bug, file);
  }

  static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Deploys a model of the known case with this name. */
  void deploy(String bug, String file) {
    engine.deployment().withXmlResource(read(model(bug, file)), file).deploy();
    awaitIdle();
  }

  /** Sends a command, and waits until the engine is idle. */
  void send(Command command) {
    write(command);
    awaitIdle();
  }

  /** Sends the second command when the engine has processed so many batches since the first. */
  void race(Command first, int batches, Supplier<Command> second) {
    var processor = engine.getStreamProcessor(1);
    var left = new AtomicInteger(batches);
    afterBatch =
        () -> {
          if (left.decrementAndGet() == 0) {
            // An actor may not call itself. The pause is queued before the next batch is.
            CompletableFuture.runAsync(processor::pauseProcessing).join();
          }
        };
    write(first);
    Awaitility.await().until(() -> processor.getCurrentPhase().join() == Phase.PAUSED);
    write(second.get());
    engine.resumeProcessing(1);
    awaitIdle();
  }

  /** Puts all these commands into the log before the engine processes the first. */
  void sendAtOnce(Command... commands) {
    engine.pauseProcessing(1);
    Arrays.stream(commands).forEach(this::write);
    engine.resumeProcessing(1);
    awaitIdle();
  }

  /** Sends a command, and does not wait. */
  void write(Command command) {
    engine.writeCommandOnPartition(1, command.key(), command.intent(), command.value());
    sent.add(command.intent());
  }

  /** Waits until all that was sent is processed, and the exporter has all that was written. */
  void awaitIdle() {
    Awaitility.await().atMost(Duration.ofMinutes(1)).until(this::isIdle);
  }

  private boolean isIdle() {
    var records =
        RecordingExporter.getRecords().stream().filter(it -> it.getPartitionId() == 1).toList();
    var commands =
        records.stream()
            .filter(
                it -> it.getRecordType() == RecordType.COMMAND && it.getSourceRecordPosition() < 0)
            .filter(it -> sent.contains(it.getIntent()))
            .toList();
    var processor = engine.getStreamProcessor(1);
    long processed = processor.getLastProcessedPositionAsync().join();
    return commands.size() >= sent.size()
        && commands.stream().allMatch(it -> it.getPosition() <= processed)
        && engine.hasReachedEnd()
        && records.getLast().getPosition() >= processor.getLastWrittenPositionAsync().join();
  }
}
