package twinrun.zeebe.engine;

import io.camunda.zeebe.protocol.impl.record.RecordMetadata;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.protocol.record.intent.Intent;
import io.camunda.zeebe.util.buffer.BufferReader;
import io.camunda.zeebe.util.buffer.BufferWriter;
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

  /** Zeebe's own look-up by name lacks some value types in some releases. */
  static Intent intent(ValueType type, String name) {
    for (short number = 0; number < MAX_INTENTS; number++) {
      Intent intent = Intent.fromProtocolValue(type, number);
      if (intent.name().equals(name)) {
        return intent;
      }
    }
    throw new IllegalArgumentException("this release has no command " + type + " " + name);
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
