package twinrun.zeebe.engine;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * Implements Zeebe's interfaces by method name. Each release adds overloads and changes signatures,
 * and this way one implementation serves them all.
 */
final class Proxies {
  private Proxies() {}

  /** Answers the calls of an interface's methods. */
  interface Handler {
    Object call(Method method, Object[] arguments) throws Exception;
  }

  static <T> T of(Class<T> type, Handler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return handler.call(method, arguments);
              } catch (InvocationTargetException error) {
                throw error.getCause();
              }
            }));
  }

  /** An error rather than an exception, which the engine would take for a failed command. */
  static AssertionError unsupported(Method method) {
    return new AssertionError("the adapter does not implement " + method);
  }

  /** Calls a constructor of one of the stream processor's classes, which are not all public. */
  static <T> T construct(Class<T> type, String name, Object... arguments) {
    try {
      for (Constructor<?> constructor :
          Class.forName("io.camunda.zeebe.stream.impl." + name).getDeclaredConstructors()) {
        if (constructor.getParameterCount() == arguments.length) {
          constructor.setAccessible(true);
          return type.cast(constructor.newInstance(arguments));
        }
      }
      throw new NoSuchMethodException(name);
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }
}
