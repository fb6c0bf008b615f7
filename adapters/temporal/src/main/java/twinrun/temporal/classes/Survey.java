package twinrun.temporal.classes;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import org.objectweb.asm.Opcodes;
import twinrun.kit.Unusable;

/** Finds the workflows on a class path, and what their code can reach. */
public final class Survey {
  private final ClassPath path;
  private final Map<String, Optional<Outline>> outlines = new HashMap<>();
  private final List<String> workflows = new ArrayList<>();
  private final List<String> interfaces = new ArrayList<>();
  private final Set<String> calledMethods = new TreeSet<>();
  private final Set<Object> comparedConstants = new LinkedHashSet<>();
  private boolean hasStaticState;

  /** Looks at the workflows that are these classes or lie in these packages; with none, at all. */
  public Survey(ClassPath path, List<String> names) {
    this.path = path;
    for (String name : path.ownClasses()) {
      if ((names.isEmpty() || names.stream().anyMatch(it -> covers(it, name)))
          && isWorkflow(name)) {
        workflows.add(name);
      }
    }
    Set<String> seen = new TreeSet<>(workflows);
    for (Queue<String> open = new ArrayDeque<>(workflows); !open.isEmpty(); ) {
      outline(open.remove())
          .ifPresent(outline -> note(outline).stream().filter(seen::add).forEach(open::add));
    }
  }

  /** Whether a name on the command line stands for this class. */
  public static boolean covers(String given, String className) {
    return (className.replace('$', '.') + ".").startsWith(given.replace('$', '.') + ".");
  }

  /** Notes a class that a workflow reaches, and gives those to look at next. */
  private Set<String> note(Outline outline) {
    if ((outline.access & Opcodes.ACC_INTERFACE) != 0 && !outline.annotations.isEmpty()) {
      interfaces.add(outline.name);
    }
    if (!path.ownClasses().contains(outline.name)) {
      return Set.of();
    }
    calledMethods.addAll(outline.calledMethods);
    comparedConstants.addAll(outline.comparedConstants);
    hasStaticState |= outline.hasStaticState;
    return outline.usedClasses;
  }

  private boolean isWorkflow(String name) {
    return outline(name).filter(it -> (it.access & Opcodes.ACC_ABSTRACT) == 0).isPresent()
        && hasWorkflowMethod(name);
  }

  private boolean hasWorkflowMethod(String name) {
    return name.equals("io.temporal.workflow.DynamicWorkflow")
        || outline(name)
            .filter(
                it ->
                    it.annotations.contains("WorkflowMethod")
                        || it.supertypes.stream().anyMatch(this::hasWorkflowMethod))
            .isPresent();
  }

  private Optional<Outline> outline(String name) {
    try {
      return outlines.computeIfAbsent(name, it -> path.read(it).map(Outline::of));
    } catch (IllegalArgumentException | IndexOutOfBoundsException error) {
      throw new Unusable("The class file of " + name + " cannot be read: " + error);
    }
  }

  /** The classes that implement a workflow. */
  public List<String> workflows() {
    return workflows;
  }

  /** The interfaces with Temporal's annotations that they use. */
  public List<String> interfaces() {
    return interfaces;
  }

  /** Whether they may call a method with this name. */
  public boolean mayCall(String method) {
    return calledMethods.contains(method);
  }

  /** The texts and numbers with which they compare something. */
  public Set<Object> comparedConstants() {
    return comparedConstants;
  }

  /** Whether they can reach a static field of the user's own whose content may change. */
  public boolean hasStaticState() {
    return hasStaticState;
  }
}
