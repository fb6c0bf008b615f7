package example.sound;

import io.temporal.workflow.QueryMethod;
import java.util.List;

/** What several workflows share, beside their own interfaces. */
public interface Audited {
  @QueryMethod
  List<String> trail();
}
