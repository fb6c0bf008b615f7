package twinrun.zeebe.engine;

import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.model.bpmn.impl.BpmnModelInstanceImpl;
import io.camunda.zeebe.model.bpmn.impl.BpmnParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import twinrun.zeebe.reuse.Recent;

/**
 * Zeebe's XML parser, asked once for each file. An engine reads a file when it is deployed, and
 * again on each partition, follower and restart, and it never changes what it has read.
 */
final class RememberingParser extends BpmnParser {
  /** This is more than the files of one case. */
  private static final int KEPT_FILES = 12;

  private final Recent<ByteBuffer, BpmnModelInstanceImpl> models = new Recent<>(KEPT_FILES);

  static void install() {
    try {
      Field parser = Bpmn.class.getDeclaredField("bpmnParser");
      parser.setAccessible(true);
      parser.set(Bpmn.INSTANCE, new RememberingParser());
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }

  @Override
  public BpmnModelInstanceImpl parseModelFromStream(InputStream input) {
    try {
      byte[] file = input.readAllBytes();
      return models.get(
          ByteBuffer.wrap(file), () -> super.parseModelFromStream(new ByteArrayInputStream(file)));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
