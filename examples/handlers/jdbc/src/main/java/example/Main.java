package example;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import twinrun.kit.HandlerProtocol;

/** Hands twinrun's events to the application's handlers. */
final class Main {
  public static void main(String[] arguments) throws IOException {
    var pool = new HikariDataSource();
    pool.setJdbcUrl(System.getenv("JDBC_DATABASE_URL"));
    pool.setMaximumPoolSize(2);
    var jobs = new Jobs(pool);
    HandlerProtocol.serve(
        clock ->
            event -> {
              String job = event.payload().get("job").asText();
              switch (event.type()) {
                case "JobCreated" -> jobs.onJobCreated(job, event.payload().get("total").asInt());
                default -> jobs.onItemCompleted(job, event.payload().get("item").asText());
              }
            });
  }
}
