package zeebe.bugs;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** The most commands in one batch, for a test with a {@link Driver}. A broker's default is 100. */
@Retention(RetentionPolicy.RUNTIME)
@interface BatchLimit {
  int value();
}
