package twinrun.zeebe.engine;

import io.camunda.zeebe.protocol.impl.record.RecordMetadata;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.protocol.record.intent.Intent;
import io.camunda.zeebe.util.buffer.BufferReader;
import io.camunda.zeebe.util.buffer.BufferWriter;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import twinrun.zeebe.node.LogRecord;

/** Zeebe's objects to and from bytes, in its own encoding. */
final class Encoding {
  private static final int MAX_INTENTS = 256;

  private Encoding() {}

  static byte[] write(BufferWriter object) {
    byte[] bytes = new byte[object.getLength()];
    object.write(new UnsafeBuffer(bytes), 0);
    return bytes;
  }

  /** The object keeps a view of what it reads, so it gets a copy. */
  static <T extends BufferReader> T read(T object, byte[] bytes) {
    object.wrap(new UnsafeBuffer(bytes.clone()), 0, bytes.length);
    return object;
  }

  static ValueType valueType(String name) {
    return Arrays.stream(ValueType.values())
        .filter(type -> type.name().equals(name))
        .findFirst()
        .orElseThrow(() -> unknown(name));
  }

  /** Zeebe's own look-up by name lacks some value types in some releases. */
  static Intent intent(ValueType type, String name) {
    return IntStream.range(0, MAX_INTENTS)
        .mapToObj(number -> Intent.fromProtocolValue(type, (short) number))
        .filter(intent -> intent.name().equals(name))
        .findFirst()
        .orElseThrow(() -> unknown(type + " " + name));
  }

  private static UnsupportedOperationException unknown(String command) {
    return new UnsupportedOperationException("this release has no command " + command);
  }

  static LogRecord record(
      long key, RecordMetadata metadata, UnifiedRecordValue value, boolean isProcessed) {
    return new LogRecord(
        key,
        metadata.getRecordType().name(),
        metadata.getValueType().name(),
        metadata.getIntent().name(),
        metadata.getRejectionType().name(),
        metadata.getRejectionReason(),
        isProcessed,
        write(metadata),
        write(value));
  }
}
