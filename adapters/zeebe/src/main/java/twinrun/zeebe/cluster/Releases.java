package twinrun.zeebe.cluster;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import twinrun.zeebe.node.Release;

/** The release under test, and the earlier one that a case may start on. */
public final class Releases {
  private static final String ENGINE_PACKAGE = "twinrun.zeebe.engine.";

  private final Release current;
  private final String earlierClassPath;
  private Release earlier;

  /** The class path is empty if there is no earlier release. */
  public Releases(Release current, String earlierClassPath) {
    this.current = current;
    this.earlierClassPath = earlierClassPath;
  }

  public boolean hasEarlier() {
    return !earlierClassPath.isEmpty();
  }

  public Release get(boolean isEarlier) {
    if (!isEarlier) {
      return current;
    }
    if (!hasEarlier()) {
      throw new IllegalStateException("this release of Zeebe has no earlier one to upgrade from");
    }
    if (earlier == null) {
      earlier = load(earlierClassPath);
    }
    return earlier;
  }

  private static Release load(String classPath) {
    // The two releases share the JDK and the adapter's classes that name nothing of Zeebe's.
    var shared =
        new ClassLoader(ClassLoader.getPlatformClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("twinrun.") || name.startsWith(ENGINE_PACKAGE)) {
              throw new ClassNotFoundException(name);
            }
            return Releases.class.getClassLoader().loadClass(name);
          }
        };
    try {
      List<URL> urls = new ArrayList<>();
      for (String path : classPath.split(File.pathSeparator)) {
        urls.add(new File(path).toURI().toURL());
      }
      var loader = new URLClassLoader(urls.toArray(URL[]::new), shared);
      return (Release)
          loader.loadClass(ENGINE_PACKAGE + "EngineRelease").getConstructor().newInstance();
    } catch (MalformedURLException | ReflectiveOperationException error) {
      throw new IllegalStateException("the earlier release cannot be loaded", error);
    }
  }
}
