package twinrun.temporal.classes;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import twinrun.kit.Unusable;

/**
 * A user's class path. Its first entry and its folders are their own code; the rest is libraries.
 */
public final class ClassPath {
  /** The name that its loaders have in a stack trace. */
  private static final String LOADER_NAME = "workflows";

  /** A workflow must share these with the worker, so the adapter's own copies come first. */
  private static final List<String> SHARED_PACKAGES =
      List.of(
          "java.",
          "twinrun.temporal.",
          "io.temporal.",
          "io.nexusrpc.",
          "io.grpc.",
          "com.fasterxml.jackson.",
          "com.google.protobuf.",
          "com.uber.m3.",
          "org.slf4j.");

  private static final Rewriter REWRITER = new Rewriter(Machine.class);

  private final URLClassLoader files;
  private final SortedSet<String> ownClasses = new TreeSet<>();

  /** Reads a path in the form that {@code java -cp} takes. */
  public ClassPath(String path) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String text : path.strip().split(File.pathSeparator)) {
      for (Path entry : entries(text)) {
        if (urls.isEmpty() || Files.isDirectory(entry)) {
          filesIn(entry).stream()
              .filter(file -> file.endsWith(".class") && !file.startsWith("META-INF"))
              .map(file -> file.replaceFirst("\\.class$", "").replace('/', '.'))
              .forEach(ownClasses::add);
        }
        urls.add(entry.toUri().toURL());
      }
    }
    files = new URLClassLoader(urls.toArray(URL[]::new), null);
  }

  private static List<Path> entries(String text) throws IOException {
    Path entry = Path.of(text.replaceFirst("\\*$", ""));
    if (text.isEmpty()) {
      return List.of();
    } else if (!Files.exists(entry)) {
      throw new Unusable("The class path names " + entry + ", which does not exist.");
    } else if (!text.endsWith("*")) {
      return List.of(entry);
    }
    try (Stream<Path> jars = Files.list(entry)) {
      return jars.filter(jar -> jar.toString().endsWith(".jar")).sorted().toList();
    }
  }

  private static List<String> filesIn(Path entry) throws IOException {
    if (Files.isDirectory(entry)) {
      Path folder = entry.toRealPath();
      try (Stream<Path> paths = Files.walk(folder)) {
        return paths.map(path -> folder.relativize(path).toString()).toList();
      }
    }
    try (var jar = new JarFile(entry.toFile())) {
      return jar.stream().map(JarEntry::getName).toList();
    } catch (IOException error) {
      throw new Unusable("The class path names " + entry + ", which is no jar: " + error);
    }
  }

  SortedSet<String> ownClasses() {
    return ownClasses;
  }

  private URL locate(String name) {
    return files.findResource(name.replace('.', '/') + ".class");
  }

  /** A class file as it is on the path. */
  Optional<byte[]> read(String name) {
    URL url = locate(name);
    if (url == null) {
      return Optional.empty();
    }
    try (InputStream input = url.openStream()) {
      return Optional.of(input.readAllBytes());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private Optional<byte[]> rewritten(String name) {
    return read(name)
        .map(REWRITER::rewrite)
        .map(bytes -> ownClasses.contains(name) ? StaticFields.rewrite(bytes) : bytes);
  }

  /** Whether a frame is a line of the user's code. */
  public static boolean holds(StackTraceElement frame) {
    return LOADER_NAME.equals(frame.getClassLoaderName()) && frame.getFileName() != null;
  }

  /** A new loader of its classes. */
  public Loader newLoader() {
    return new Loader();
  }

  /** Loads the classes so that they run on the {@link Machine}. */
  public final class Loader extends ClassLoader {
    private final StaticFields staticFields = new StaticFields();

    private Loader() {
      super(LOADER_NAME, ClassPath.class.getClassLoader());
    }

    /** Those of the user's own classes that it has loaded. */
    public StaticFields staticFields() {
      return staticFields;
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      if (findLoadedClass(name) instanceof Class<?> loaded) {
        return loaded;
      }
      boolean isShared = SHARED_PACKAGES.stream().anyMatch(name::startsWith);
      return !isShared && locate(name) != null ? findClass(name) : super.loadClass(name, resolve);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      byte[] bytes = rewritten(name).orElseThrow(() -> new ClassNotFoundException(name));
      return defineClass(name, bytes, 0, bytes.length);
    }

    @Override
    public URL getResource(String name) {
      return files.getResource(name);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
      return files.getResources(name);
    }
  }
}
