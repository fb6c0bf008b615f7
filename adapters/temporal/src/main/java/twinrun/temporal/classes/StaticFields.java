package twinrun.temporal.classes;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Puts the static fields of the user's classes back as they are in a worker that has just started,
 * so that no case rests on what an earlier one left there. Loading the classes anew would do that
 * too, but it makes a case several times slower.
 */
public final class StaticFields {
  private static final String INITIALIZER = "twinrun$initialize";

  /** Each comes after the classes that its initializer needs. */
  private final List<Class<?>> initialized = new CopyOnWriteArrayList<>();

  private volatile long seed;
  private volatile long startMs;

  /** Runs the initializers again, with the machine as it is now. */
  public void reset() {
    seed = Machine.seed();
    startMs = Machine.millis();
    initialized.forEach(StaticFields::clear);
    initialized.forEach(this::runInitializer);
  }

  /** A rewritten class calls this in place of its own initializer. */
  public static void initialize(Class<?> type) {
    StaticFields fields = ((ClassPath.Loader) type.getClassLoader()).staticFields();
    fields.runInitializer(type);
    fields.initialized.add(type);
  }

  /** It sees the same clock and random numbers whether it runs now or when it is first needed. */
  private void runInitializer(Class<?> type) {
    Machine.meanwhile(
        startMs,
        seed + type.getName().hashCode(),
        () -> {
          try {
            Method initializer = type.getDeclaredMethod(INITIALIZER);
            initializer.setAccessible(true);
            initializer.invoke(null);
          } catch (InvocationTargetException error) {
            throw new IllegalStateException(type + " cannot be initialized", error.getCause());
          } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
          }
        });
  }

  private static void clear(Class<?> type) {
    for (Field field : type.getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers()) && !Modifier.isFinal(field.getModifiers())) {
        field.setAccessible(true);
        try {
          // A new array holds the zero of its type.
          field.set(null, Array.get(Array.newInstance(field.getType(), 1), 0));
        } catch (IllegalAccessException error) {
          throw new AssertionError(error);
        }
      }
    }
  }

  /** Makes the initializer of a class with static state a method that can run again. */
  static byte[] rewrite(byte[] classFile) {
    Outline outline = Outline.of(classFile);
    // An enum's constants and an interface's fields can be set only once.
    if (!outline.hasStaticState
        || (outline.access & (Opcodes.ACC_ENUM | Opcodes.ACC_INTERFACE)) != 0) {
      return classFile;
    }
    var reader = new ClassReader(classFile);
    var writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    reader.accept(new Repeatable(writer, Type.getObjectType(reader.getClassName())), 0);
    return writer.toByteArray();
  }

  private static final class Repeatable extends ClassVisitor {
    private static final int HIDDEN =
        Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC;

    private final Type own;
    private boolean hasInitializer;

    Repeatable(ClassVisitor next, Type own) {
      super(Opcodes.ASM9, next);
      this.own = own;
    }

    @Override
    public FieldVisitor visitField(
        int access, String name, String descriptor, String signature, Object constant) {
      boolean isSetByInitializer = (access & Opcodes.ACC_STATIC) != 0 && constant == null;
      int changed = isSetByInitializer ? access & ~Opcodes.ACC_FINAL : access;
      return super.visitField(changed, name, descriptor, signature, constant);
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String descriptor, String signature, String[] thrown) {
      if (!name.equals("<clinit>")) {
        return super.visitMethod(access, name, descriptor, signature, thrown);
      }
      hasInitializer = true;
      return super.visitMethod(HIDDEN, INITIALIZER, "()V", null, null);
    }

    @Override
    public void visitEnd() {
      if (!hasInitializer) {
        end(super.visitMethod(HIDDEN, INITIALIZER, "()V", null, null));
      }
      MethodVisitor body = super.visitMethod(Opcodes.ACC_STATIC, "<clinit>", "()V", null, null);
      body.visitLdcInsn(own);
      String self = Type.getInternalName(StaticFields.class);
      body.visitMethodInsn(Opcodes.INVOKESTATIC, self, "initialize", "(Ljava/lang/Class;)V", false);
      end(body);
      super.visitEnd();
    }

    private static void end(MethodVisitor body) {
      body.visitInsn(Opcodes.RETURN);
      body.visitMaxs(0, 0);
      body.visitEnd();
    }
  }
}
