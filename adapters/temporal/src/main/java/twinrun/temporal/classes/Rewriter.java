package twinrun.temporal.classes;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Redirects the calls in a class to the annotated static methods of a class of stand-ins. */
final class Rewriter {
  /** The stand-in is called in place of {@code Owner.method}, which has the same parameters. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  @interface Replaces {
    /** For a method of an object, it ends with that method's descriptor. */
    String value();
  }

  /** The class's constructor without parameters becomes the one that takes the stand-in's long. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  @interface Seeds {
    String value();
  }

  /**
   * The stand-in gets the result of {@code Owner.method}, or the object that called {@code super}.
   */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  @interface Follows {
    String[] value();
  }

  private final Map<String, Handle> replacing = new HashMap<>();
  private final Map<String, Handle> seeding = new HashMap<>();
  private final Map<String, Handle> following = new HashMap<>();

  Rewriter(Class<?> standIns) {
    for (Method method : standIns.getDeclaredMethods()) {
      String descriptor = Type.getMethodDescriptor(method);
      String owner = Type.getInternalName(standIns);
      var handle = new Handle(Opcodes.H_INVOKESTATIC, owner, method.getName(), descriptor, false);
      if (method.getAnnotation(Replaces.class) instanceof Replaces it) {
        replacing.put(it.value().contains("(") ? it.value() : it.value() + descriptor, handle);
      } else if (method.getAnnotation(Seeds.class) instanceof Seeds it) {
        seeding.put(it.value() + ".<init>()V", handle);
      } else if (method.getAnnotation(Follows.class) instanceof Follows it) {
        for (String followed : it.value()) {
          following.put(followed, handle);
        }
      }
    }
  }

  byte[] rewrite(byte[] classFile) {
    var reader = new ClassReader(classFile);
    var writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] thrown) {
            return new Calls(super.visitMethod(access, name, descriptor, signature, thrown));
          }
        },
        0);
    return writer.toByteArray();
  }

  private final class Calls extends MethodVisitor {
    Calls(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      String method = owner + "." + name;
      if (replacing.get(method + descriptor) instanceof Handle standIn) {
        call(standIn);
      } else if (seeding.get(method + descriptor) instanceof Handle standIn) {
        call(standIn);
        super.visitMethodInsn(opcode, owner, name, "(J)V", isInterface);
      } else {
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
      }
      if (following.get(method) instanceof Handle standIn) {
        if (name.equals("<init>")) {
          super.visitVarInsn(Opcodes.ALOAD, 0);
        }
        call(standIn);
      }
    }

    /** A method reference, such as {@code Instant::now}, is an argument of such an instruction. */
    @Override
    public void visitInvokeDynamicInsn(
        String name, String descriptor, Handle bootstrap, Object... arguments) {
      Object[] redirected = arguments.clone();
      for (int index = 0; index < redirected.length; index++) {
        if (redirected[index] instanceof Handle it) {
          redirected[index] =
              replacing.getOrDefault(it.getOwner() + "." + it.getName() + it.getDesc(), it);
        }
      }
      super.visitInvokeDynamicInsn(name, descriptor, bootstrap, redirected);
    }

    private void call(Handle standIn) {
      super.visitMethodInsn(
          Opcodes.INVOKESTATIC, standIn.getOwner(), standIn.getName(), standIn.getDesc(), false);
    }
  }
}
