package twinrun.temporal.worker;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import twinrun.kit.Unusable;
import twinrun.temporal.Options;
import twinrun.temporal.classes.ClassPath;
import twinrun.temporal.classes.Survey;

/** One build of the user's workflows. */
public final class Build {
  private final Options options;
  private final ClassPath path;
  private final Survey survey;

  // A class keeps the hash order of the machine that loaded it, so running and replaying share
  // none.
  private final Map<Boolean, Code> loaded = new HashMap<>();

  /** Finds the workflows on this class path. */
  public Build(String classPath, Options options) throws IOException {
    this.options = options;
    path = new ClassPath(classPath);
    survey = new Survey(path, options.workflows());
    if (survey.workflows().isEmpty()) {
      throw lacking(options.workflows().isEmpty() ? classPath : options.workflows().getFirst());
    }
  }

  /** Makes sure that each name on the command line stands for a workflow. */
  public void verifyNames() {
    for (String name : options.workflows()) {
      if (survey.workflows().stream().noneMatch(workflow -> Survey.covers(name, workflow))) {
        throw lacking(name);
      }
    }
  }

  private static Unusable lacking(String place) {
    return new Unusable(
        "No class in "
            + place
            + " implements an interface with a @WorkflowMethod.\nWorkflows are looked for in the"
            + " first entry of the class path and in its folders.");
  }

  public Survey survey() {
    return survey;
  }

  /** Its classes, for first runs or for replays. */
  public Code load(boolean isForReplay) {
    return loaded.computeIfAbsent(
        isForReplay, unused -> new Code(path.newLoader(), survey.workflows(), options));
  }
}
