package twinrun.temporal.classes;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** What a class file tells without being loaded. */
final class Outline extends ClassVisitor {
  /** The descriptors of the types whose values never change. */
  private static final Pattern IMMUTABLE =
      Pattern.compile(
          ".|Ljava/(lang/(String|Integer|Long|Double|Boolean)|math/.*|time/.*|util/regex/Pattern);"
              + "|Lorg/slf4j/Logger;|Lio/temporal/.*(Options|SearchAttributeKey);");

  private static final Set<String> COMPARING_METHODS =
      Set.of("equals", "equalsIgnoreCase", "startsWith", "endsWith", "contains", "compareTo");

  String name;
  int access;
  final List<String> supertypes = new ArrayList<>();

  /** The simple names of Temporal's annotations on the class and on its methods. */
  final Set<String> annotations = new LinkedHashSet<>();

  final Set<String> usedClasses = new LinkedHashSet<>();
  final Set<String> calledMethods = new LinkedHashSet<>();

  /** The texts and numbers with which it compares something. */
  final Set<Object> comparedConstants = new LinkedHashSet<>();

  boolean hasStaticState;

  private Outline() {
    super(Opcodes.ASM9);
  }

  static Outline of(byte[] classFile) {
    var outline = new Outline();
    new ClassReader(classFile).accept(outline, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
    return outline;
  }

  @Override
  public void visit(
      int version, int flags, String own, String signature, String parent, String[] interfaces) {
    name = own.replace('/', '.');
    access = flags;
    List.of(interfaces).forEach(it -> supertypes.add(it.replace('/', '.')));
    if (parent != null) {
      supertypes.add(parent.replace('/', '.'));
    }
    usedClasses.addAll(supertypes);
  }

  @Override
  public AnnotationVisitor visitAnnotation(String descriptor, boolean isVisible) {
    if (descriptor.startsWith("Lio/temporal/")) {
      annotations.add(descriptor.replaceAll(".*/|;", ""));
    }
    return null;
  }

  @Override
  public FieldVisitor visitField(
      int flags, String field, String descriptor, String signature, Object value) {
    boolean isConstant =
        (flags & Opcodes.ACC_FINAL) != 0 && IMMUTABLE.matcher(descriptor).matches();
    boolean isCompilers = (flags & (Opcodes.ACC_SYNTHETIC | Opcodes.ACC_ENUM)) != 0;
    hasStaticState |= (flags & Opcodes.ACC_STATIC) != 0 && !isConstant && !isCompilers;
    return null;
  }

  @Override
  public MethodVisitor visitMethod(
      int flags, String method, String descriptor, String signature, String[] thrown) {
    // The compiler's own method compares the names of every serializable lambda.
    return method.equals("$deserializeLambda$") ? null : new Body();
  }

  private final class Body extends MethodVisitor {
    /** The constant that was loaded last, if nothing but getters has been called since. */
    private Object constant;

    Body() {
      super(Opcodes.ASM9);
    }

    @Override
    public AnnotationVisitor visitAnnotation(String descriptor, boolean isVisible) {
      return Outline.this.visitAnnotation(descriptor, isVisible);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
      usedClasses.add(type.replace('/', '.'));
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String field, String descriptor) {
      usedClasses.add(owner.replace('/', '.'));
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String method, String descriptor, boolean isInterface) {
      usedClasses.add(owner.replace('/', '.'));
      calledMethods.add(method);
      if (COMPARING_METHODS.contains(method)) {
        noteComparison();
      } else if (!descriptor.startsWith("()") && !method.equals("valueOf")) {
        constant = null;
      }
    }

    @Override
    public void visitInvokeDynamicInsn(
        String method, String descriptor, Handle bootstrap, Object... arguments) {
      for (Object argument : arguments) {
        if (argument instanceof Handle it) {
          visitMethodInsn(0, it.getOwner(), it.getName(), it.getDesc(), it.isInterface());
        }
      }
    }

    @Override
    public void visitLdcInsn(Object value) {
      if (value instanceof Type type) {
        usedClasses.add(type.getClassName());
      } else {
        constant = value;
      }
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
      constant = operand;
    }

    @Override
    public void visitInsn(int opcode) {
      if (opcode >= Opcodes.LCMP && opcode <= Opcodes.DCMPG) {
        noteComparison();
      }
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
      if (opcode >= Opcodes.IF_ICMPEQ && opcode <= Opcodes.IF_ICMPLE) {
        noteComparison();
      }
    }

    private void noteComparison() {
      if (constant instanceof String || constant instanceof Number) {
        comparedConstants.add(constant);
      }
      constant = null;
    }
  }
}
